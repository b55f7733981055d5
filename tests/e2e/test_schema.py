"""The API server rejects mistakes on the spot, and accepts what kubeflow's definitions do."""

import json

import pytest

from e2e.harness import REPOSITORY, merged, run

APPLICATION = {"type": "Python", "mainApplicationFile": "local:///a.py", "driver": {}, "executor": {}}
SPECS = {
    "SparkApplication": APPLICATION,
    "ScheduledSparkApplication": {"schedule": "@every 3m", "template": APPLICATION},
    "SparkConnect": {"server": {}, "executor": {}},
}


def dry_run(spec, kind="SparkApplication", name="trial"):
    version = "v1alpha1" if kind == "SparkConnect" else "v1beta2"
    manifest = {"apiVersion": f"sparkoperator.k8s.io/{version}", "kind": kind, "metadata": {"name": name}}
    text = json.dumps(manifest | {"spec": merged(SPECS[kind], spec)})
    return json.loads(run("kubectl", "apply", "--dry-run=server", "--output=json", "--filename=-", stdin=text))["spec"]


def test_each_mistake_is_named():
    mistakes = {
        "type": "Pyhton",
        "imagePullPolicy": "Sometimes",
        "memoryOverheadFactor": "10%",
        "restartPolicy": {"onFailureRetries": -1},
        "sparkUIOptions": {"servicePort": 70000},
        "driverIngressOptions": [{"servicePort": 1}],
        "driver": {"memory": "1.5g", "coreRequest": "one"},
        "executor": {"instances": 0},
    }
    with pytest.raises(RuntimeError) as refusal:
        dry_run(mistakes)
    for field in [*mistakes, "driver.memory", "driver.coreRequest"]:
        assert f"spec.{field}" in str(refusal.value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([{"executor": {"instance": 2}}], "unknown field"),
        ([{"sparkConf": {"spark.master": "local"}}], "the operator's to set"),
        ([{"dynamicAllocation": {"enabled": True, "minExecutors": 3, "maxExecutors": 2}}], "may not be above"),
        ([{}, "SparkApplication", "n" * 64], "at most 63 characters"),
        ([{}, "SparkConnect", "1st"], "must start with a letter"),
        ([{"concurrencyPolicy": "forbid"}, "ScheduledSparkApplication"], "spec.concurrencyPolicy"),
    ],
)
def test_a_rule_rejects(arguments, message):
    with pytest.raises(RuntimeError, match=message):
        dry_run(*arguments)


def test_what_is_written_for_kubeflows_operator_is_accepted_and_gets_only_two_defaults():
    template = {"spec": {"containers": [{"name": "main", "resources": {"limits": {"cpu": 1}}}], "unknown": True}}
    spec = {
        "type": "Scala",
        "mainClass": "Main",
        "batchScheduler": "yunikorn",
        "batchSchedulerOptions": {"queue": "root"},
        "monitoring": {"exposeDriverMetrics": True, "exposeExecutorMetrics": True, "prometheus": {"port": 8090}},
        "volumes": [{"name": "spark-local-dir-1", "emptyDir": {"sizeLimit": "1Gi"}}],
        "driver": {"coreRequest": "0.5", "coreLimit": "800m", "memoryOverhead": "512", "template": template},
        "executor": {"memory": "2GB", "memoryLimit": "2.5Gi", "sidecars": template["spec"]["containers"]},
    }
    stored = merged(APPLICATION, spec) | {"mode": "cluster", "restartPolicy": {"type": "Never"}}
    assert dry_run(spec, name="n" * 63) == stored
    assert dry_run({"template": spec}, "ScheduledSparkApplication")["template"] == stored
    assert dry_run({"server": {"template": template}}, "SparkConnect")["server"] == {"template": template}


def test_the_definitions_and_the_examples_pass_a_client_side_apply():
    for folder, count in [("charts/ferro/crds", 3), ("examples/manifests", 4)]:
        applied = run("kubectl", "apply", "--dry-run=server", "--filename", str(REPOSITORY / folder))
        assert applied.count("(server dry run)") >= count
