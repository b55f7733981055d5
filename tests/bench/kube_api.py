"""A bare client of the API server that KUBECONFIG names. It needs kubectl, and a user with a client certificate."""

import base64
import http.client
import json
import ssl
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

sys.path.append(str(Path(__file__).resolve().parents[1]))

import waiting

# Benchmarks wait long, and must not load the API server that they time.
wait_until = partial(waiting.wait_until, seconds=600, pause=0.25)

Object = dict[str, Any]
SPARK = "sparkoperator.k8s.io/v1beta2"


def kubectl(*arguments: str) -> str:
    return subprocess.run(["kubectl", *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout


def mebibytes(namespace: str, pod: str, field: str) -> float:
    """A field of /proc/PID/status, summed over Ferro's and Python's processes in the pod."""
    script = f"grep -lE '^Name:.(ferro|python)' /proc/[0-9]*/status | xargs grep -h ^{field}:"
    lines = kubectl("exec", "--namespace", namespace, pod, "--", "sh", "-c", script).splitlines()
    return sum(int(line.split()[1]) for line in lines) / 1024


@contextmanager
def scratch_namespace() -> Iterator[str]:
    name = f"ferro-bench-{uuid.uuid4().hex[:8]}"
    kubectl("create", "namespace", name)
    try:
        wait_until(
            lambda: kubectl("get", "serviceaccounts", "--namespace", name, "--output=name", "--ignore-not-found")
        )
        yield name
    finally:
        kubectl("delete", "namespace", name, "--timeout=10m")


class Api:
    """Holds one connection for each thread."""

    def __init__(self) -> None:
        config = json.loads(kubectl("config", "view", "--minify", "--flatten", "--output=json"))
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        self.address = urlsplit(cluster["server"]).netloc
        self.tls = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
        with tempfile.TemporaryDirectory() as folder:
            identity = Path(folder, "identity.pem")
            identity.write_bytes(
                b"".join(base64.b64decode(user[f"client-{part}-data"]) for part in ("certificate", "key"))
            )
            self.tls.load_cert_chain(identity)
        self.local = threading.local()

    def text(self, method: str, path: str, body: Object | None = None) -> str:
        if not hasattr(self.local, "connection"):
            self.local.connection = http.client.HTTPSConnection(self.address, context=self.tls)
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        self.local.connection.request(method, path, body and json.dumps(body), {"Content-Type": kind})
        response = self.local.connection.getresponse()
        text: str = response.read().decode()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path}: {text}")
        return text

    def call(self, method: str, path: str, body: Object | None = None) -> Object:
        answer: Object = json.loads(self.text(method, path, body))
        return answer

    def count(self, path: str) -> int:
        page = self.call("GET", f"{path}?limit=1")
        return len(page["items"]) + int(page["metadata"].get("remainingItemCount", 0))


def path(namespace: str, plural: str, version: str = "v1") -> str:
    return f"/{'apis' if '/' in version else 'api'}/{version}/namespaces/{namespace}/{plural}"


def application(name: str, **spec: object) -> Object:
    example = "local:///opt/spark/examples/src/main/python/pi.py"
    defaults = {"type": "Python", "mainApplicationFile": example, "driver": {}, "executor": {}}
    return {"apiVersion": SPARK, "kind": "SparkApplication", "metadata": {"name": name}, "spec": defaults | spec}
