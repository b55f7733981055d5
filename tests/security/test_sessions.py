"""The sessions of one server cannot reach what another holds, even by its name or id."""

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F
from pyspark.sql.connect import proto
from pyspark.sql.connect.client.artifact import Artifact, InMemory
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.plan import CachedRemoteRelation

from local.processes import files_in
from serving import closing_session, serve


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture(scope="module")
def server(ferro, scratch):
    with serve(ferro, "local[2]", {"spark.local.dir": str(scratch / "ferro")}) as server:
        yield server


@pytest.fixture
def owner(server):
    with closing_session(server.url) as spark:
        yield spark


@pytest.fixture
def other(server):
    return server.spark


def upload(spark, name):
    manager = spark.client._artifact_manager
    manager._request_add_artifacts(manager._add_artifacts([Artifact(name, InMemory(b"x"))]))


def test_views_variables_and_functions(owner, other):
    owner.range(1).createTempView("mine")
    owner.sql("DECLARE hidden = 1")
    owner.sql("CREATE TEMPORARY FUNCTION in_sql() RETURNS INT RETURN 1")
    owner.udf.register("in_python", lambda: 1, "int")
    for query in ["SELECT * FROM mine", "SELECT hidden", "SELECT in_sql()", "SELECT in_python()"]:
        assert owner.sql(query).count() == 1
        with pytest.raises(PySparkException, match=r"NOT_FOUND|UNRESOLVED"):
            other.sql(query)
    assert other.catalog.listTables() == []


def test_uploaded_rows(owner, other):
    digest = owner.client.cache_artifact(b"rows")
    assert [spark.client._artifact_manager.is_cached_artifact(digest) for spark in (owner, other)] == [True, False]


def test_checkpoints(owner, other):
    checkpoint = owner.range(3).localCheckpoint()
    kept, borrowed = (DataFrame(CachedRemoteRelation(checkpoint._plan._relation_id, it), it) for it in (owner, other))
    with pytest.raises(PySparkException, match="the session has no relation"):
        borrowed.count()
    del borrowed  # which asks the server to drop it
    assert kept.count() == 3


def test_caches(owner, other):
    for spark, rows in [(owner, 3), (other, 5)]:
        spark.range(rows).createTempView("same_name")
    owner.catalog.cacheTable("same_name")
    assert (owner.table("same_name").count(), other.table("same_name").count()) == (3, 5)
    assert not other.catalog.isCached("same_name")
    other.catalog.clearCache()
    other.catalog.dropTempView("same_name")
    assert owner.catalog.isCached("same_name")


def test_added_files(owner, other):
    @F.udf("boolean")
    def is_there():
        import os

        from pyspark import SparkFiles

        return os.path.exists(SparkFiles.get("private.txt"))

    upload(owner, "files/private.txt")
    assert [spark.range(1).select(is_there()).first()[0] for spark in (owner, other)] == [True, False]


def test_operations(owner, other):
    request = owner.client._execute_plan_request_with_metadata()
    request.operation_id = "00000000-0000-4000-8000-000000000000"
    request.plan.CopyFrom(owner.range(1 << 60).filter("rand() < 0.000001")._plan.to_proto(owner.client))
    running = owner.client._stub.ExecutePlan(request, metadata=owner.client._builder.metadata())
    running.initial_metadata()

    assert other.interruptOperation(request.operation_id) == other.interruptAll() == []
    ids = {"session_id": other.client._session_id, "user_context": request.user_context}
    reattach = proto.ReattachExecuteRequest(operation_id=request.operation_id, **ids)
    with pytest.raises(Exception, match="OPERATION_NOT_FOUND"):
        next(other.client._stub.ReattachExecute(reattach, metadata=other.client._builder.metadata()))
    assert owner.interruptAll() == [request.operation_id]


@pytest.mark.parametrize(
    "name",
    [
        *["files/../../../outside", "pyfiles/a/../../../outside", "files//outside", "files/./outside", "files/"],
        *["files/outside\0", "../outside", "files/" + "n" * 256, "files/" + "folder/" * 700 + "outside"],
        *["files/file/outside", "files/folder"],
    ],
    ids=lambda name: ascii(name[:30]),
)
def test_a_name_that_cannot_be_a_file_in_the_sessions_folder_is_refused_and_harms_nobody(owner, other, scratch, name):
    upload(owner, "files/file")
    upload(owner, "files/folder/file")
    with pytest.raises(Exception, match=r"INVALID_ARTIFACT_PATH|UNSUPPORTED_FEATURE"):
        upload(owner, name)
    assert other.range(3).count() == 3
    assert not files_in(scratch, "outside*")
