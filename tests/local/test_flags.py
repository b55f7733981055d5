"""spark-submit's and spark-sql's flags, and where settings come from. Spark 4.2.1 gave the orders of precedence."""

import re
import sys

import pytest

SESSION = "from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n"
HONOURED = """archives conf deploy-mode driver-cores driver-java-options driver-memory executor-cores executor-memory
    extra-properties-file files help kill load-spark-defaults master name num-executors properties-file py-files status
    verbose version"""
REFUSED = """class driver-class-path driver-default-class-path driver-library-path exclude-packages jars keytab packages
    principal proxy-user queue remote repositories supervise total-executor-cores"""


def test_help_names_every_flag_of_spark_submit(run):
    honoured, _, refused = run("submit", "--help").stdout.partition("that are refused")
    assert set(re.findall(r"--([a-z-]+)", honoured)) == set(HONOURED.split())
    assert set(re.findall(r"--([a-z-]+)", refused.partition("\n\n")[0])) == set(REFUSED.split())
    assert run("submit", "--version").stdout.split()[-1] == run("--version").stdout.split()[-1]


@pytest.mark.parametrize("command", ["submit", "sql", "serve", "metrics-bridge"])
def test_help_describes_each_flag(run, command):
    assert command in run("--help").stdout
    flags = re.split(r"\n +(?=-)", run(command, "--help").stdout.partition("Flags of spark-submit")[0])[1:]
    assert len(flags) > 5
    assert [flag for flag in flags if not re.search(r"\s\s\w", flag.partition("\n\n")[0])] == []


@pytest.mark.parametrize("flag", REFUSED.split())
def test_a_flag_that_cannot_be_honoured_is_refused_by_name(run, flag):
    done = run("submit", f"--{flag}", *([] if flag == "supervise" else ["value"]), "app.py")
    assert (done.returncode, done.stderr.partition(": ")[2].partition(":")[0]) == (1, f"cannot use --{flag}")


@pytest.mark.parametrize(
    ("flags", "values"),
    [
        ([], "defaults defaults defaults"),
        (["-c", "spark.c=flag"], "defaults defaults flag"),
        (["--properties-file", "own.conf", "-c", "spark.c=flag"], "<undefined> own flag"),
        (["--properties-file", "own.conf", "--load-spark-defaults"], "defaults own own"),
        (["--properties-file", "gone.conf", "--properties-file", "own.conf"], "<undefined> own own"),
        (["--extra-properties-file", "extra.conf"], "defaults defaults extra"),
        (["--extra-properties-file", "extra.conf", "--properties-file", "own.conf"], "<undefined> own extra"),
        (["--extra-properties-file", "extra.conf", "--extra-properties-file", "own.conf"], "defaults own own"),
        (["-c", "spark.c=first", "-c", "spark.c=flag", "--extra-properties-file=extra.conf"], "defaults defaults flag"),
    ],
)
@pytest.mark.parametrize("variable", ["SPARK_CONF_DIR", "SPARK_HOME"])
def test_files_of_settings_lie_below_the_flags(run, program, tmp_path, flags, values, variable):
    (tmp_path / "conf").mkdir()
    program("# note\nspark.a defaults\nspark.b=defaults\nspark.c\tdefaults  \n", "conf/spark-defaults.conf")
    program("spark.b own\r\nspark.c own\r\n", "own.conf")
    program("spark.c extra", "extra.conf")
    folder = {variable: "conf" if variable == "SPARK_CONF_DIR" else "."}
    done = run("sql", *flags, "-e", "SET spark.a; SET spark.b; SET spark.c", **folder)
    assert done.stdout.split()[1::2] == values.split(), done.stderr


def test_a_wrong_default_names_its_file_unless_a_flag_replaces_it(run, program):
    program("spark.executor.memory lots\nspark.app.name nightly\nspark.my.password hunter2", "spark-defaults.conf")
    app = program(SESSION + "print(spark.conf.get('spark.app.name'))")
    assert "./spark-defaults.conf: The value 'lots'" in run("submit", app, SPARK_CONF_DIR=".").stderr
    done = run("submit", "--verbose", "--executor-memory=1g", app, SPARK_CONF_DIR=".")
    assert done.stdout == "nightly\n"
    assert "spark.executor.memory=1g\nspark.my.password=*********(redacted)\n" in done.stderr


