"""Data that every pod can read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from e2e.harness import CLUSTER, Namespace, Object, run

MOUNT = "/data"


@contextmanager
def shared_folder(namespace: Namespace, folder: Path) -> Iterator[Object]:
    """Puts a copy of `folder` on every node, as a static volume. Gives the part of a spec that mounts it at MOUNT."""
    path = run(CLUSTER, "copy", str(folder), "shared").strip()
    terms = {"accessModes": ["ReadOnlyMany"], "storageClassName": ""}
    size = {"storage": "1Gi"}
    namespace.create("PersistentVolume", namespace.name, spec=terms | {"capacity": size, "hostPath": {"path": path}})
    try:
        request = {"volumeName": namespace.name, "resources": {"requests": size}}
        namespace.create("PersistentVolumeClaim", "data", spec=terms | request)
        pod = {"volumeMounts": [{"name": "data", "mountPath": MOUNT, "readOnly": True}]}
        volume = {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}
        yield {"volumes": [volume], "driver": pod, "executor": pod}
    finally:
        run("kubectl", "delete", "persistentvolume", namespace.name, "--wait=false")
