import pytest

from serving import serve


@pytest.fixture(scope="module")
def spark(ferro):
    """A session on two executor processes."""
    with serve(ferro, "local-cluster[2,1,1024]") as server:
        yield server.spark
