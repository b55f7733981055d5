"""`ferro submit` and `ferro sql`, as users type them."""

from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
CLUSTER = "local-cluster[2,1,512]"
SESSION = "from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n"


@pytest.mark.parametrize("master", ["local", "local[*]", "local[3,2]", CLUSTER])
def test_the_examples_run_on_every_master(run, master):
    pi = run("submit", "--master", master, EXAMPLES / "pi.py", "5")
    assert (pi.returncode, pi.stdout, pi.stderr) == (0, "Pi is roughly 3.14160\n", "")
    report = run("submit", "--master", master, EXAMPLES / "report.sql")
    rows = "north\t33334\t4145916.2500\nsouth\t33333\t4145833.7500\nwest\t33333\t4145750.0000\n"
    assert (report.returncode, report.stdout, report.stderr) == (0, rows, "")


@pytest.mark.parametrize("builder", ["", ".master('local[2]')", ".remote('local')", ".config('spark.master', 'yarn')"])
def test_a_program_gets_ferro_whatever_master_it_names(run, program, builder):
    app = program(SESSION.replace("builder", f"builder{builder}") + "print(spark.range(5).count())")
    done = run("submit", app)
    assert (done.returncode, done.stdout, done.stderr) == (0, "5\n", "")


def test_a_program_has_its_arguments_settings_input_and_neighbours(run, program):
    program("WORD = 'neighbour'", "helper.py")
    app = program(
        SESSION
        + "import sys, helper\n"
        + "print(sys.argv, __name__, helper.WORD, input(), *map(spark.conf.get, ['my.key', 'spark.app.name']))"
    )
    done = run("submit", "-c", "my.key=a=b", "--name", "nightly", app, "--master", "x y", "--help", stdin="typed\n")
    assert done.stdout == "['app.py', '--master', 'x y', '--help'] __main__ neighbour typed a=b nightly\n", done.stderr


def test_a_session_can_be_stopped_and_made_again(run, program):
    done = run("submit", program(SESSION + "spark.stop()\n" + SESSION + "print(spark.range(3).count())"))
    assert (done.returncode, done.stdout) == (0, "3\n"), done.stderr


def test_the_exit_code_is_the_programs(run, program):
    assert run("submit", program("raise SystemExit(7)")).returncode == 7


@pytest.mark.parametrize("master", ["local[2]", CLUSTER])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("spark.sql('SELEC 1')", "ParseException: [PARSE_SYNTAX_ERROR]"),
        ("spark.range(1).select('nope').show()", "AnalysisException: [UNRESOLVED_COLUMN.WITH_SUGGESTION]"),
        ("spark.read.parquet('/no/such').show()", "[PATH_NOT_FOUND] Path does not exist: file:/no/such."),
        ("spark.range(9).selectExpr('1 / id').collect()", "ArithmeticException: [DIVIDE_BY_ZERO]"),
        ("raise ValueError('no good')", "ValueError: no good"),
        ("spark.sparkContext.sequenceFile('x')", "Ferro does not support Hadoop formats"),
    ],
)
def test_a_failing_program_shows_its_own_line_and_one_message(run, program, master, line, message):
    done = run("submit", "--master", master, program(SESSION + line))
    lines = [text for text in done.stderr.splitlines() if text.strip(" ^~")]
    assert done.returncode == 1
    assert lines[:3] == ["Traceback (most recent call last):", '  File "app.py", line 3, in <module>', f"    {line}"]
    assert message in lines[3]
    assert done.stderr.count(message) == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["sql", "-e", "SELEC 1"], "[PARSE_SYNTAX_ERROR]"),
        (["sql", "-e", "SELECT * FROM nope"], "[TABLE_OR_VIEW_NOT_FOUND]"),
        (["sql", "-e", "SELECT * FROM parquet.`/no/such`"], "file:/no/such"),
        (["sql", "-f", "gone.sql"], "cannot read gone.sql: No such file"),
        (["submit", "gone.py"], "cannot read gone.py: No such file"),
        (["submit", "hdfs://bucket/app.py"], "does not support hdfs://"),
        (["sql", "--master", "yarn", "-e", "SELECT 1"], "cannot use the master 'yarn'"),
        (["sql", "--master", "local[0]", "-e", "SELECT 1"], "cannot use the master 'local[0]'"),
        (["sql", "--executor-memory", "lots", "-e", "SELECT 1"], "spark.executor.memory"),
        (["sql", "--properties-file", "gone.conf"], "Cannot read gone.conf: No such file"),
        (["submit", "--class", "Main", "app.jar"], "cannot use --class: Ferro has no JVM"),
        (["submit", "--proxy-user", "me", "app.py"], "cannot use --proxy-user"),
        (["submit", "--deploy-mode", "cloud", "app.py"], "It should be client or cluster"),
        (["submit", "--deploy-mode", "cluster", "/dev/null"], "needs a k8s:// master"),
        (["submit", "--kill", "app"], "need a k8s:// master"),
        (["sql", "--master", "k8s://", "--deploy-mode", "cluster"], "has only the deploy mode client"),
        (["submit", "--master", "k8s://", "--deploy-mode", "cluster", "gone.py"], "cannot ship gone.py: No such file"),
        (["submit", "--master", "k8s://", "--deploy-mode", "cluster", "/dev/zero"], "may have 1 MiB together"),
        (["sql", "--master", "k8s://ftp://localhost"], "starts with https:// or http://"),
    ],
)
def test_a_mistake_gives_one_message(run, words, message):
    done = run(*words)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("ferro: ")
    assert done.stderr.count(message) == 1, done.stderr


def test_an_unusable_scratch_folder_ends_the_application(run):
    done = run("sql", "-c", "spark.local.dir=/proc/nope", "-e", "SELECT 1")
    assert (done.returncode, done.stdout) == (1, "")
    assert "ferro: cannot make a scratch folder in /proc/nope" in done.stderr


def test_a_missing_python_or_pyspark_says_what_to_install(run, program, tmp_path):
    app = program("print('ran')")
    assert "set PYSPARK_PYTHON" in run("submit", app, PYSPARK_PYTHON="/no/python").stderr
    (tmp_path / "broken").mkdir()
    program("raise ImportError('no pyspark here')", "broken/pyspark.py")
    done = run("submit", app, PYTHONPATH=str(tmp_path / "broken"))
    assert (done.returncode, done.stdout) == (1, "")
    assert "pip install 'pyspark[connect]" in done.stderr


def test_a_script_stops_at_its_first_failure(run):
    done = run("sql", stdin="SELECT 1, NULL, 'a;b'; SELECT nope; SELECT 3")
    assert (done.returncode, done.stdout) == (1, "1\tNULL\ta;b\n")


def test_a_script_saved_on_windows_gives_the_same_rows(run, tmp_path):
    (tmp_path / "q.SQL").write_bytes("\ufeff-- note\r\nSELECT 'é',\r\n 2;\r\n\r\n".encode())
    assert run("submit", "q.SQL").stdout == "é\t2\n"
