"""`ferro_spark.session()`, in an interpreter that Ferro did not start."""

import os
import signal
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path

import pytest

from local.processes import children, descendants, is_idle, is_running
from waiting import wait_until

PACKAGE = Path(__file__).parents[2] / "python"


@pytest.fixture
def python(ferro, tmp_path, environment):
    @contextmanager
    def python(text):
        variables = {"PYTHONPATH": str(PACKAGE), "PATH": str(ferro.parent), "TMPDIR": environment["TMPDIR"]}
        command = [sys.executable, "-u", "-c", "import ferro_spark\n" + textwrap.dedent(text)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=tmp_path, env=variables, start_new_session=True, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    return python


@pytest.mark.parametrize("master", ["local[2]", "local-cluster[2,1,512]"])
def test_one_line_gives_sql_functions_and_rdds_until_the_interpreter_ends(python, program, tmp_path, master):
    (tmp_path / "far").mkdir()
    program("def double(n): return 2 * n", "far/helper.py")
    text = f"""
        settings = {{"spark.sql.ansi.enabled": False, "spark.submit.pyFiles": "far/helper.py"}}
        spark = ferro_spark.session({master!r}, settings)
        import helper
        from pyspark.sql import SparkSession
        spark.udf.register("twice", helper.double, "long")
        print(*spark.sql("SELECT twice(21), 1 / 0").first())
        counts = spark.sparkContext.parallelize("abcdefgh" * 2, 2).map(lambda word: (word, 1)).reduceByKey(max, 5)
        print(*(counts.lookup(word) for word in "abcdefgh"), counts.toDF().count())
        print(ferro_spark.session() is spark is SparkSession.builder.master("yarn").getOrCreate())
        spark.stop()
        print(ferro_spark.session(conf={{"my.key": 1}}).conf.get("my.key"))
        input()
    """
    with python(text) as process:
        lines = [process.stdout.readline().strip() for _ in range(4)]
        started = descendants(process.pid)
        assert process.communicate("\n", 120) == ("", "")
    assert (lines, process.returncode) == (["42 None", "[1] " * 8 + "8", "True", "1"], 0)
    wait_until(lambda: not any(map(is_running, started)))
    assert os.listdir(tmp_path / "scratch") == []


def test_ctrl_c_ends_only_the_query_and_a_killed_interpreter_leaves_nothing(python, tmp_path):
    """With one slot, the last query runs only if the others have been cancelled."""
    text = """
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job starts with it ignored.
        spark = ferro_spark.session("local[1]")
        print(spark.range(1).count())
        try:
            spark.range(10**15).where("id % 7 = 9").count()
        except KeyboardInterrupt as error:
            kept_as_by_a_notebook = error
        next(spark.range(0, 10**8, 1, 1000).toLocalIterator())
        print(spark.range(5).count())
        input()
    """
    with python(text) as process:
        assert process.stdout.readline() == "1\n"
        [driver] = children(process.pid)
        wait_until(lambda: not is_idle(driver) and not is_idle(driver))
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.readline() == "5\n"
        started = descendants(process.pid)
    wait_until(lambda: not any(map(is_running, started)))
    assert os.listdir(tmp_path / "scratch") == []


def test_a_driver_that_has_died_is_an_error_at_once(python):
    with python(
        "spark = ferro_spark.session()\nprint(spark.range(1).count())\ninput()\nspark.range(2).count()"
    ) as process:
        assert process.stdout.readline() == "1\n"
        [driver] = children(process.pid)
        os.kill(driver, signal.SIGKILL)
        wait_until(lambda: not is_running(driver))
        assert "UNAVAILABLE" in process.communicate("\n", 120)[1]


def test_a_mistake_is_an_exception_after_which_one_can_try_again(python):
    text = """
        for arguments in [("yarn",), (None, {"spark.ferro.metric.port": 1}), ("local",), ("local[2]",)]:
            try:
                print(ferro_spark.session(*arguments).range(3).count())
            except ferro_spark.StartError as error:
                print(error)
    """
    with python(text) as process:
        unknown_master, misspelt, count, other_master = process.communicate(timeout=120)[0].splitlines()
    assert unknown_master.startswith("cannot use the master 'yarn'")
    assert misspelt.endswith('Did you mean "spark.ferro.metrics.port"?')
    assert count == "3"
    assert other_master.startswith("Ferro is running with the master local.")


def test_a_submitted_program_gets_its_own_application(run, program):
    app = program("import ferro_spark\nprint(ferro_spark.session('local[3]').conf.get('spark.app.name'))")
    done = run("submit", "--name=outer", app)
    assert (done.stdout, done.stderr) == ("outer\n", "")
