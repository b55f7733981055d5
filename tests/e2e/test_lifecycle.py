"""Suspending, editing, retrying, scheduling and deleting, against the real API server and kubelets."""

import json

from e2e.harness import PROGRAMS
from waiting import wait_until

PI = {"mainApplicationFile": "local:///opt/ferro/examples/pi.py"}
RESTRICTED = {
    "runAsUser": 1000,
    "runAsNonRoot": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}
READER = """
from pathlib import Path
from pyspark.sql import SparkSession
conf = SparkSession.builder.getOrCreate().conf
print("read", Path("/shared/note").read_text().strip(), conf.get("spark.my.first"), conf.get("spark.my.second"))
"""


def busybox(name, script):
    mounts = [{"name": "shared", "mountPath": "/shared"}]
    container = {"name": name, "image": "localhost/busybox:1", "command": ["sh", "-c", script]}
    return container | {"volumeMounts": mounts, "securityContext": RESTRICTED}


def test_an_application_is_suspended_resumed_edited_and_expires(namespace):
    extra = {"servicePort": 8888, "servicePortName": "lab", "ingressURLFormat": "example.com/{{$appName}}"}
    spec = {"suspend": True, "driverPodDisruptionBudget": True, "driverIngressOptions": [extra]}
    application = namespace.submit(PROGRAMS / "until_told.py", spec)
    application.wait_for_condition("Suspended")
    everything = "pods,services,ingresses,poddisruptionbudgets,secrets"

    application.patch({"suspend": False})
    application.wait_for_condition("Running")
    wait_until(lambda: application.status().get("progress", {}).get("finishedTasks"), what="progress")
    executors, tasks = namespace.kubectl("get", "sparkapp", "--no-headers").split()[-2:]
    assert executors in "01" and "/" in tasks
    assert application.status()["driverInfo"]["webUIAddress"].endswith(":4040")
    assert len(namespace.items("services,ingresses,poddisruptionbudgets")) == 5

    application.patch({"suspend": True})
    application.wait_for_condition("Suspended")
    assert namespace.items(everything) == []

    application.patch({"suspend": False, "mainApplicationFile": "local:///opt/ferro/examples/report.sql"})
    application.wait_for_condition("Completed")
    assert (application.status()["executionAttempts"], application.status()["observedGeneration"]) == (1, 4)
    application.patch({"timeToLiveSeconds": 0})
    wait_until(lambda: not namespace.items(f"sparkapplications,{everything}"), what="it to expire")


def test_templates_defaults_and_other_containers_work_and_the_sidecar_is_stopped(namespace, tmp_path):
    (tmp_path / "reader.py").write_text(READER)
    namespace.create("ConfigMap", "conf", data={"spark-defaults.conf": "spark.my.first file\nspark.my.second file"})
    template = {"containers": [busybox("endless", "sleep 9999")], "terminationGracePeriodSeconds": 1}
    spec = {
        "sparkConfigMap": "conf",
        "sparkConf": {"spark.my.second": "manifest"},
        "volumes": [{"name": "shared", "emptyDir": {}}],
        "driver": {
            "template": {"spec": template},
            "initContainers": [busybox("first", "echo hello > /shared/note")],
            "volumeMounts": [{"name": "shared", "mountPath": "/shared"}],
        },
    }
    application = namespace.submit(tmp_path / "reader.py", spec)
    application.wait_for_end("COMPLETED")
    assert "read hello file manifest" in application.log()


def test_what_keeps_a_driver_from_starting_is_reported_until_the_deadline_and_the_retry(namespace):
    absent = namespace.apply("absent", PI | {"image": "localhost/absent:1", "imagePullPolicy": "Never"})
    homeless = namespace.apply("homeless", PI | {"nodeSelector": {"no-such": "label"}})
    bare = namespace.apply("bare", PI | {"driver": {"secrets": [{"name": "forgotten", "path": "/secret"}]}})
    wait_until(lambda: "ErrImageNeverPull" in absent.message(), what="the image's cause")
    wait_until(lambda: "didn't match Pod's node affinity/selector" in homeless.message(), what="the scheduler's cause")

    policy = {"type": "OnFailure", "onFailureRetries": 1, "onFailureRetryInterval": 1}
    homeless.patch({"restartPolicy": policy, "sparkConf": {"spark.ferro.kubernetes.driver.startTimeout": "2s"}})
    homeless.wait_for_condition("Failed")
    assert homeless.message().startswith("The driver did not start within 2 s")
    assert homeless.status()["submissionAttempts"] == 2
    wait_until(lambda: 'secret "forgotten" not found' in bare.message(), what="the volume's cause")


def test_applications_that_are_deleted_as_they_start_leave_nothing(namespace):
    for number in range(8):
        namespace.apply(f"brief-{number}", PI | {"nodeSelector": {"no-such": "label"}})
        if number % 3 != 1:
            namespace.kubectl("delete", "sparkapp", "--all", "--wait=false")
    namespace.kubectl("delete", "sparkapp", "--all")
    wait_until(lambda: not namespace.items("pods,services,secrets"), what="their objects to go")


def test_a_schedule_is_mended_fires_and_prunes_its_history(namespace):
    # Runs of this type end at once, with no pods.
    template = PI | {"type": "Scala", "driver": {}, "executor": {}}
    spec = {"schedule": "every second", "template": template}
    namespace.create("ScheduledSparkApplication", "often", "sparkoperator.k8s.io/v1beta2", spec=spec)

    def status():
        return namespace.items("scheduledsparkapp")[0].get("status", {})

    def patch(spec):
        namespace.kubectl("patch", "scheduledsparkapp/often", "--type=merge", f"--patch={json.dumps({'spec': spec})}")

    wait_until(lambda: status().get("scheduleState") == "FailedValidation", what="the mistake")
    patch({"schedule": "@every 1s"})
    first = wait_until(lambda: status().get("pastFailedRunNames"), what="a run to fail")
    wait_until(lambda: status()["pastFailedRunNames"] != first, what="a later run to fail")
    patch({"suspend": True})
    wait_until(
        lambda: [run["metadata"]["name"] for run in namespace.items("sparkapp")] == status()["pastFailedRunNames"],
        what="only the last run to be kept",
    )
