"""`ferro submit` and `ferro sql` with a k8s:// master."""

import json
import os
import signal
import subprocess
import sys
import textwrap

import pytest

from e2e import status_api
from e2e.harness import Application, run
from e2e.relay import Relay
from terminal import shell
from waiting import wait_until

SMALL = ["--driver-memory=512m", "--executor-memory=512m"]
PROGRAM = """
import socket, sys
from pathlib import Path
from pyspark import SparkFiles
from pyspark.sql import SparkSession
import helper

spark = SparkSession.builder.getOrCreate()
def look(_):
    return helper.WORD, Path(SparkFiles.get("note")).read_text(), "-exec-" in socket.gethostname()

print("result:", socket.gethostname(), sys.argv[1:], spark.conf.get("spark.my.password"), spark.range(7).count())
print("tasks:", set(spark.sparkContext.range(4, numSlices=4).map(look).collect()))
sys.exit(3)
"""
TASKS = "tasks: {('helper', 'café', True)}"
SLOW = """
import os, time
print("line 1\\nline 2")
while not os.path.exists("/tmp/go"):
    time.sleep(0.1)
print("line 3")
"""
WAITING = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
print(spark.sparkContext.range(5).count())
input()
print(spark.sparkContext.range(spark.range(6).count()).count())
"""


def server():
    return run("kubectl", "config", "view", "--minify", "--output=jsonpath={.clusters[0].cluster.server}")


@pytest.fixture
def relayed():
    """A relay to the API server, and the flags that go through it."""
    with Relay(server()) as relay:
        context = run("kubectl", "config", "current-context").strip()
        yield relay, [f"--master=k8s://127.0.0.1:{relay.port}", f"--conf=spark.kubernetes.context={context}"]


@pytest.fixture
def start(ferro, namespace, tmp_path):
    where = [f"--conf=spark.master=k8s://{server()}", f"--conf=spark.kubernetes.namespace={namespace.name}", *SMALL]
    files = {"my app.py": PROGRAM, "helper.py": "WORD = 'helper'", "a, b.txt": "café", "waiting.py": WAITING}
    for name, text in files.items():
        (tmp_path / name).write_text(textwrap.dedent(text))
    (tmp_path / "own.conf").write_text("spark.my.password hunter=2\nspark.executor.instances 5")
    started = []

    def start(verb, *words):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        variables = os.environ | {"PYSPARK_PYTHON": sys.executable, "TMPDIR": str(tmp_path)}
        started.append(subprocess.Popen([ferro, verb, *where, *words], cwd=tmp_path, env=variables, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()


def finish(process, stdin=""):
    output, errors = process.communicate(stdin, timeout=240)
    return process.returncode, output, errors


def everything(tmp_path):
    note = f"--files={(tmp_path / 'a, b.txt').as_uri()}#note"
    flags = ["--properties-file=own.conf", "--num-executors=2", "--executor-cores=2", "--py-files=helper.py", note]
    return [*flags, "--conf=spark.kubernetes.executor.request.cores=100m", "my app.py", "$(HOME)", "--name"]


def wait_until_empty(namespace):
    wait_until(lambda: not namespace.items("sparkapplications,pods,services,secrets"), what="everything to go")


def test_cluster_mode_ships_the_program_and_ends_as_it_does(start, namespace, tmp_path):
    (tmp_path / "pod.yaml").write_text("spec:\n  containers:\n  - name: any\n    env: [{name: FROM, value: template}]")
    template = "--conf=spark.kubernetes.driver.podTemplateFile=pod.yaml"
    code, output, errors = finish(start("submit", "--deploy-mode=cluster", template, *everything(tmp_path)))
    (application,) = namespace.items("sparkapplications")
    name = application["metadata"]["name"]
    assert code == 3, output + errors
    assert [line for line in output.splitlines() if line.startswith(("result:", "tasks:"))] == [
        f"result: {name}-driver ['$(HOME)', '--name'] hunter=2 7",
        TASKS,
    ]
    assert len(application["status"]["executorState"]) == 2
    (driver,) = namespace.items("pods", "--selector=spark-role=driver")
    assert {"name": "FROM", "value": "template"} in driver["spec"]["containers"][0]["env"]
    assert "hunter" not in json.dumps([application, driver])

    assert finish(start("submit", "--status", name))[1].startswith("FAILED\n")
    assert finish(start("submit", "--kill", f"{namespace.name}:{name}-driver"))[0] == 0
    wait_until_empty(namespace)


def test_cluster_mode_need_not_wait(start, namespace, tmp_path):
    (tmp_path / "sum.sql").write_text("SELECT sum(id) FROM range(101)")
    hasty = "--conf=spark.kubernetes.submission.waitAppCompletion=false"
    code, output, errors = finish(start("submit", "--deploy-mode=cluster", "--name=9 Sums", hasty, "sum.sql"))
    assert code == 0, errors
    name = output.strip().removeprefix(f"{namespace.name}:")
    namespace.kubectl("wait", f"sparkapp/{name}", "--for=condition=Completed", "--timeout=180s")
    assert "5050" in namespace.kubectl("logs", f"{name}-driver").splitlines()


@pytest.mark.parametrize("mode", ["client", "cluster"])
def test_what_the_operator_refuses_is_reported(start, mode):
    code, _, errors = finish(start("submit", f"--deploy-mode={mode}", "--conf=spark.jars=x.jar", "waiting.py"))
    assert code == 1
    assert "spark.jars] needs a JVM" in errors


def test_client_mode_runs_the_program_here_and_leaves_nothing(start, namespace, tmp_path):
    code, output, errors = finish(start("submit", *everything(tmp_path)))
    result = f"result: {os.uname().nodename} ['$(HOME)', '--name'] hunter=2 7"
    assert (code, output.splitlines()) == (3, [result, TASKS]), errors
    wait_until_empty(namespace)


def test_client_mode_leaves_nothing_when_its_command_is_killed(start, namespace):
    command = start("submit", "--conf=spark.ferro.submitter.timeout=20s", "waiting.py")
    assert command.stdout.readline() == "5\n"
    command.send_signal(signal.SIGKILL)
    wait_until_empty(namespace)


def test_client_mode_ends_when_its_driver_does(start, namespace):
    command = start("submit", "waiting.py")
    assert command.stdout.readline() == "5\n"
    namespace.kubectl("delete", "pods", "--selector=spark-role=driver", "--wait=false")
    assert command.wait(120) == 1
    assert "the application has ended under its program" in command.stderr.read()
    wait_until_empty(namespace)


def test_a_log_is_shown_once_though_its_connection_breaks(start, relayed, namespace, tmp_path):
    relay, flags = relayed
    (tmp_path / "slow.py").write_text(SLOW)
    command = start("submit", *flags, "--deploy-mode=cluster", "slow.py")
    assert "line 2\n" in iter(command.stdout.readline, "")
    relay.break_connections()
    (driver,) = namespace.items("pods", "--selector=spark-role=driver")
    namespace.kubectl("exec", driver["metadata"]["name"], "--", "sh", "-c", "(sleep 1; touch /tmp/go) >&- 2>&- &")
    assert [line for line in command.stdout if line.startswith("line")] == ["line 3\n"]
    assert command.wait(120) == 0


def test_a_program_goes_on_though_its_connection_breaks(start, relayed):
    relay, flags = relayed
    command = start("submit", *flags, "waiting.py")
    assert command.stdout.readline() == "5\n"
    relay.break_connections()
    code, output, errors = finish(command, "\n")
    assert (code, output) == (0, "6\n"), errors


def test_sql_prints_rows_alone_and_stops_at_an_error(start):
    script = "CREATE TEMP VIEW v AS SELECT id FROM range(4); SELECT sum(id), 'é' FROM v; SELECT nope; SELECT 1"
    code, output, errors = finish(start("sql"), script)
    assert (code, output) == (1, "6\té\n")
    assert "ferro: [UNRESOLVED_COLUMN" in errors


def test_the_shell_shows_tables_and_cancels_a_query_in_the_cluster(ferro, namespace, tmp_path):
    command = [ferro, "sql", "--master=k8s://", f"--conf=spark.kubernetes.namespace={namespace.name}", *SMALL]
    with shell(command, HOME=str(tmp_path)) as terminal:
        terminal.type("SELECT 1; SELECT count(*) FROM range(1000000000000000) WHERE id % 7 = 9;\r")
        terminal.read_until("Time taken")
        (name,) = (application["metadata"]["name"] for application in namespace.items("sparkapplications"))
        wait_until(lambda: status_api.ask(Application(namespace, name), "jobs?status=running"), what="the query to run")
        terminal.ask("\x03", "Cancelled.")
        assert "|45 " in terminal.ask("SELECT sum(id) FROM range(10);\r")
    wait_until_empty(namespace)
