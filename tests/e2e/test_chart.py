"""The chart and the operator's process. These tests change the release, and put it back."""

import json
import subprocess
from pathlib import Path

import pytest

from e2e.harness import PROGRAMS, REPOSITORY, Namespace, run
from waiting import wait_until

CHART = str(REPOSITORY / "charts/ferro")
HOME = Namespace("ferro")
ACCOUNT = "system:serviceaccount:ferro:ferro-operator"
# Such an application ends as soon as an operator takes it up.
PROBE = {"type": "Scala", "mainApplicationFile": "x"}


def helm(*arguments, stdin=""):
    return run("helm", "--namespace", HOME.name, *arguments, stdin=stdin)


def install(values, *settings):
    helm("upgrade", "--install", "ferro", CHART, "--wait", "--values=-", *settings, stdin=values)


def may(*action):
    return subprocess.run(["kubectl", "auth", "can-i", "--quiet", f"--as={ACCOUNT}", *action]).returncode == 0


def operators():
    return {pod["metadata"]["name"] for pod in HOME.items("pods", "--selector=app.kubernetes.io/name=ferro-operator")}


def leader():
    return HOME.kubectl("get", "lease/ferro-operator", "--output=jsonpath={.spec.holderIdentity}")


@pytest.fixture
def values():
    values = helm("get", "values", "ferro", "--output=json")
    yield values
    install(values)
    wait_until(lambda: operators() == {leader()}, what="one operator to lead")


def test_the_chart_lints_and_its_schema_rejects_a_misspelt_value():
    assert "0 chart(s) failed" in helm("lint", "--strict", CHART)
    with pytest.raises(RuntimeError, match="jobNamespace"):
        helm("template", CHART, "--set=spark.jobNamespace={a}")


def test_the_operator_refuses_to_start_with_a_definition_that_lacks_a_field(ferro, tmp_path):
    (tmp_path / "key").write_bytes(bytes(32))
    flags = [f"--{flag}=x" for flag in ("default-image", "rack-label", "zone-label", "replica")]
    command = [str(Path(ferro).with_name("ferro-operator")), f"--key-file={tmp_path}/key", "--address=127.0.0.1:0"]
    field = "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/run"
    removal = json.dumps([{"op": "remove", "path": field}])
    run("kubectl", "patch", "crd/sparkconnects.sparkoperator.k8s.io", "--type=json", f"--patch={removal}")
    try:
        with pytest.raises(RuntimeError, match=r"it lacks \.status\.run\. Run `kubectl apply"):
            run(*command, *flags)
    finally:
        run("kubectl", "apply", "--server-side", "--force-conflicts", "--filename", f"{CHART}/crds")


def test_a_release_that_is_narrowed_to_a_namespace_and_a_label_fails_over_and_passes_helm_test(namespace, values):
    narrowing = f"spark.jobNamespaces={{{namespace.name}}},controller.labelSelector.engine=ferro,controller.replicas=2"
    earlier = operators()
    install(values, f"--set={narrowing}")
    wait_until(lambda: not earlier & operators(), what="the earlier operator to stop")
    assert may("create", "pods", f"--namespace={namespace.name}")
    assert not may("get", "secrets", f"--namespace={namespace.name}")
    assert not may("create", "pods", "--namespace=default") and not may("list", "sparkapp", "--all-namespaces")

    unlabelled = namespace.apply("unlabelled", PROBE)
    first = wait_until(lambda: {leader()} & operators(), what="a leader").pop()
    HOME.kubectl("delete", "pod", first)
    assert "Succeeded" in helm("test", "ferro")
    assert leader() in operators() - {first}

    assert unlabelled.status()["applicationState"]["state"] == ""
    namespace.kubectl("label", "sparkapp/unlabelled", "engine=ferro")
    unlabelled.wait_for_condition("Failed")


def test_a_namespace_in_which_the_operator_has_lost_its_rights_holds_up_no_other(namespace, values):
    install(values, f"--set=spark.jobNamespaces={{default,{namespace.name}}}")
    Namespace("default").kubectl("delete", "rolebinding", "--selector=app.kubernetes.io/instance=ferro")
    wait_until(lambda: not may("list", "pods", "--namespace=default"), what="the rights to go")
    HOME.kubectl("delete", "pod", *operators())
    namespace.apply("probe", PROBE).wait_for_condition("Failed")


def test_an_application_outlives_an_uninstall_and_the_next_release_takes_it_up(namespace, values):
    application = namespace.submit(PROGRAMS / "until_told.py")
    application.wait_for_executors(1)
    helm("uninstall", "ferro", "--wait")
    wait_until(lambda: not operators(), what="the operator to stop")
    # The last operator lost its rights before it could release the lease, which would take 30 s to run out.
    HOME.kubectl("delete", "lease/ferro-operator")
    install(values)

    # Only with the same key can the new operator hear the driver.
    before = application.status().get("progress")
    wait_until(lambda: application.status().get("progress") != before, what="new progress")
    namespace.kubectl("exec", application.driver, "--", "touch", "/tmp/stop")
    application.wait_for_end("COMPLETED")
    assert application.status()["executionAttempts"] == 1
