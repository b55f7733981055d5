"""A signal in the middle of a job ends it, and leaves no process and no scratch file."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from local.processes import descendants, is_running
from waiting import wait_until

CLUSTER = "local-cluster[2,1,512]"
ENDLESS_SQL = "SELECT count(*) FROM range(0, 1000000000000000, 1, 2) WHERE id % 7 = 9"
# Its shuffle's files and its Python worker are there once `running` is.
ENDLESS_PROGRAM = """
    import time
    from pyspark.sql import SparkSession, functions as F

    spark = SparkSession.builder.getOrCreate()

    @F.udf
    def stall(_):
        open("running", "w").close()
        time.sleep(600)

    spark.range(9).repartition(2).select(stall("id")).collect()
"""


@pytest.fixture
def busy(ferro, program, tmp_path, environment):
    """Starts a command in a process group of its own, as a shell does, and waits until its job runs."""

    def start(stack, *words, **variables):
        options = {"cwd": tmp_path, "env": environment | variables, "stdout": subprocess.PIPE, "text": True}
        process = stack.enter_context(subprocess.Popen(words, start_new_session=True, **options))
        stack.callback(process.kill)
        return process

    @contextmanager
    def busy(command, master):
        app = program(ENDLESS_PROGRAM)
        words = {"submit": [app], "serve": ["--port=0"], "sql": ["-e", f"SELECT sum(id) FROM range(9); {ENDLESS_SQL}"]}
        with ExitStack() as stack:
            driver = start(stack, ferro, command, f"--master={master}", *words[command])
            if command == "serve":
                start(stack, sys.executable, app, SPARK_REMOTE=driver.stdout.readline().strip())
            if command == "sql":
                assert driver.stdout.readline() == "36\n"
            else:
                wait_until((tmp_path / "running").exists)
            yield driver

    return busy


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("master", ["local[2]", CLUSTER])
@pytest.mark.parametrize("command", ["submit", "sql", "serve"])
def test_a_stopped_command_leaves_nothing(busy, tmp_path, command, master, number):
    with busy(command, master) as driver:
        started = descendants(driver.pid)
        assert os.listdir(tmp_path / "scratch")
        # A terminal's Ctrl-C goes to the whole group.
        (os.killpg if number == signal.SIGINT else os.kill)(driver.pid, number)
        assert driver.wait(120) == (0 if command == "serve" else 128 + number)
    wait_until(lambda: not any(map(is_running, started)))
    assert os.listdir(tmp_path / "scratch") == []


def test_no_process_outlives_a_killed_driver(busy, tmp_path):
    with busy("submit", CLUSTER) as driver:
        started = descendants(driver.pid)
        assert len(started) >= 5, "the program, two executors, a worker and its parent"
        driver.kill()
    wait_until(lambda: not any(map(is_running, started)))
    assert [name[:14] for name in os.listdir(tmp_path / "scratch")] == ["ferro-program-"]
