"""Writes whose tasks fail, straggle or lose their executor, and those whose driver is interrupted or killed."""

import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from pyspark import TaskContext

from local.processes import children
from serving import serve
from waiting import wait_until

TASKS, ROWS = 6, 6000
SPECULATION = {
    "spark.speculation": "true",
    "spark.speculation.quantile": "0.5",
    "spark.speculation.multiplier": "1.5",
    "spark.speculation.efficiency.enabled": "false",
}


def with_faults(spark, gate, faults):
    """`faults` says, by partition and attempt, whether a task is to "fail" or "stall" after its last row."""

    def run(batches):
        yield from batches
        task = TaskContext.get()
        fault = faults.get((task.partitionId(), task.attemptNumber()))
        assert fault != "fail"
        if fault == "stall" and not gate.exists():
            gate.touch()
            time.sleep(150)

    shuffled = spark.range(0, ROWS, 1, 4).selectExpr("id", "id % 3 AS k").repartition(TASKS, "id")
    return shuffled.mapInArrow(run, "id long, k long").write.partitionBy("k")


@contextmanager
def executor_on_another_node(server):
    """A copy runs only on another node, and local-cluster has one. This starts a twin of the server's executor."""
    assert server.spark.range(1).count() == 1
    first = Path(f"/proc/{children(server.pid)[0]}")
    command, variables = ((first / name).read_text().split("\0")[:-1] for name in ["cmdline", "environ"])
    command[command.index("--id") + 1] = "99"
    with subprocess.Popen([*command, "--node=other"], env=dict(pair.split("=", 1) for pair in variables)) as executor:
        try:
            yield
        finally:
            executor.send_signal(signal.SIGINT)


def test_retried_tasks_leave_no_duplicates(spark, target, tmp_path):
    chance = random.Random(type(target.fs).__name__)
    faults = {(task, attempt): "fail" for task in range(TASKS) for attempt in range(chance.randrange(3))}
    assert faults
    with_faults(spark, tmp_path / "gate", faults).parquet(target.url)
    assert target.ids() == list(range(ROWS))
    assert target.is_tidy()


def test_a_speculative_copy_leaves_no_duplicates(ferro, settings, on_disk, on_s3, tmp_path):
    with (
        ThreadPoolExecutor() as threads,
        serve(ferro, "local-cluster[1,1,512]", settings | SPECULATION) as server,
        executor_on_another_node(server),
    ):
        for target in [on_disk, on_s3]:
            stalling = with_faults(server.spark, tmp_path / f"gate-{bool(target.proxy)}", {(TASKS - 1, 0): "stall"})
            threads.submit(stalling.parquet, target.url).result(120)
            assert target.ids() == list(range(ROWS))
            assert target.is_tidy()


def test_killed_executors_leave_no_duplicates(server, target, tmp_path):
    gate = tmp_path / "gate"
    with ThreadPoolExecutor() as threads:
        job = threads.submit(with_faults(server.spark, gate, {(3, 0): "stall"}).parquet, target.url)
        wait_until(lambda: gate.exists() and target.has_staged_output(), 60)
        for executor in children(server.pid):
            os.kill(executor, signal.SIGKILL)
        job.result(120)
    assert target.ids() == list(range(ROWS))
    assert target.is_tidy()


def test_an_interrupted_overwrite_changes_nothing(spark, target, tmp_path):
    spark.range(5).write.parquet(target.url)
    before, gate = target.files(), tmp_path / "gate"
    with ThreadPoolExecutor() as threads:
        job = threads.submit(with_faults(spark, gate, {(3, 0): "stall"}).parquet, target.url, "overwrite")
        wait_until(lambda: gate.exists() and target.has_staged_output(), 60)
        spark.interruptAll()
        with pytest.raises(Exception, match="OPERATION_CANCELED"):
            job.result(60)
    wait_until(target.is_tidy)
    assert target.files() == before


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_driver_that_is_killed_leaves_the_old_data_whole(spark, submit, settings, target, ending):
    spark.range(5).write.parquet(target.url)
    program = submit.write(
        "import sys\nfrom pyspark.sql import SparkSession\nrows = SparkSession.builder.getOrCreate().range(10**15)\n"
        "rows.where('id % 100000000 < 9000').write.parquet(sys.argv[1], 'overwrite')"
    )
    flags = [f"--conf={key}={value}" for key, value in settings.items()]
    command = [submit.ferro, "submit", "--master=local[1]", *flags, program, target.url]
    with subprocess.Popen(command, env={"PYSPARK_PYTHON": sys.executable}, start_new_session=True) as driver:
        try:
            wait_until(target.has_staged_output, 60)
            driver.send_signal(ending)
            driver.wait(60)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(driver.pid, signal.SIGKILL)
    assert target.ids() == list(range(5))
    assert target.is_tidy() == (ending == signal.SIGTERM)
    spark.range(5, 7).write.parquet(target.url, "overwrite")
    assert target.ids() == [5, 6]
    assert not [name for name in target.files() if name.startswith(".")]
