"""A manifest that was written for kubeflow's operator runs PySpark's own example, in pods that have no Java."""

import uuid

import pytest

from e2e.harness import Namespace


def test_a_kubeflow_manifest_completes_with_only_its_image_changed():
    role = {"cores": 1, "memory": "512m", "securityContext": {"runAsUser": 185, "runAsGroup": 185}}
    spec = {
        "pythonVersion": "3",
        "mode": "cluster",
        "sparkVersion": "4.0.4",
        "imagePullPolicy": "IfNotPresent",
        "mainApplicationFile": "local:///opt/spark/examples/src/main/python/pi.py",
        "arguments": ["10"],
        "driver": role | {"serviceAccount": "spark-operator-spark"},
        "executor": role | {"instances": 2},
    }
    # The chart makes that account there.
    namespace = Namespace("default")
    application = namespace.apply(f"pi-{uuid.uuid4().hex[:8]}", spec)
    try:
        application.wait_for_end("COMPLETED")
        estimate = application.log().partition("Pi is roughly ")[2].split()[0]
    finally:
        namespace.kubectl("delete", "sparkapp", application.name)
    assert float(estimate) == pytest.approx(3.14, abs=0.02)
