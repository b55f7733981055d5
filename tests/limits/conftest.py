import pytest

from limits.capped import CappedServer


@pytest.fixture(scope="package")
def running_server(ferro):
    server = CappedServer(ferro)
    yield server
    server.stop()


@pytest.fixture
def server(running_server):
    """It must outlive the test, within its caps."""
    with running_server.watched():
        yield running_server
