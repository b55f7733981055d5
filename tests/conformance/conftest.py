"""A session on `ferro serve`, for each kind of master."""

import os
from unittest import mock

import pytest

from conformance.answers import use_utc
from serving import serve


@pytest.fixture(scope="package", params=["local[2]", "local-cluster[2,1,1024]"])
def server(request, ferro, tmp_path_factory):
    warehouse = {"spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse"))}
    # Python functions see timestamps in the zone of their process.
    with mock.patch.dict(os.environ, TZ="UTC"), serve(ferro, request.param, warehouse) as server:
        use_utc(server.spark)
        yield server


@pytest.fixture(scope="package")
def spark(server):
    return server.spark


@pytest.fixture(autouse=True)
def no_views_left_over(request):
    """An earlier test's temporary view would hide a table of its name."""
    if "spark" in request.fixturenames:
        catalog = request.getfixturevalue("spark").catalog
        for view in catalog.listViews("default"):
            catalog.dropTempView(view.name)
