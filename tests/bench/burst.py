#!/usr/bin/env python3
"""usage: burst.py [COUNT]

Creates 1,000 applications at once, whose pods are left unscheduled, and times the operator against a bare client that
makes the same writes. It stops the operator for a while, so use a test cluster. It exits with 1 if a target is missed.
"""

import json
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from kube_api import SPARK, Api, Object, application, kubectl, mebibytes, path, scratch_namespace, wait_until

THREADS = 32
IDLE_SECONDS = 30
EVENTS = "events.k8s.io/v1"
OPERATOR = ("--namespace=ferro", "deployment/ferro-operator")
WRITES = re.compile(
    r'^apiserver_request_total\{.*resource="(\w+)".*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$', re.M
)
OPERATORS_KINDS = {"sparkapplications", "pods", "secrets", "services", "events"}


def unscheduled(name: str) -> Object:
    return application(name, driver={"schedulerName": "nobody"})


def writes(api: Api) -> float:
    return sum(float(count) for kind, count in WRITES.findall(api.text("GET", "/metrics")) if kind in OPERATORS_KINDS)


def with_operator(api: Api, namespace: str, count: int) -> tuple[dict[str, float], Object]:
    """The figures, and a sample of each object that the operator wrote."""
    applications, pods, events = (
        path(namespace, "sparkapplications", SPARK),
        path(namespace, "pods"),
        path(namespace, "events", EVENTS),
    )
    start = time.monotonic()
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(lambda number: api.call("POST", applications, unscheduled(f"app-{number}")), range(count)))

    # How long news of an application that is already under way takes, when the queue is at its longest.
    edited = time.monotonic()
    generation = api.call("PATCH", f"{applications}/app-0", {"spec": {"timeToLiveSeconds": 999}})["metadata"][
        "generation"
    ]
    wait_until(
        lambda: api.call("GET", f"{applications}/app-0").get("status", {}).get("observedGeneration") == generation
    )
    figures = {"status lag, s": time.monotonic() - edited}
    wait_until(lambda: api.count(pods) == count)
    figures["all pods, s"] = time.monotonic() - start
    wait_until(lambda: api.count(events) >= 2 * count)
    figures["all writes, s"] = time.monotonic() - start

    before = writes(api)
    time.sleep(IDLE_SECONDS)
    figures["idle writes"] = writes(api) - before
    figures["peak memory, MiB"] = mebibytes("ferro", OPERATOR[1], "VmHWM")
    first = {
        kind: api.call("GET", f"{place}?limit=1")["items"][0] for kind, place in [("pod", pods), ("event", events)]
    }
    return figures, first | {"status": api.call("GET", f"{applications}/app-0")["status"]}


def with_bare_client(api: Api, namespace: str, count: int, sample: Object) -> float:
    applications = path(namespace, "sparkapplications", SPARK)

    def submit(number: int) -> None:
        name = f"app-{number}"
        made = api.call("POST", applications, unscheduled(name))
        owner = {"apiVersion": SPARK, "kind": made["kind"], "name": name, "uid": made["metadata"]["uid"]}
        shared = {key: sample["pod"]["metadata"][key] for key in ("labels", "annotations")}
        metadata = shared | {"name": f"{name}-driver", "ownerReferences": [owner]}
        made = api.call(
            "PUT", f"{applications}/{name}/status", made | {"status": sample["status"] | {"executionAttempts": 0}}
        )
        api.text("POST", path(namespace, "secrets"), {"metadata": metadata, "stringData": {"token": "0" * 64}})
        api.text("POST", path(namespace, "pods"), {"metadata": metadata, "spec": sample["pod"]["spec"]})
        api.text("PUT", f"{applications}/{name}/status", made | {"status": sample["status"]})
        for index in range(2):
            event = {"metadata": {"name": f"{name}.{index}"}, "regarding": owner | {"namespace": namespace}}
            api.text("POST", path(namespace, "events", EVENTS), sample["event"] | event)

    start = time.monotonic()
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(submit, range(count)))
    return time.monotonic() - start


def scale_operator(replicas: int) -> None:
    kubectl("scale", *OPERATOR, f"--replicas={replicas}")
    kubectl("rollout", "status", *OPERATOR)
    selector = "--selector=app.kubernetes.io/name=ferro-operator"
    wait_until(lambda: len(kubectl("get", "pods", OPERATOR[0], selector, "--output=name").split()) == replicas)


def main() -> int:
    api, count = Api(), int(sys.argv[1]) if sys.argv[1:] else 1000
    with scratch_namespace() as namespace:
        figures, sample = with_operator(api, namespace, count)
    scale_operator(0)
    try:
        with scratch_namespace() as namespace:
            figures["bare client, s"] = with_bare_client(api, namespace, count, sample)
    finally:
        scale_operator(1)
    figures["all pods over bare client"] = figures["all pods, s"] / figures["bare client, s"]
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}, indent=2))
    limits = {"all pods, s": 60, "all pods over bare client": 1.5, "peak memory, MiB": 100, "idle writes": 0}
    return any(figures[name] > limit for name, limit in limits.items())


if __name__ == "__main__":
    sys.exit(main())
