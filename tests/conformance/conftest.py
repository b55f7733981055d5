"""A session on `ferro serve`, for each kind of master."""

import os
import subprocess
from unittest import mock

import pytest
from pyspark.sql import SparkSession

from conformance.answers import use_utc


@pytest.fixture(scope="package", params=["local[2]", "local-cluster[2,1,1024]"])
def spark(request, ferro):
    command = [ferro, "serve", "--master", request.param, "--port", "0"]
    # The client notes its mode in the environment, which the processes of other tests must not inherit.
    # Python functions see timestamps in the zone of their process.
    with mock.patch.dict(os.environ, TZ="UTC"), subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            assert url.startswith("sc://"), "ferro serve printed no URL"
            session = SparkSession.builder.remote(url).getOrCreate()
            use_utc(session)
            yield session
            session.stop()
        finally:
            server.terminate()
