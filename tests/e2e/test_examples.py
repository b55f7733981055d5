"""The example manifests run as they are."""

import subprocess

from e2e.harness import REPOSITORY, Application, eventually


def apply_example(namespace, name):
    namespace.kubectl("apply", "--filename", str(REPOSITORY / f"examples/manifests/{name}.yaml"))
    return Application(namespace, name)


def test_pi_completes_and_reports_its_status_and_events(namespace):
    application = apply_example(namespace, "pi")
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
    eventually("its services and its token to go", lambda: not namespace.items("services,secrets"))

    # The garbage collector may take half a minute to notice a kind that is new to the cluster.
    namespace.kubectl("delete", "sparkapp", "pi")
    eventually("its objects to go", lambda: not namespace.items("pods,secrets"))


def test_the_sql_report_prints_what_it_does_on_a_laptop(namespace, ferro):
    application = apply_example(namespace, "report")
    command = [ferro, "submit", REPOSITORY / "examples/report.sql"]
    rows = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout.splitlines()
    application.wait_for_end("COMPLETED")

    assert rows
    assert [line for line in application.log().splitlines() if line in rows] == rows
