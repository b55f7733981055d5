"""The chart's NetworkPolicies, as Helm renders them."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from installing import from_conda

ROOT = Path(__file__).parents[2]
OPERATOR_LABEL = "sparkoperator.k8s.io/launched-by-spark-operator"
PROMETHEUS = {"namespaceSelector": {"matchLabels": {"team": "monitoring"}}}
NOTEBOOKS = {"ipBlock": {"cidr": "10.1.0.0/16"}}


def render(**values):
    command = [
        from_conda("helm", "kubernetes-helm=4") / "helm",
        "template",
        "ferro",
        ROOT / "charts/ferro",
        "-nhome",
        "-f-",
    ]
    done = subprocess.run(command, input=json.dumps(values), capture_output=True, text=True, check=False)
    if done.returncode:
        raise ValueError(done.stderr)
    return [document for document in yaml.safe_load_all(done.stdout) if document]


def policies(documents):
    return {it["metadata"]["namespace"]: it["spec"] for it in documents if it["kind"] == "NetworkPolicy"}


def test_there_is_none_unless_asked_for():
    assert policies(render()) == {}


def test_only_the_operator_and_ferros_pods_of_the_same_namespace_are_admitted():
    documents = render(networkPolicy={"enabled": True}, spark={"jobNamespaces": ["a", "b"]})
    found = policies(documents)
    operator = next(it["spec"]["selector"] for it in documents if it["kind"] == "Deployment")
    pods = {"matchLabels": {OPERATOR_LABEL: "true"}}
    from_home = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "home"}}, "podSelector": operator}
    ingress = [{"from": [{"podSelector": pods}, from_home]}]
    assert found["a"] == found["b"] == {"podSelector": pods, "policyTypes": ["Ingress"], "ingress": ingress}
    assert f'"{OPERATOR_LABEL}"' in (ROOT / "operator/src/submission/identity.rs").read_text()

    assert "ingress" not in found["home"]
    for rule in found["home"]["podSelector"]["matchExpressions"]:
        assert operator["matchLabels"][rule["key"]] in rule["values"]


def test_listed_peers_get_only_their_own_ports():
    peers = {"statusFrom": [PROMETHEUS], "statusPorts": [4040, "metrics"], "connectFrom": [NOTEBOOKS]}
    found = policies(render(networkPolicy={"enabled": True, "namespaces": ["a"], **peers}))
    assert found["a"]["ingress"][1:] == [
        {"from": [PROMETHEUS], "ports": [{"port": 4040}, {"port": "metrics"}]},
        {"from": [NOTEBOOKS], "ports": [{"port": 15002}]},
    ]
    assert found["home"]["ingress"] == [{"from": [PROMETHEUS], "ports": [{"port": 8080}, {"port": 9404}]}]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "needs the applications' namespaces"),
        ({"namespaces": ["a"], "statusPorts": []}, "statusPorts"),
        ({"namespaces": ["a"], "connectFrom": [{"podSelecter": {}}]}, "podSelecter"),
    ],
)
def test_values_that_would_protect_less_than_they_seem_to_are_refused(values, message):
    with pytest.raises(ValueError, match=message):
        render(networkPolicy={"enabled": True, **values})
