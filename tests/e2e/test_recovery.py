"""Pods are deleted under a running application."""

import re
from contextlib import contextmanager

import pytest

from e2e.harness import PROGRAMS, Namespace, run
from waiting import wait_until

OPERATOR = "--selector=app.kubernetes.io/name=ferro-operator"


@pytest.fixture
def application(namespace):
    """An application with two executors that runs jobs until it is told to stop."""
    application = namespace.submit(PROGRAMS / "until_told.py", {"executor": {"instances": 2}})
    application.wait_for_executors(1, 2)
    application.wait_for_log("a right answer")
    return application


def delete_executor(application, executor_id):
    application.namespace.kubectl("delete", "pod", application.running_executors()[executor_id])


def wait_for_more_answers(application):
    so_far = application.log().count("a right answer")
    wait_until(lambda: application.log().count("a right answer") >= so_far + 2, what="two more answers")


def finish(application):
    application.namespace.kubectl("exec", application.driver, "--", "touch", "/tmp/stop")
    application.wait_for_end("COMPLETED")
    assert "every answer was right" in application.log()
    assert application.status()["executionAttempts"] == 1


@contextmanager
def operator_stopped():
    home = Namespace(run("kubectl", "get", "deployments", "-A", OPERATOR, "-o=jsonpath={..metadata.namespace}"))
    home.kubectl("scale", "deployments", OPERATOR, "--replicas=0")
    try:
        wait_until(lambda: not home.items("pods", OPERATOR), what="the operator to stop")
        yield
    finally:
        home.kubectl("scale", "deployments", OPERATOR, "--replicas=1")


def test_deleted_executors_are_replaced_and_the_answers_stay_right(application):
    delete_executor(application, 1)
    application.wait_for_executors(2, 3)
    delete_executor(application, 2)
    application.wait_for_executors(3, 4)
    wait_for_more_answers(application)
    finish(application)

    assert application.status()["executorHistory"]["failures"] == 0
    assert len(application.events("SparkExecutorUnknown")) == 2


def test_the_application_goes_on_while_the_operator_restarts(application):
    with operator_stopped():
        delete_executor(application, 2)
        wait_for_more_answers(application)

    # The new operator takes a fresh id, and the driver accepts its token: only so can it learn the rack.
    application.wait_for_executors(1, 3)
    wait_until(lambda: re.search(r"executor 3 is on node=\S+ rack=rack-", application.log()), what="the new placement")
    finish(application)


def test_a_deleted_driver_fails_the_application(application):
    application.namespace.kubectl("delete", "pod", application.driver)
    application.wait_for_end("FAILED")
    assert application.message() == "The driver was lost: the pod was deleted"


def test_deleting_a_running_application_leaves_nothing(application):
    assert len(application.pods()) == 3
    application.namespace.kubectl("delete", "sparkapp", application.name)
    wait_until(lambda: not application.namespace.items("pods,services,secrets"), what="its objects to go")
