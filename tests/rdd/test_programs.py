"""What takes a whole program to see: its start and end, its log, and the files that it is submitted with."""

import zipfile

import pytest

from submitting import CLUSTER

CONTEXT = "from pyspark import SparkContext, SparkFiles\nsc = SparkContext()\n"


def test_a_context_and_a_session_come_in_either_order_and_stop_together(submit):
    app = submit.write("""
        from pyspark import SparkConf, SparkContext
        from pyspark.sql import SparkSession, SQLContext

        sc = SparkContext("yarn", "first", conf=SparkConf().set("my.key", "a").setExecutorEnv("COLOUR", "red"))
        spark = SparkSession.builder.getOrCreate()
        print(sc.master, sc.appName, spark.sparkContext is sc, spark.conf.get("my.key"), SparkSession(sc) is spark)
        print(sc.range(1).map(lambda _: __import__("os").environ["COLOUR"]).first(), SQLContext(sc).range(2).count())
        try:
            SparkContext()
        except ValueError as error:
            print(str(error).split(";")[0], "app.py:5" in str(error))
        old = sc.range(3)
        sc.stop()
        try:
            old.count()
        except Exception as error:
            print(spark.is_stopped, error)

        spark = SparkSession.builder.appName("second").config("spark.default.parallelism", 5).getOrCreate()
        sc = SparkContext.getOrCreate()
        print(sc.appName, sc.getConf().get("my.key"), sc.range(10).glom().map(len).collect())
        spark.stop()
        with SparkContext() as sc:
            print(sc.defaultParallelism, sc.range(4).sum())
    """)
    assert submit.output("--master", "local[3]", app) == [
        "local[3] first True a True",
        "red 2",
        "Cannot run multiple SparkContexts at once True",
        "True Cannot run a job on a stopped SparkContext.",
        "second None [2, 2, 2, 2, 2]",
        "3 6",
    ]


def test_a_program_without_rdds_does_not_load_the_gateway(submit):
    app = submit.write("""
        import sys
        from pyspark.sql import SparkSession
        SparkSession.builder.getOrCreate().range(1).count()
        print(*sorted(name for name in sys.modules if name.startswith("ferro_spark.")))
    """)
    hooks = ["gateway", *(f"gateway.{name}" for name in ("call_sites", "channel", "hooks", "properties"))]
    loaded = ["attach", "failures", *hooks, "interactive", "launcher"]
    assert submit.output(app) == [" ".join(f"ferro_spark.{name}" for name in loaded)]


@pytest.mark.parametrize("master", ["local", CLUSTER])
def test_a_task_prints_to_the_log_and_fails_with_its_traceback(submit, master):
    task = "def task(n):\n    print('hello from', n)\n    return 1 // n\n"
    done = submit("--master", master, submit.write(CONTEXT + task + "sc.parallelize([0], 1).map(task).collect()"))
    assert (done.returncode, done.stdout) == (1, "")
    assert "hello from 0\n" in done.stderr
    assert 'app.py", line 6, in <module>' in done.stderr
    assert 'app.py", line 5, in task\n    return 1 // n' in done.stderr
    assert "ZeroDivisionError" in done.stderr
    assert "gateway" not in done.stderr


def test_submitted_files_reach_the_program_and_its_tasks(submit):
    submit.write("data", "away/table.txt")
    submit.write("WORD = 'module'", "away/single.py")
    with zipfile.ZipFile(submit.folder / "away/lib.zip", "w") as archive:
        archive.writestr("zipped/__init__.py", "WORD = 'package'")
    look = """
        def look(_):
            import single, zipped
            return open(SparkFiles.get("table.txt")).read(), single.WORD, zipped.WORD
        import single
        from pyspark import SparkContext, SparkFiles
        print(*look(0), *SparkContext().range(1).map(look).first())
    """
    flags = ["--master", CLUSTER, "--files", "away/table.txt", "--py-files", "away/single.py,away/lib.zip"]
    assert submit.output(*flags, submit.write(look)) == ["data module package data module package"]
    missing = submit("--files", "gone.txt", "app.py")
    assert missing.returncode == 1
    assert "gone.txt" in missing.stderr


@pytest.mark.parametrize("version", ["3.5.6", "4.4.0", "5.0.0"])
def test_another_pyspark_says_what_to_install(submit, version):
    other = submit.write(f"__version__ = '{version}'", "other/pyspark.py")
    done = submit(submit.write(CONTEXT), PYTHONPATH=str(other.parent))
    assert done.returncode == 1
    assert f"it has PySpark {version}, and Ferro needs 4.0 to 4.3). Run `pip install 'pyspark[connect]" in done.stderr


@pytest.mark.parametrize("line", ["from pyspark import SparkContext", "spark.sparkContext", "spark.range(1).rdd"])
def test_the_client_package_says_what_to_install(submit, line):
    app = submit.write(f"from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n{line}")
    # With this, the full package behaves as pyspark-client does.
    done = submit(app, SPARK_SKIP_CONNECT_COMPAT_TESTS="1")
    assert done.returncode == 1
    assert "not in pyspark-client. Run `pip uninstall pyspark-client`, then `pip install" in done.stderr
