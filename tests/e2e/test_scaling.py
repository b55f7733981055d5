"""The operator gives an application the executors that it asks for, where it asks for them."""

from e2e import status_api
from waiting import wait_until

ELASTIC = """
import threading, time
from contextlib import suppress
from pathlib import Path
from pyspark import SparkContext

def wait_for(sign):
    print("waiting for", sign)
    while not Path("/tmp", sign).exists():
        time.sleep(0.1)

def backlog():
    with suppress(Exception):
        sc.range(20, numSlices=20).foreach(lambda _: time.sleep(3600))

sc = SparkContext()
wait_for("grow")
threading.Thread(target=backlog).start()
wait_for("shrink")
sc.cancelAllJobs()
wait_for("finish")
print("total", sc.range(100, numSlices=4).repartition(2).sum())
"""

ONE_BAD_NODE = """
import os, time
from pyspark import SparkContext

def node(_):
    time.sleep(0.1)
    return os.environ["NODE"]

def fail_on_bad_node(_):
    assert node(0) != bad

tasks, nodes = SparkContext().range(10, numSlices=10), set()
while len(nodes) < 2:
    nodes = set(tasks.map(node).collect())
bad = min(nodes)
tasks.foreach(fail_on_bad_node)
print(f"bad node: {bad}.")
time.sleep(3600)
"""


def test_executors_go_from_none_to_the_maximum_and_back(namespace, tmp_path):
    (tmp_path / "elastic.py").write_text(ELASTIC)
    spec = {
        "dynamicAllocation": {"enabled": True, "minExecutors": 0, "maxExecutors": 3},
        "sparkConf": {"spark.dynamicAllocation.executorIdleTimeout": "2s"},
    }
    application = namespace.submit(tmp_path / "elastic.py", spec)
    application.wait_for_log("waiting for grow")
    assert application.pods("spark-role=executor") == []

    status_api.touch(application, "grow")
    wait_until(
        lambda: sum(e["activeTasks"] for e in status_api.executors(application).values()) == 3,
        what="three busy executors",
    )
    assert len(application.pods("spark-role=executor")) == 3

    status_api.touch(application, "shrink")
    wait_until(lambda: not application.pods("spark-role=executor"), what="no executors")

    status_api.touch(application, "finish")
    application.wait_for_end("COMPLETED")
    assert "total 4950" in application.log()
    assert application.status()["executorHistory"]["failures"] == 0


def test_new_pods_keep_off_an_excluded_node(namespace, tmp_path):
    (tmp_path / "bad_node.py").write_text(ONE_BAD_NODE)
    apart = {"labelSelector": {"matchLabels": {"spark-role": "executor"}}, "topologyKey": "kubernetes.io/hostname"}
    executor = {
        "instances": 2,
        "env": [{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}},
    }
    settings = {"enabled": "true", "killExcludedExecutors": "true", "application.maxFailedExecutorsPerNode": "1"}
    conf = {f"spark.excludeOnFailure.{key}": value for key, value in settings.items()}
    application = namespace.submit(tmp_path / "bad_node.py", {"sparkConf": conf, "executor": executor})
    application.wait_for_log("bad node: ")
    bad = application.log().partition("bad node: ")[2].partition(".\n")[0]

    name = wait_until(lambda: application.running_executors().get(3), what="a replacement")
    [pod] = [pod["spec"] for pod in application.pods() if pod["metadata"]["name"] == name]
    assert pod["nodeName"] != bad
    assert bad in str(pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"])
