#!/usr/bin/env python3
"""usage: startup.py

Times PySpark's `pi.py 10` with two executors, from `kubectl apply` to COMPLETED, and weighs an idle executor. The exit
code is 1 if a target is missed.
"""

import json
import statistics
import subprocess
import sys
import time

from kube_api import SPARK, Api, Object, application, kubectl, mebibytes, path, scratch_namespace, wait_until

ROUNDS = 5
IDLER = "import time\nfrom pyspark.sql import SparkSession\nSparkSession.builder.getOrCreate()\ntime.sleep(600)\n"
SMALL = {"memory": "512m"}


def status(api: Api, namespace: str, name: str) -> Object:
    found: Object = api.call("GET", f"{path(namespace, 'sparkapplications', SPARK)}/{name}").get("status", {})
    if found.get("applicationState", {}).get("state") == "FAILED":
        raise RuntimeError(found["applicationState"])
    return found


def time_pi(api: Api, namespace: str, name: str) -> float:
    manifest = application(name, arguments=["10"], driver=SMALL, executor=SMALL | {"instances": 2})
    start = time.monotonic()
    apply = ["kubectl", "apply", "--namespace", namespace, "--filename=-"]
    subprocess.run(apply, input=json.dumps(manifest), stdout=subprocess.DEVNULL, text=True, check=True)
    wait_until(lambda: status(api, namespace, name).get("applicationState", {}).get("state") == "COMPLETED", pause=0.05)
    seconds = time.monotonic() - start
    if "Pi is roughly 3.1" not in kubectl("logs", "--namespace", namespace, f"{name}-driver"):
        raise RuntimeError(f"{name} did not print pi")
    wait_until(lambda: api.count(path(namespace, "services")) == 0 and not executors(api, namespace))
    return seconds


def executors(api: Api, namespace: str) -> list[str]:
    pods = api.call("GET", f"{path(namespace, 'pods')}?labelSelector=spark-role%3Dexecutor")["items"]
    return [pod["metadata"]["name"] for pod in pods]


def weigh_idle_executor(api: Api, namespace: str) -> list[float]:
    """All that is resident, and the part of it that is not the binary's pages, which a node's executors share."""
    api.call("POST", path(namespace, "configmaps"), {"metadata": {"name": "idle"}, "data": {"idle.py": IDLER}})
    driver = SMALL | {"configMaps": [{"name": "idle", "path": "/program"}]}
    manifest = application("idle", mainApplicationFile="/program/idle.py", driver=driver, executor=SMALL)
    api.call("POST", path(namespace, "sparkapplications", SPARK), manifest)
    wait_until(lambda: status(api, namespace, "idle").get("applicationState", {}).get("state") == "RUNNING")
    wait_until(lambda: "has registered" in kubectl("logs", "--namespace", namespace, "idle-driver"))
    # Long enough for a heartbeat.
    time.sleep(12)
    return [mebibytes(namespace, executors(api, namespace)[0], field) for field in ("VmRSS", "RssAnon")]


def main() -> int:
    api = Api()
    with scratch_namespace() as namespace:
        seconds = [time_pi(api, namespace, f"pi-{number}") for number in range(ROUNDS)]
        memory, private = weigh_idle_executor(api, namespace)
    median = statistics.median(seconds)
    print(f"apply to COMPLETED: median {median:.1f} s, of {' '.join(f'{each:.1f}' for each in seconds)}")
    print(f"idle executor: {memory:.1f} MiB resident, of which {private:.1f} MiB private")
    return median > 6 or memory >= 30


if __name__ == "__main__":
    sys.exit(main())
