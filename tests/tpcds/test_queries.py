"""Ferro gives Spark's answers to TPC-DS."""

import json
import os

import pytest

from tpch.dataset import TPCDS, prepare, run_check

SCALE = float(os.environ.get("FERRO_TPCDS_SCALE") or TPCDS.small_scale)
CLUSTER = "local-cluster[2,1,6144]"


@pytest.mark.parametrize("master", [CLUSTER] if TPCDS.small_scale == SCALE else ["local[2]", CLUSTER])
def test_all_statements_give_sparks_answers(ferro, tmp_path, master):
    done = run_check(ferro, master, prepare(SCALE, TPCDS), tmp_path)
    assert (done.returncode, done.stdout) == (0, "103 passed, 0 failed\n"), done.stdout + done.stderr


def test_most_recorded_answers_have_values():
    answers = json.loads(TPCDS.small_answers.read_text()).values()
    assert sum(any(any(row) for row in answer["rows"]) for answer in answers) >= 70
