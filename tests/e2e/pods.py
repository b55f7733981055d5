"""Plain pods beside an application, such as its clients."""

from e2e.harness import Namespace, Object, run

RESTRICTED = {
    "runAsNonRoot": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}


def start_pod(namespace: Namespace, name: str, command: list[str], volume: Object) -> None:
    """Runs `command` in Ferro's image, with the volume at /mounted."""
    operators = ["pods", "--all-namespaces", "--selector=app.kubernetes.io/name=ferro-operator"]
    container = {
        "name": name,
        "image": run("kubectl", "get", *operators, "--output=jsonpath={.items[0].spec.containers[0].image}"),
        "command": command,
        "volumeMounts": [{"name": "mounted", "mountPath": "/mounted"}],
        "securityContext": RESTRICTED,
    }
    spec = {"containers": [container], "volumes": [{"name": "mounted", **volume}], "terminationGracePeriodSeconds": 0}
    namespace.create("Pod", name, spec=spec)
    namespace.kubectl("wait", f"pod/{name}", "--for=condition=Ready", "--timeout=180s")
