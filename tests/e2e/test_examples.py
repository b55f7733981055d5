"""The examples, and the README's commands for Kubernetes, run as they are."""

import shlex
import subprocess

from e2e.harness import CLUSTER, REPOSITORY, Application, run
from e2e.pods import RESTRICTED
from manual.pages import README, commands
from waiting import wait_until


def apply_example(namespace, name):
    namespace.kubectl("apply", "--filename", str(REPOSITORY / f"examples/manifests/{name}.yaml"))
    return Application(namespace, name)


def from_readme(program, *more):
    [line] = commands(README, program)
    return run("env", f"--chdir={REPOSITORY}", *shlex.split(line), *more)


def test_the_readmes_chart_is_accepted():
    assert "kind: Deployment" in from_readme("helm", "--dry-run=server")


def test_pi_completes_and_reports_its_status_and_events(namespace):
    from_readme("kubectl", "--namespace", namespace.name)
    application = Application(namespace, "pi")
    application.wait_for_end("COMPLETED")

    assert "Pi is roughly 3.14" in application.log()
    status = application.status()
    assert (status["driverInfo"]["podName"], status["executionAttempts"]) == ("pi-driver", 1)
    assert status["lastSubmissionAttemptTime"] <= status["terminationTime"]
    assert list(status["executorState"].values()) == ["COMPLETED", "COMPLETED"]
    for reason, count in [
        ("SparkApplicationSubmitted", 1),
        ("SparkDriverCompleted", 1),
        ("SparkExecutorPending", 2),
        ("SparkApplicationCompleted", 1),
    ]:
        assert [event["type"] for event in application.events(reason)] == ["Normal"] * count
    wait_until(lambda: not namespace.items("services,secrets"), what="its services and its token to go")

    # The garbage collector may take half a minute to notice a kind that is new to the cluster.
    namespace.kubectl("delete", "sparkapp", "pi")
    wait_until(lambda: not namespace.items("pods,secrets"), what="its objects to go")


def test_the_sql_report_prints_what_it_does_on_a_laptop(namespace, ferro):
    application = apply_example(namespace, "report")
    command = [ferro, "submit", REPOSITORY / "examples/report.sql"]
    rows = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout.splitlines()
    application.wait_for_end("COMPLETED")

    assert rows
    assert [line for line in application.log().splitlines() if line in rows] == rows


def test_the_server_becomes_ready_and_the_schedule_has_a_next_run(namespace):
    for name in "connect", "pi-hourly":
        apply_example(namespace, name)
    namespace.kubectl("wait", "sparkconn/connect", "--for=condition=ServerPodReady", "--timeout=180s")
    [schedule] = wait_until(lambda: [it["status"] for it in namespace.items("scheduledsparkapp") if "status" in it])
    assert schedule["scheduleState"] == "Scheduled"
    assert schedule["nextRun"].endswith(":00:00Z")


def test_an_image_with_ones_own_packages_has_them_and_no_jar_and_no_root(namespace):
    image = "localhost/ferro-sizes:dev"
    run(CLUSTER, "build", image, str(REPOSITORY / "examples/image"))
    run(CLUSTER, "load", image)
    look = "id -u; find / -xdev '(' -name '*.jar' -o -name java -type f ')' 2>/dev/null; true"
    init = {"name": "look", "image": image, "command": ["sh", "-c", look], "securityContext": RESTRICTED}
    spec = {"image": image, "mainApplicationFile": "local:///opt/app/sizes.py", "driver": {"initContainers": [init]}}
    application = namespace.apply("sizes", spec)
    application.wait_for_end("COMPLETED")

    assert "1.0 kB, 1.0 MB, 1.0 GB" in namespace.kubectl("logs", application.driver, "-c", "spark-kubernetes-driver")
    assert namespace.kubectl("logs", application.driver, "-c", "look") == "185\n"
