"""Tasks that all prefer one executor spread from it: to its node, then its rack, then anywhere."""

import json

from e2e import status_api
from e2e.harness import run

PROGRAM = """
import os, time
from pyspark import SparkContext

def node(_):
    time.sleep(0.2)
    return os.environ["NODE"]

sc = SparkContext()
while len(sc.statusTracker().getExecutorInfos()) < 1 + 6:  # the driver is one
    time.sleep(0.1)
nodes = []
while os.environ["HOLDER"] not in nodes:
    cached = sc.range(6, numSlices=6).map(node).cache()
    nodes = cached.collect()
partition = nodes.index(os.environ["HOLDER"])
sc.runJob(sc.union([cached] * 6), lambda _: [time.sleep(5)], range(partition, 36, 6))
print("done")
time.sleep(3600)
"""


def test_tasks_reach_each_level_and_are_where_it_says(namespace, tmp_path):
    nodes = json.loads(run("kubectl", "get", "nodes", "--output=json"))["items"]
    racks = {
        node["metadata"]["name"]: node["metadata"]["labels"]["rack"]
        for node in nodes
        if "rack" in node["metadata"]["labels"]
    }
    holder = next(node for node, rack in racks.items() if list(racks.values()).count(rack) > 1)
    (tmp_path / "spreading.py").write_text(PROGRAM)
    evenly = {
        "maxSkew": 1,
        "topologyKey": "kubernetes.io/hostname",
        "whenUnsatisfiable": "DoNotSchedule",
        "nodeTaintsPolicy": "Honor",
        "labelSelector": {"matchLabels": {"spark-role": "executor"}},
    }
    executor = {
        "instances": 6,
        "env": [{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
        "template": {"spec": {"topologySpreadConstraints": [evenly]}},
    }
    driver = {"env": [{"name": "HOLDER", "value": holder}]}
    spec = {"sparkConf": {"spark.locality.wait": "500ms"}, "driver": driver, "executor": executor}
    application = namespace.submit(tmp_path / "spreading.py", spec)
    application.wait_for_log("done")

    node_of = {pod["metadata"]["name"].rsplit("-", 1)[1]: pod["spec"]["nodeName"] for pod in application.pods()}
    stage = max(stage["stageId"] for stage in status_api.ask(application, "stages"))
    tasks = sorted(status_api.ask(application, f"stages/{stage}/0/taskList"), key=lambda task: task["taskId"])

    def place(task):
        node = node_of[task["executorId"]]
        return "node" if node == holder else "rack" if racks[node] == racks[holder] else "elsewhere"

    assert [(task["taskLocality"], place(task)) for task in tasks] == [
        ("PROCESS_LOCAL", "node"),
        ("NODE_LOCAL", "node"),
        *[("RACK_LOCAL", "rack")] * 2,
        *[("ANY", "elsewhere")] * 2,
    ]
