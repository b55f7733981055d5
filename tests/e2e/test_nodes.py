"""Executors and their nodes fail under an application that holds a shuffle and a cache."""

import pytest

from e2e import status_api
from e2e.harness import CLUSTER, PROGRAMS, run
from waiting import wait_until

MAPS = 12
EXECUTORS = {"labelSelector": {"matchLabels": {"spark-role": "executor"}}, "topologyKey": "kubernetes.io/hostname"}


@pytest.fixture
def home():
    """The operator's node, which gets the driver too and is never touched."""
    selector = "--selector=app.kubernetes.io/name=ferro-operator"
    return run("kubectl", "get", "pods", "-A", selector, "-o=jsonpath={.items[0].spec.nodeName}")


@pytest.fixture
def application(namespace, home):
    apart = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": EXECUTORS}]}
    spec = {
        "sparkConf": {"spark.executor.heartbeatInterval": "3s"},
        "driver": {"nodeSelector": {"kubernetes.io/hostname": home}},
        "executor": {"instances": 3, "affinity": {"podAntiAffinity": apart}},
    }
    application = namespace.submit(PROGRAMS / "holds_blocks.py", spec)
    application.wait_for_log("a right answer")
    assert stored_partitions_computed(application) == 2 * MAPS
    return application


@pytest.fixture
def victim(application, home):
    """The id and the node of an executor away from home."""
    pods = (pod for pod in application.pods("spark-role=executor") if pod["spec"]["nodeName"] != home)
    pod = max(pods, key=lambda pod: pod["spec"]["nodeName"])
    return int(pod["metadata"]["name"].rsplit("-", 1)[1]), pod["spec"]["nodeName"]


def stored_partitions_computed(application):
    stages = status_api.ask(application, "stages")
    return sum(stage["numCompleteTasks"] for stage in stages if stage["name"].startswith(("reduceByKey", "cache")))


def outlive(application, executor):
    """Waits until the executor has gone and the answers have gone on. Returns why it went."""
    reason = wait_until(
        lambda: status_api.executors(application)[executor].get("removeReason"), what="the executor to go"
    )
    so_far = application.log().count("a right answer")
    wait_until(lambda: application.log().count("a right answer") >= so_far + 2, what="two more answers")
    return reason


def finish(application):
    wait_until(
        lambda: sum(executor["isActive"] for executor in status_api.executors(application).values()) == 3,
        what="three executors again",
    )
    status_api.touch(application, "stop")
    application.wait_for_end("COMPLETED")
    assert "every answer was right" in application.log()


def wait_for_node(node):
    run("kubectl", "wait", f"node/{node}", "--for=condition=Ready", "--timeout=120s")


def test_a_pod_deleted_with_no_grace_costs_only_its_own_blocks(application, victim):
    executor, _ = victim
    pod = application.running_executors()[executor]
    application.namespace.kubectl("delete", "pod", pod, "--grace-period=0", "--force")
    outlive(application, executor)
    assert stored_partitions_computed(application) < 4 * MAPS
    finish(application)
    assert application.status()["executorHistory"]["failures"] == 0


def test_an_executor_that_is_killed_for_its_memory_is_reported_as_that(application):
    status_api.touch(application, "hog")

    def lost():
        return [number for number, executor in status_api.executors(application).items() if "removeReason" in executor]

    [executor] = wait_until(lost, what="an executor to be killed")
    assert "OOMKilled" in outlive(application, executor)
    assert 2 * MAPS < stored_partitions_computed(application) < 4 * MAPS
    finish(application)
    assert application.status()["executorHistory"]["failures"] == 1


@pytest.mark.parametrize(("fault", "remedy"), [("kill-node", "start-node"), ("cut", "heal")])
def test_a_node_that_falls_silent_costs_only_its_own_blocks(application, victim, fault, remedy):
    executor, node = victim
    run(CLUSTER, fault, node)
    try:
        outlive(application, executor)
        assert 2 * MAPS < stored_partitions_computed(application) < 4 * MAPS
    finally:
        run(CLUSTER, remedy, node)
        wait_for_node(node)
    wait_until(lambda: executor not in application.running_executors(), what="its old pod to go")
    finish(application)


def test_a_drained_node_costs_no_task(application, victim):
    executor, node = victim
    try:
        only_ours = f"--pod-selector=sparkoperator.k8s.io/app-name={application.name}"
        run("kubectl", "drain", node, only_ours, "--force", "--delete-emptydir-data", "--timeout=120s")
        outlive(application, executor)
    finally:
        run("kubectl", "uncordon", node)
    assert stored_partitions_computed(application) == 2 * MAPS
    assert [
        stage for stage in status_api.ask(application, "stages") if stage["numFailedTasks"] + stage["numKilledTasks"]
    ] == []
    finish(application)
