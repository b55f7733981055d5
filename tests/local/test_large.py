"""Rows that are too many for one message, on their way in and out."""

import pyarrow as pa
import pytest

from local.processes import children, status_mib
from serving import serve

WIDE = 1_000_000


def test_a_table_larger_than_a_request_goes_in_chunks_and_comes_back_in_order(spark):
    table = pa.table({"id": range(140), "bytes": [bytes([row]) * WIDE for row in range(140)]})
    assert spark.createDataFrame(table).toArrow().equals(table)


def test_uploaded_rows_do_not_pile_up_in_the_drivers_memory(ferro, monkeypatch):
    monkeypatch.setenv("MIMALLOC_PURGE_DELAY", "0")
    with serve(ferro, "local[1]") as server:
        frames = []
        for number in range(30):
            frames.append(server.spark.createDataFrame(pa.table({"bytes": [bytes([number]) * WIDE] * 10})))
            assert frames[-1].count() == 10
        assert status_mib(server.pid, "RssAnon") < 200
        assert [frame.first()[0][:1] for frame in frames[:2]] == [b"\0", b"\1"]


def test_many_narrow_rows_keep_their_order(spark):
    ids = pa.array(range(600_000))
    frame = spark.createDataFrame(pa.table({"id": ids, "pair": pa.StructArray.from_arrays([ids], ["id"])}))
    assert frame.select("pair.id").toArrow()["id"].equals(pa.chunked_array([ids]))
    assert frame.join(frame.select("id"), "id").count() == len(ids)


def test_a_row_larger_than_a_message_arrives_whole(spark):
    assert spark.range(1).selectExpr("repeat('xy', 70000000 + int(id))").first()[0] == "xy" * 70_000_000


def test_a_tasks_result_is_never_whole_on_its_executor(ferro):
    with serve(ferro, "local-cluster[1,1,256]") as server:
        rows = server.spark.range(0, 400_000, 1, 1).selectExpr("id", "repeat('x', 1000 + int(id) % 2)")
        assert rows.toArrow()["id"].equals(pa.chunked_array([pa.array(range(400_000))]))
        [executor] = children(server.pid)
        assert status_mib(executor, "VmHWM") < 300


def test_the_limit_on_a_result_counts_tasks_that_have_not_ended(ferro):
    with serve(ferro, "local[4]", {"spark.driver.maxResultSize": "80m"}) as server:
        endless = server.spark.range(0, 4 * 10**15, 1, 4).where(f"id % {10**15} < 40000")
        with pytest.raises(Exception, match="RESULT_TOO_LARGE"):
            endless.selectExpr("repeat('x', 1000 + int(id % 2))").collect()
        assert server.spark.range(0, 8, 1, 8).count() == 8


def test_an_iterator_holds_one_partition_at_a_time(submit):
    program = submit.write("""
        from pyspark.sql import SparkSession
        frame = SparkSession.builder.getOrCreate().range(0, 400, 1, 40).selectExpr("id", "repeat(string(id), 5000)")
        print([row.id for row in frame.toLocalIterator()] == list(range(400)))
        try:
            frame.collect()
        except Exception as error:
            print("maxResultSize" in str(error))
    """)
    assert submit.output("--conf", "spark.driver.maxResultSize=1m", program) == ["True", "True"]


def test_collect_leaves_pythons_collector_as_it_found_it(submit):
    program = submit.write("""
        import gc
        from pyspark.sql import SparkSession
        frame = SparkSession.builder.getOrCreate().range(3)
        print(len(frame.collect()), gc.isenabled())
        gc.disable()
        print(len(frame.collect()), gc.isenabled())
    """)
    assert submit.output(program) == ["3 True", "3 False"]
