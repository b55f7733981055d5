"""Ferro gives Spark's answers to TPC-H."""

import pytest

from tpch.dataset import run_check


@pytest.mark.parametrize("master", ["local[2]", "local-cluster[2,1,6144]"])
def test_all_queries_give_sparks_answers_without_java(ferro, tpch, tmp_path, master):
    done = run_check(ferro, master, tpch, tmp_path)
    assert (done.returncode, done.stdout) == (0, "22 passed, 0 failed\n"), done.stdout + done.stderr
