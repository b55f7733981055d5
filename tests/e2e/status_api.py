"""Asks a running driver's status API, through the API server's proxy."""

import json
from typing import Any

from e2e.harness import Application, Object


def ask(application: Application, route: str) -> Any:
    pod = f"/api/v1/namespaces/{application.namespace.name}/pods/{application.driver}:4040/proxy"

    def get(path: str) -> Any:
        return json.loads(application.namespace.kubectl("get", "--raw", f"{pod}/api/v1/applications{path}"))

    return get(f"/{get('')[0]['id']}/{route}")


def executors(application: Application) -> dict[int, Object]:
    """Those that have gone too."""
    return {int(executor["id"]): executor for executor in ask(application, "allexecutors") if executor["id"].isdigit()}


def touch(application: Application, name: str) -> None:
    """Gives the program a sign."""
    application.namespace.kubectl("exec", application.driver, "--", "touch", f"/tmp/{name}")
