"""Applications that live on S3: their program, their input, their output and their event log."""

import json
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest

from e2e.harness import CLUSTER, PROGRAMS, merged, run
from e2e.s3_client import FILES, ROWS_PER_FILE
from metrics.tools import Machine
from s3 import S3, serve_s3
from waiting import wait_until

CONTROL = Machine(run(CLUSTER, "address").strip(), [CLUSTER, "exec", "control"])
KEYS = 20_000
START = f"""
import sys
from pyspark.sql import SparkSession, functions as F
from stalls import executor, stalled

root, spark = sys.argv[1], SparkSession.builder.getOrCreate()
numbers = spark.read.parquet(root + "/numbers")
totals = numbers.groupBy((F.col("id") % {KEYS}).alias("key")).agg(F.sum("id").alias("total")).repartition(6, "key")
"""
UNDER_FAULTS = """
def save(name, when):
    stalled(totals, name, when).write.option("maxRecordsPerFile", 1000).parquet(f"{root}/{name}")

while len(set(spark.sparkContext.range(8, numSlices=8).map(lambda _: executor()).collect())) < 2:
    pass
save("overtaken", lambda task: task.attemptNumber() == 0)
save("survived", lambda _: executor() <= 2)
"""
NEVER_COMMITS = """
try:
    totals.write.parquet("/tmp/unshared")
except Exception as error:
    print("refused:", error)
spark.range(3).write.parquet(root + "/table")
stalled(totals, "table", lambda _: True).write.mode("overwrite").parquet(root + "/table")
"""


@dataclass
class Bucket:
    server: S3
    name: str

    def call(self, verb, folder, stdin=""):
        client = [sys.executable, str(Path(__file__).with_name("s3_client.py"))]
        keys = [self.server.access_key, self.server.secret_key]
        return CONTROL.run(*client, self.server.endpoint, *keys, verb, folder, stdin=stdin)

    def read(self, folder):
        return json.loads(self.call("read", f"{self.name}/{folder}"))

    def start(self, namespace, program, spec):
        """The keys come from a Secret, and the endpoint from core-site.xml."""
        self.call(
            "fill",
            self.name,
            json.dumps({"job.py": START + program, "stalls.py": (PROGRAMS / "stalls.py").read_text()}),
        )
        keys = {"AWS_ACCESS_KEY_ID": self.server.access_key, "AWS_SECRET_ACCESS_KEY": self.server.secret_key}
        namespace.create("Secret", "keys", stringData=keys)
        endpoint = f"<property><name>fs.s3a.endpoint</name><value>{self.server.endpoint}</value></property>"
        namespace.create("ConfigMap", "hadoop", data={"core-site.xml": f"<configuration>{endpoint}</configuration>"})
        root, role = f"s3a://{self.name}", {"envFrom": [{"secretRef": {"name": "keys"}}]}
        base = {
            "mainApplicationFile": f"{root}/job.py",
            "arguments": [root],
            "deps": {"pyFiles": [f"{root}/stalls.py"]},
        }
        base |= {"hadoopConfigMap": "hadoop", "driver": role, "executor": role | {"cores": 2, "coreRequest": "500m"}}
        return namespace.apply("job", merged(base, spec))


@pytest.fixture
def bucket(tmp_path):
    with serve_s3(tmp_path, CONTROL) as server:
        yield Bucket(server, f"test-{uuid.uuid4().hex[:8]}")


def wait_for_stall(application, executor, name):
    def has_stalled():
        pod = application.running_executors().get(executor)
        return pod and f"stalled in {name}" in application.namespace.kubectl("logs", pod)

    wait_until(has_stalled, what=f"executor {executor} to stall in {name}")


def kill(namespace, *pods):
    namespace.kubectl("delete", "pod", *pods, "--grace-period=0", "--force")


def rows(files):
    return sorted(tuple(row.values()) for rows in files.values() for row in rows)


def test_the_output_is_exact_although_tasks_are_speculated_and_executors_killed(namespace, bucket):
    apart = {"labelSelector": {"matchLabels": {"spark-role": "executor"}}, "topologyKey": "kubernetes.io/hostname"}
    affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}}
    settings = {"speculation": "true", "speculation.quantile": "0.5", "eventLog.enabled": "true"}
    settings = {
        f"spark.{key}": value for key, value in (settings | {"eventLog.dir": f"s3a://{bucket.name}/log"}).items()
    }
    application = bucket.start(
        namespace, UNDER_FAULTS, {"sparkConf": settings, "executor": {"instances": 2, "affinity": affinity}}
    )
    # One of these two attempts is speculative. With them go the shuffle's blocks and the other tasks' executors.
    wait_for_stall(application, 1, "survived")
    wait_for_stall(application, 2, "survived")
    kill(namespace, *application.running_executors().values())
    application.wait_for_end("COMPLETED")

    expected = [(key, sum(range(key, FILES * ROWS_PER_FILE, KEYS))) for key in range(KEYS)]
    for folder in ["overtaken", "survived"]:
        files = bucket.read(folder)
        assert [name for name in files if not name.startswith("part-")] == ["_SUCCESS"]
        assert rows(files) == expected
    assert [Path(name).name.split("_")[0] for name in sorted(bucket.read("log"))] == ["appstatus", "events"]
    assert bucket.server.secret_key not in application.log() + json.dumps(application.status())


def test_an_unshared_folder_is_refused_and_a_killed_driver_leaves_the_old_data_whole(namespace, bucket):
    application = bucket.start(namespace, NEVER_COMMITS, {"executor": {"instances": 1}})
    wait_for_stall(application, 1, "table")
    refusal = application.log().partition("refused:")[2].splitlines()[0]
    assert "TASK_WRITE_FAILED" in refusal and "file:/tmp/unshared" in refusal and "does not see" in refusal
    before = bucket.read("table")
    kill(namespace, application.driver)
    application.wait_for_end("FAILED")
    assert bucket.read("table") == before
    assert rows(before) == [(0,), (1,), (2,)] and "_SUCCESS" in before