def test_a_flag_wins_over_conf_and_a_variable_loses_to_a_file(run, program):
    program("spark.executor.memory 3g\nspark.app.name file", "spark-defaults.conf")
    flags = ["--name", "one", "--name", "two", "-c", "spark.app.name=conf"]
    query = "SET spark.app.name; SET spark.executor.memory; SET spark.master; SET spark.executor.cores"
    done = run("sql", *flags, "-e", query, SPARK_CONF_DIR=".", SPARK_EXECUTOR_MEMORY="5g", MASTER="local[7]")
    assert (done.stdout.split()[1::2], done.stderr) == (["two", "3g", "local[7]", "7"], "")
    assert "$SPARK_EXECUTOR_MEMORY: The value 'lots'" in run("sql", SPARK_EXECUTOR_MEMORY="lots").stderr


def test_a_misspelt_key_of_ferros_is_an_error_wherever_it_is_given(run, program):
    program("spark.ferro.metric.port 1", "own.conf")
    for words in (
        ["-c", "spark.ferro.metric.port=1"],
        ["--properties-file=own.conf"],
        ["-eSET spark.ferro.metric.port=1"],
    ):
        done = run("sql", *words)
        assert done.returncode == 1
        assert 'no setting "spark.ferro.metric.port". Did you mean "spark.ferro.metrics.port"?' in done.stderr


def test_ignored_settings_are_listed_once_and_without_their_values(run, program):
    program("spark.serializer kryo\nspark.sql.shufle.partitions 4\nspark.sql.ansi.enabled false", "spark-defaults.conf")
    program("export A=1", "spark-env.sh")
    flags = ["--master=local-cluster[2,1,512]", "--num-executors=9", "--driver-java-options", "-Dpassword=hunter2"]
    done = run("submit", *flags, program(SESSION + "print(spark.range(3).count())"), SPARK_CONF_DIR=".")
    assert done.stdout == "3\n"
    assert [line.partition("WARN ")[2] for line in done.stderr.splitlines()] == [
        "Ferro ignores these settings: spark.driver.extraJavaOptions, spark.executor.instances (only for Kubernetes), "
        "spark.serializer, spark.sql.shufle.partitions (did you mean spark.sql.shuffle.partitions?)",
        "Ferro does not run ./spark-env.sh: export its variables yourself",
    ]


def test_a_setting_names_the_python_before_a_variable_does(run, program):
    app = program(SESSION + "print(spark.sparkContext.parallelize([1, 2], 1).sum())")
    wrong = {"PYSPARK_PYTHON": "/no/python", "PYSPARK_DRIVER_PYTHON": "/no/python"}
    assert run("submit", f"-cspark.pyspark.python={sys.executable}", app, **wrong).stdout == "3\n"
    assert "cannot run /no/other;" in run("submit", "-cspark.pyspark.driver.python=/no/other", app).stderr


def test_spark_sqls_own_flags_prepare_the_session(run, program):
    program("CREATE DATABASE `my_${zone}`", "one.sql")
    program("CREATE TEMP VIEW v AS SELECT ${hivevar:n} + ${hiveconf:m} AS total", "two.sql")
    flags = [
        "-S",
        "-i",
        "one.sql",
        "-i",
        "two.sql",
        "--database=my_eu",
        "-dzone=eu",
        "--hivevar",
        "n=1",
        "--hiveconf=m=2",
    ]
    done = run("sql", *flags, stdin="SELECT current_database(), total FROM v")
    assert (done.stdout, done.stderr) == ("my_eu\t3\n", "")
    assert "[SCHEMA_NOT_FOUND]" in run("sql", "--database", "nope", "-e", "SELECT 1").stderr
