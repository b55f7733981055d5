import uuid

import pytest

from e2e.harness import Namespace, run
from waiting import wait_until


@pytest.fixture
def namespace():
    """A throw-away namespace that admits only pods that pass the restricted Pod Security level."""
    namespace = Namespace(f"ferro-e2e-{uuid.uuid4().hex[:8]}")
    run("kubectl", "create", "namespace", namespace.name)
    try:
        run("kubectl", "label", "namespace", namespace.name, "pod-security.kubernetes.io/enforce=restricted")
        wait_until(lambda: namespace.items("serviceaccounts"), what="the default service account")
        yield namespace
        print(namespace.describe())  # pytest shows it only for a test that failed
    finally:
        run("kubectl", "delete", "namespace", namespace.name, "--wait=false")
