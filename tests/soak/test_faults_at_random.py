"""Whole applications give the right answer while their executors are killed, frozen or decommissioned at random."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from local.processes import children

CHECK = Path(__file__).parents[1] / "tpch" / "check.py"
RDD_JOBS = """
from operator import add
from pyspark import SparkContext

numbers = SparkContext().range(300_000, numSlices=12).repartition(9).cache()
for modulus in range(2, 12):
    sums = numbers.map(lambda n: (n % modulus, n)).reduceByKey(add, 5).repartition(4).sortByKey().collect()
    assert sums == [(key, sum(range(key, 300_000, modulus))) for key in range(modulus)]
    assert numbers.repartition(7).distinct().count() == 300_000
print("all right")
"""


def executors(driver):
    found = []
    for pid in children(driver):
        with suppress(OSError):
            found += [pid] * (Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")[1:2] == [b"executor"])
    return found


@pytest.mark.parametrize("seed", range(50))
def test_the_answer_is_right(ferro, tpch, tmp_path, seed):
    (tmp_path / "jobs.py").write_text(RDD_JOBS)
    program, expected = [([CHECK, tpch], "22 passed, 0 failed\n"), ([tmp_path / "jobs.py"], "all right\n")][seed % 2]
    settings = ["--conf=spark.executor.heartbeatInterval=300ms", f"--conf=spark.local.dir={tmp_path}"]
    command = [ferro, "submit", "--master", "local-cluster[3,1,2048]", *settings, *program]
    environment = {"PYSPARK_PYTHON": sys.executable, **os.environ}
    rng = random.Random(seed)
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as driver:
        try:
            time.sleep(0.6)
            # Fewer faults than a task or a stage may fail.
            faults = [*rng.choices([signal.SIGKILL, signal.SIGSTOP], k=3), signal.SIGTERM]
            for fault in rng.sample(faults, len(faults)):
                time.sleep(rng.uniform(0.05, 0.4))
                with suppress(IndexError, ProcessLookupError):
                    os.kill(rng.choice(executors(driver.pid)), fault)
            output, log = driver.communicate(timeout=600)
        finally:
            driver.terminate()
    assert (driver.returncode, output) == (0, expected), log
    assert "lost executor" in log, "no fault came in time"
