import pytest

from serving import serve


@pytest.fixture(scope="package")
def spark(ferro):
    with serve(ferro, "local-cluster[2,1,1024]") as server:
        yield server.spark
