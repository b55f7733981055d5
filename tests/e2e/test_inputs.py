"""What a manifest says reaches the pods, or the user is told why not."""

import json

import pytest

from e2e.harness import PROGRAMS
from waiting import wait_until

PI = {"mainApplicationFile": "local:///opt/ferro/examples/pi.py"}


def test_volumes_env_and_arguments_arrive_as_written(namespace):
    awkward = ["$(FERRO_TOKEN)", "$$", "two words", "--conf", "", "naïve"]
    namespace.create("ConfigMap", "files", data={"greeting": "hello"})
    namespace.create("Secret", "password", stringData={"MY_SECRET": "open sesame"})
    spec = {
        "arguments": awkward,
        "sparkConf": {"my.setting": "a=$(HOME)"},
        "volumes": [{"name": "files", "configMap": {"name": "files"}}],
        "driver": {
            "volumeMounts": [{"name": "files", "mountPath": "/mounted"}],
            "envVars": {"MY_TEXT": "$(SPARK_LOCAL_DIRS)"},
            "env": [{"name": "MY_PLAIN", "value": "plain"}, {"name": "MY_BUILT", "value": "$(MY_PLAIN)!"}],
            "envFrom": [{"secretRef": {"name": "password"}}],
            "javaOptions": "-Xss4m",
        },
    }
    application = namespace.submit(PROGRAMS / "report_inputs.py", spec)
    application.wait_for_end("COMPLETED")

    [line] = [line for line in application.log().splitlines() if line.startswith("inputs ")]
    assert json.loads(line.removeprefix("inputs ")) == {
        "arguments": awkward,
        "env": {
            "MY_TEXT": "$(SPARK_LOCAL_DIRS)",
            "MY_PLAIN": "plain",
            "MY_BUILT": "plain!",
            "MY_SECRET": "open sesame",
        },
        "setting": "a=$(HOME)",
        "file": "hello",
        "rows": 100,
        "api_token": False,
        "java": [],
    }
    [warning] = application.events("SparkApplicationFieldsIgnored")
    assert "spec.driver.javaOptions" in warning["message"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"type": "Scala"}, "it runs the types Python and SQL"),
        ({"driver": {"securityContext": {"runAsUser": 0}}}, "violates PodSecurity"),
        ({"driver": {"coreRequest": "2", "coreLimit": "1"}}, "must be less than or equal to cpu limit"),
    ],
    ids=["scala", "forbidden", "invalid"],
)
def test_a_spec_that_cannot_run_ends_failed_with_the_reason(namespace, spec, message):
    application = namespace.apply("refused", PI | spec)
    application.wait_for_end("FAILED")
    assert message in application.message()
    assert application.pods() == []


def test_a_full_quota_shows_in_the_status_until_there_is_room(namespace):
    namespace.create("ResourceQuota", "one-pod", spec={"hard": {"pods": "1"}})
    application = namespace.apply("cramped", PI)
    wait_until(lambda: "exceeded quota: one-pod" in application.message(), what="the status to name the quota")

    namespace.kubectl("delete", "resourcequota", "one-pod")
    application.wait_for_end("COMPLETED")
    assert application.message() == ""


def test_a_driver_that_waits_for_a_quota_needs_no_second_secret(namespace):
    namespace.create("ResourceQuota", "one-secret", spec={"hard": {"secrets": "1"}})
    namespace.create("ResourceQuota", "no-pod", spec={"hard": {"pods": "0"}})
    application = namespace.apply("patient", PI)
    wait_until(lambda: "exceeded quota: no-pod" in application.message(), what="the status to name the quota")

    namespace.kubectl("delete", "resourcequota", "no-pod")
    application.wait_for_end("COMPLETED")
