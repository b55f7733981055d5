"""Python workers: their reuse, their ends, and the files that they see."""

import os
import signal
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyspark import cloudpickle
from pyspark.errors import PythonException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from local.processes import children, files_in, is_running
from serving import serve
from waiting import wait_until

# Workers cannot import this file, so its functions travel whole.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


def on_workers(spark, function, kind="string", tasks=1):
    return [row[0] for row in spark.range(0, tasks, 1, tasks).select(F.udf(function, kind)("id")).collect()]


def stall(marker):
    """A function that says which process runs it, and then never ends."""

    def function(_):
        marker.with_suffix(".part").write_text(str(os.getpid()))
        marker.with_suffix(".part").rename(marker)
        time.sleep(600)

    return function


def test_workers_are_reused(spark):
    assert len(set(on_workers(spark, lambda _: os.getpid(), "int", tasks=40))) <= 2


@pytest.mark.parametrize("ending", ["exit", "kill", "raise"])
def test_a_worker_that_ends_fails_only_its_own_attempt(spark, ending):
    def function(_):
        from pyspark import TaskContext

        task = TaskContext.get()
        if task.partitionId() == 2 and task.attemptNumber() == 0:
            {"exit": lambda: os._exit(3), "kill": lambda: os.kill(os.getpid(), signal.SIGKILL)}[ending]()
        return task.attemptNumber()

    assert on_workers(spark, function, "int", tasks=4) == [0, 0, 1, 0]


def test_a_worker_that_always_crashes_fails_the_job_and_the_next_one_runs(spark):
    with pytest.raises(Exception, match=r"Python worker exited unexpectedly \(crashed\)"):
        on_workers(spark, lambda _: os._exit(3))
    assert on_workers(spark, lambda _: "fine") == ["fine"]


def test_a_killed_parent_is_replaced(spark):
    parents = set(on_workers(spark, lambda _: os.getppid(), "int", tasks=8))
    for parent in parents:
        os.killpg(parent, signal.SIGKILL)
    assert parents.isdisjoint(on_workers(spark, lambda _: os.getppid(), "int", tasks=8))


def test_a_long_traceback_arrives_whole(spark):
    def function(_):
        raise ValueError("first " + "x" * 20_000 + " last")

    with pytest.raises(PythonException, match=r"(?s)in function.*ValueError: first x{20000} last"):
        on_workers(spark, function)


def test_an_interrupt_kills_a_busy_worker(spark, tmp_path):
    with ThreadPoolExecutor() as threads:
        job = threads.submit(on_workers, spark, stall(tmp_path / "pid"))
        wait_until((tmp_path / "pid").exists)
        spark.interruptAll()
        assert "OPERATION_CANCELED" in str(job.exception(30))
    wait_until(lambda: not is_running(int((tmp_path / "pid").read_text())))


def test_no_worker_outlives_its_executor(ferro, tmp_path):
    with serve(ferro, "local-cluster[1,1,512]", {"spark.task.maxFailures": "1"}) as server:
        with ThreadPoolExecutor() as threads:
            job = threads.submit(on_workers, server.spark, stall(tmp_path / "pid"))
            wait_until((tmp_path / "pid").exists)
            [executor] = children(server.pid)
            started = [*children(executor), int((tmp_path / "pid").read_text())]
            os.kill(executor, signal.SIGKILL)
            assert "JOB_ABORTED" in str(job.exception(30))
        wait_until(lambda: not any(map(is_running, started)))


def test_artifacts_reach_their_own_sessions_functions_and_go_with_it(ferro, tmp_path):
    (tmp_path / "table.txt").write_text("looked up")
    with zipfile.ZipFile(tmp_path / "added.zip", "w") as archive:
        archive.writestr("added_module.py", "WORD = 'imported'")

    def function(_):
        import added_module
        from pyspark import SparkFiles

        with open(SparkFiles.get("table.txt")) as file:
            return f"{added_module.WORD}, {file.read()}"

    scratch = tmp_path / "scratch"
    with serve(ferro, "local-cluster[2,1,512]", {"spark.local.dir": scratch}) as server:
        owner = SparkSession.builder.remote(server.url).create()
        owner.addArtifact(str(tmp_path / "added.zip"), pyfile=True)
        owner.addArtifact(str(tmp_path / "table.txt"), file=True)
        assert on_workers(owner, function, tasks=4) == ["imported, looked up"] * 4
        with pytest.raises(PythonException, match="No module named 'added_module'"):
            on_workers(server.spark, function)
        assert files_in(scratch, "table.txt")
        owner.stop()
        wait_until(lambda: not files_in(scratch, "table.txt"))


@pytest.mark.parametrize("name", ["files/../../outside", "files//etc/outside", "files/"])
def test_an_artifacts_name_must_stay_in_its_folder(spark, name):
    from pyspark.sql.connect.client.artifact import Artifact, InMemory

    manager = spark.client._artifact_manager
    with pytest.raises(Exception, match="INVALID_ARTIFACT_PATH"):
        manager._request_add_artifacts(manager._add_artifacts([Artifact(name, InMemory(b"x"))]))


def test_executors_without_python_say_what_to_set(ferro, monkeypatch):
    monkeypatch.setenv("PYSPARK_PYTHON", "/no/python")
    with serve(ferro, "local") as server, pytest.raises(Exception, match=r"cannot run /no/python.*set PYSPARK_PYTHON"):
        on_workers(server.spark, lambda _: "never")
