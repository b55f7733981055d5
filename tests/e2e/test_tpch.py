"""TPC-H gives Spark's answers on executors that are spread over the nodes."""

import re

import pytest

from e2e.harness import merged
from e2e.volumes import MOUNT, shared_folder
from tpch.dataset import CHECK

EXECUTORS = 3


@pytest.fixture
def mounts(namespace, tpch):
    with shared_folder(namespace, tpch) as mounts:
        yield mounts


def test_all_queries_give_sparks_answers_with_shuffles_between_nodes(namespace, mounts):
    apart = {"labelSelector": {"matchLabels": {"spark-role": "executor"}}, "topologyKey": "kubernetes.io/hostname"}
    spec = {
        "arguments": [MOUNT],
        "driver": {"memory": "1g"},
        "executor": {
            "instances": EXECUTORS,
            "memory": "3g",
            "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}},
        },
    }
    application = namespace.submit(CHECK, merged(mounts, spec))
    application.wait_for_executors(*range(1, EXECUTORS + 1))
    executors = application.pods("spark-role=executor")
    nodes = {pod["metadata"]["labels"]["spark-exec-id"]: pod["spec"]["nodeName"] for pod in executors}
    application.wait_for_end("COMPLETED", seconds=1800)

    log = application.log()
    assert "22 passed, 0 failed" in log
    assert len(set(nodes.values())) == EXECUTORS
    labels = {node["metadata"]["name"]: node["metadata"]["labels"] for node in namespace.items("nodes")}
    for executor, node in nodes.items():
        rack, zone = labels[node]["rack"], labels[node]["topology.kubernetes.io/zone"]
        assert f"executor {executor} is on node={node} rack={rack} zone={zone}" in log
    [remote_bytes] = re.findall(r"shuffle read local_bytes=\d+ remote_bytes=(\d+)", log)
    assert int(remote_bytes) > 0
