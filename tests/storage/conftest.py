import pytest
from pyspark.sql import SparkSession

from serving import serve

QUICK_RETRIES = {"spark.hadoop.fs.s3a.retry.interval": "1ms"}


@pytest.fixture(scope="package")
def server(ferro, s3):
    with serve(ferro, "local-cluster[2,1,1024]", s3.settings | QUICK_RETRIES) as server:
        yield server


@pytest.fixture
def spark(server):
    """A session of the test's own, whose settings it may change."""
    session = SparkSession.builder.remote(server.url).create()
    yield session
    session.stop()


@pytest.fixture
def bucket(s3):
    return s3.bucket()
