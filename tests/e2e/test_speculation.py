"""A straggler is overtaken by its copy on another node."""

PROGRAM = """
import os, time
from pyspark import SparkContext, TaskContext

def node(_):
    time.sleep(0.1)
    return os.environ["NODE"]

def straggle(number):
    if number == 3 and TaskContext.get().attemptNumber() == 0:
        time.sleep(3600)
    return number

tasks = SparkContext().range(20, numSlices=20)
while len(set(tasks.map(node).collect())) < 2:
    pass
print("total", tasks.map(straggle).sum())
"""


def test_a_job_ends_although_one_task_never_would(namespace, tmp_path):
    (tmp_path / "straggler.py").write_text(PROGRAM)
    apart = {"labelSelector": {"matchLabels": {"spark-role": "executor"}}, "topologyKey": "kubernetes.io/hostname"}
    executor = {
        "instances": 2,
        "env": [{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}},
    }
    spec = {"sparkConf": {"spark.speculation": "true"}, "executor": executor}
    application = namespace.submit(tmp_path / "straggler.py", spec)
    application.wait_for_end("COMPLETED")
    assert "total 190" in application.log()
