"""Drives a cluster as a user would. It needs kubectl, a kubeconfig, and the `copy` verb of $FERRO_CLUSTER."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from waiting import wait_until

REPOSITORY = Path(__file__).parents[2]
PROGRAMS = Path(__file__).parent / "programs"
CLUSTER = os.environ.get("FERRO_CLUSTER", str(REPOSITORY / "tests/cluster/cluster"))

Object = dict[str, Any]


def run(*command: str, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=300, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed: {done.stdout}{done.stderr}")
    return done.stdout


def merged(base: Object, patch: Object) -> Object:
    """Objects merge, lists append, and other values replace."""
    result = dict(base)
    for key, value in patch.items():
        if isinstance(result.get(key), dict):
            result[key] = merged(result[key], value)
        elif isinstance(result.get(key), list):
            result[key] = result[key] + value
        else:
            result[key] = value
    return result


@dataclass(frozen=True)
class Namespace:
    name: str

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        return run("kubectl", "--namespace", self.name, *arguments, stdin=stdin)

    def items(self, kind: str, *arguments: str) -> list[Object]:
        items: list[Object] = json.loads(self.kubectl("get", kind, "--output=json", *arguments))["items"]
        return items

    def create(self, kind: str, name: str, api_version: str = "v1", **fields: object) -> None:
        manifest = {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}
        self.kubectl("create", "--filename=-", stdin=json.dumps(manifest))

    def apply(self, name: str, spec: Object) -> "Application":
        small = {"memory": "512m"}
        spec = merged({"type": "Python", "driver": small, "executor": small}, spec)
        self.create("SparkApplication", name, "sparkoperator.k8s.io/v1beta2", spec=spec)
        return Application(self, name)

    def submit(self, program: Path, spec: Object | None = None) -> "Application":
        """Applies an application whose program reaches the driver in a ConfigMap."""
        name = program.stem.replace("_", "-")
        self.create("ConfigMap", name, data={program.name: program.read_text()})
        base = {
            "type": "SQL" if program.suffix == ".sql" else "Python",
            "mainApplicationFile": f"local:///program/{program.name}",
            "driver": {"configMaps": [{"name": name, "path": "/program"}]},
        }
        return self.apply(name, merged(base, spec or {}))

    def describe(self) -> str:
        """What is needed to understand a failure."""
        report = self.kubectl("get", "sparkapplications", "--output=jsonpath={.items[*].status}") + "\n"
        report += self.kubectl("get", "pods,events", "--output=wide")
        return report + self.kubectl("logs", "--selector=spark-role", "--prefix", "--tail=40", "--ignore-errors")


@dataclass(frozen=True)
class Application:
    namespace: Namespace
    name: str

    @property
    def driver(self) -> str:
        return f"{self.name}-driver"

    def status(self) -> Object:
        status: Object = json.loads(self.namespace.kubectl("get", "sparkapp", self.name, "--output=json")).get("status")
        return status or {"applicationState": {"state": ""}}

    def patch(self, spec: Object) -> None:
        self.namespace.kubectl("patch", "sparkapp", self.name, "--type=merge", f"--patch={json.dumps({'spec': spec})}")

    def wait_for_condition(self, condition: str) -> None:
        self.namespace.kubectl("wait", f"sparkapp/{self.name}", f"--for=condition={condition}", "--timeout=180s")

    def message(self) -> str:
        return str(self.status()["applicationState"].get("errorMessage", ""))

    def log(self) -> str:
        return self.namespace.kubectl("logs", self.driver)

    def pods(self, *selectors: str) -> list[Object]:
        selector = ",".join([f"sparkoperator.k8s.io/app-name={self.name}", *selectors])
        return self.namespace.items("pods", f"--selector={selector}")

    def running_executors(self) -> dict[int, str]:
        """Pod names by executor id, as the status has them."""
        states = self.status().get("executorState", {})
        return {int(pod.rsplit("-", 1)[1]): pod for pod, state in states.items() if state == "RUNNING"}

    def events(self, reason: str) -> list[Object]:
        selector = f"--field-selector=involvedObject.name={self.name},reason={reason}"
        return wait_until(lambda: self.namespace.items("events", selector), 30, what=f"the event {reason}")

    def wait_for_executors(self, *ids: int) -> None:
        wait_until(lambda: set(self.running_executors()) == set(ids), what=f"executors {ids} to run")

    def wait_for_log(self, text: str) -> None:
        wait_until(
            lambda: self.status()["applicationState"]["state"] not in ("", "SUBMITTED"), what="the driver to start"
        )
        wait_until(lambda: text in self.log(), what=f"the driver to print {text!r}")

    def wait_for_end(self, expected: str, seconds: float = 180) -> None:
        """Also checks that no pod outlives the application: all that may stay is a driver that has ended."""

        def end() -> Object | None:
            state: Object = self.status()["applicationState"]
            return state if state["state"] in ("COMPLETED", "FAILED") else None

        def is_ended_driver(pod: Object) -> bool:
            return bool(pod["metadata"]["name"] == self.driver and pod["status"]["phase"] in ("Succeeded", "Failed"))

        state = wait_until(end, seconds, what="the application to end")
        assert state["state"] == expected, state
        wait_until(lambda: all(map(is_ended_driver, self.pods())), 60, what="its pods to stop")
