"""Ferro gives Spark's answers to TPC-H."""

import os
import subprocess
import sys

import pytest

from tpch.dataset import CHECK


@pytest.mark.parametrize("master", ["local[2]", "local-cluster[2,1,6144]"])
def test_all_queries_give_sparks_answers_without_java(ferro, tpch, tmp_path, master):
    # The PATH is an empty folder, so there is no `java` to find.
    env = {"PYSPARK_PYTHON": sys.executable, **os.environ, "PATH": str(tmp_path)}
    env.pop("JAVA_HOME", None)
    command = [ferro, "submit", "--master", master, CHECK, tpch]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=1800, check=False)
    assert (done.returncode, done.stdout) == (0, "22 passed, 0 failed\n"), done.stdout + done.stderr
