"""The limits on messages, DataFrames, partitions and sessions."""

import sys
import uuid

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F
from pyspark.sql.connect import proto

from limits.capped import CappedServer, Refused, field, header, sql_plan, varint

ONE_ROW = sql_plan("SELECT 1").root.SerializeToString()
ROOT, INPUT, LIMIT, PROJECT, EXPRESSIONS = 1, 1, 8, 3, 3


def limits(count):
    """A plan with as many calls of `limit(1)`, each two levels of messages."""
    starts, length, row_count = [], len(ONE_ROW), varint(2 << 3) + varint(1)
    for _ in range(count):
        body = row_count + header(INPUT, length)
        starts.append(header(LIMIT, len(body) + length) + body)
        length += len(starts[-1])
    return field(ROOT, b"".join(reversed(starts)) + ONE_ROW)


def test_a_deep_plan_runs(server):
    assert server.execute(limits(4990)) == [(1,)]


@pytest.mark.parametrize(
    ("count", "limit"),
    [(5000, "5000 operations"), (5990, "5000 operations"), (6000, "12000 levels"), (200_000, "12000 levels")],
)
def test_a_deeper_plan_is_refused(server, count, limit):
    for send in (server.execute, server.analyze):
        with pytest.raises(Refused, match=f"limit is {limit}"):
            send(limits(count))


@pytest.mark.parametrize(
    "relation",
    [(header(LIMIT, 2) + header(INPUT, 2)) * 1_000_000, varint(2000 << 3 | 3) * 5_000_000],
    ids=["lengths that are too short", "groups that never end"],
)
def test_a_malformed_message_cannot_hide_its_depth(server, relation):
    with pytest.raises(Refused, match="CONNECT_INVALID_PLAN"):
        server.execute(field(ROOT, relation))


def test_tiny_messages_cannot_fill_the_memory(server):
    with pytest.raises(Refused, match="limit is 2500000 messages"):
        server.execute(field(ROOT, field(PROJECT, header(EXPRESSIONS, 0) * 10_000_000)))


def test_a_request_has_at_most_128_mib(server):
    with pytest.raises(Refused, match="the limit is: 134217728 bytes"):
        server.call("ExecutePlan", bytes((128 << 20) + 1))


def test_an_artifact_is_refused_for_its_size_before_it_is_sent(server):
    begin = {"name": "files/huge", "total_bytes": 2_000_000_001}
    request = proto.AddArtifactsRequest(session_id=server.session_id, begin_chunk=begin)
    with pytest.raises(Refused, match="limit is 2000000000 bytes"):
        server.call("AddArtifacts", request.SerializeToString())


def test_500_chained_columns_and_1000_at_once(server):
    earlier = sys.getrecursionlimit()
    sys.setrecursionlimit(10_000)  # the client's own
    try:
        with server.session() as spark:
            frame = spark.range(2)
            for _ in range(500):
                frame = frame.withColumn("id", F.when(F.col("id") >= 0, F.col("id") + 1))
            assert frame.filter("id > 500").collect() == [(501,)]
            wide = spark.range(3).selectExpr(*(f"id + {n} c{n}" for n in range(1000))).repartition(2)
            assert wide.groupBy().max().collect() == [tuple(range(2, 1002))]
    finally:
        sys.setrecursionlimit(earlier)


@pytest.mark.parametrize("count", [1_000_001, 2**31 - 1])
def test_partitions_of_dataframes(server, count):
    with server.session() as spark:
        rows = spark.range(9)
        spark.conf.set("spark.sql.shuffle.partitions", count)
        moved = [rows.repartition(count), rows.repartition(count, "id"), rows.repartitionByRange(count, "id")]
        for frame in [spark.range(0, 9, 1, count), rows.repartition("id"), *moved]:
            with pytest.raises(PySparkException, match=r"INVALID_PARTITION_COUNT.* 1000000 partitions"):
                frame.collect()
        # For these, the number is only an upper bound.
        assert rows.coalesce(count).groupBy(F.col("id") % 2).count().sort("count").collect() == [(1, 4), (0, 5)]


def test_partitions_of_rdds(submit):
    program = submit.write("""
        import resource
        from pyspark import SparkContext

        context, count = SparkContext(), 2**31 - 1
        pairs, wide = context.parallelize([(1, 1)]), context.parallelize([], 100_000)
        resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
        for make in [
            lambda: context.parallelize([1], count),
            lambda: context.range(count, numSlices=count),
            lambda: pairs.repartition(count),
            lambda: pairs.groupByKey(count),
            lambda: wide.cartesian(wide),
        ]:
            try:
                make().count()
            except Exception as error:
                print("INVALID_PARTITION_COUNT" in str(error) and "1000000 partitions" in str(error))
        print(pairs.count())
    """)
    assert submit.output(program) == ["True"] * 5 + ["1"]


def test_a_full_server_refuses_new_sessions_until_one_ends(ferro):
    server = CappedServer(ferro, "--conf=spark.ferro.connect.maxSessions=2")
    first, second, third = (str(uuid.uuid4()) for _ in range(3))

    def ask(session):
        server.session_id = session
        return server.rows("SELECT 1")

    try:
        assert ask(first) == ask(second) == [(1,)]
        with pytest.raises(Refused, match=r"has 2 sessions, the limit of spark\.ferro\.connect\.maxSessions"):
            ask(third)
        assert ask(first) == [(1,)]
        server.call("ReleaseSession", proto.ReleaseSessionRequest(session_id=first).SerializeToString())
        assert ask(third) == [(1,)]
    finally:
        server.stop()
