"""The Spark Connect endpoint: tokens, sessions and settings."""

import time

import pytest
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from serving import serve


@pytest.fixture(scope="module")
def server(ferro):
    with serve(ferro, "local[2]", {"my.key": "given"}) as server:
        yield server


@pytest.mark.parametrize("suffix", ["", "/;token=guess"])
def test_a_client_needs_the_token(server, suffix):
    stranger = SparkSession.builder.remote(server.url.partition("/;")[0] + suffix).create()
    with pytest.raises(Exception, match="authentication token"):
        stranger.range(1).collect()
    stranger.client.close()


def test_the_token_can_be_chosen(ferro, monkeypatch):
    monkeypatch.setenv("SPARK_CONNECT_AUTHENTICATE_TOKEN", "a;b=c/d")
    with serve(ferro, "local") as server:
        monkeypatch.delenv("SPARK_CONNECT_AUTHENTICATE_TOKEN")
        assert server.url.endswith(";token=a%3Bb%3Dc%2Fd")
        assert server.spark.range(2).count() == 2


def test_sessions_share_neither_views_nor_settings(server):
    other = SparkSession.builder.remote(server.url).create()
    other.range(1).createTempView("mine")
    other.conf.set("my.key", "changed")
    assert (other.conf.get("my.key"), server.spark.conf.get("my.key")) == ("changed", "given")
    with pytest.raises(AnalysisException, match="TABLE_OR_VIEW_NOT_FOUND"):
        server.spark.table("mine").collect()
    other.stop()


def test_settings_have_defaults_and_are_checked(server):
    conf = server.spark.conf
    assert conf.get("spark.sql.shuffle.partitions") == "200"
    assert conf.get("no.such", "fallback") == "fallback"
    with pytest.raises(Exception, match="SQL_CONF_NOT_FOUND"):
        conf.get("no.such")
    with pytest.raises(Exception, match=r"spark\.sql\.shuffle\.partitions"):
        conf.set("spark.sql.shuffle.partitions", "many")


def test_a_huge_error_message_still_arrives_as_its_exception(server):
    with pytest.raises(AnalysisException, match="UNRESOLVED_COLUMN"):
        server.spark.range(1).select("é" * 50_000).collect()


def test_wide_rows_arrive_whole(server):
    lengths = server.spark.range(0, 150, 1, 1).selectExpr("rpad(id, 1000000, 'x') AS s").toPandas().s.map(len)
    assert list(lengths) == [1_000_000] * 150


def test_a_client_is_told_of_its_querys_progress(spark):
    reports = []
    spark.registerProgressHandler(
        lambda stages, **_: reports.append([(s.num_completed_tasks, s.num_tasks) for s in stages])
    )
    spark.conf.set("spark.connect.progress.reportInterval", "20ms")
    try:
        spark.range(0, 6, 1, 6).select(F.udf(lambda _: time.sleep(0.1))("id")).repartition(3).collect()
    finally:
        spark.clearProgressHandlers()
        spark.conf.unset("spark.connect.progress.reportInterval")
    assert any(0 < stages[0][0] < 6 for stages in reports)
    assert reports[-1] == [(6, 6), (3, 3)]
