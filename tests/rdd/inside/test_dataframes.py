"""From DataFrames to RDDs and back."""

import datetime
import gc
import os
from decimal import Decimal

import pytest
from pyspark.errors import PySparkValueError, PythonException
from pyspark.sql import Row
from pyspark.sql import functions as F

SCHEMA = "n int, s string, d decimal(5,2), day date, at timestamp, b binary, xs array<double>, r struct<a:bigint>"
FULL = (1, "é", Decimal("1.50"), datetime.date(2020, 2, 29), datetime.datetime(2021, 3, 4, 5, 6, 7, 8), b"\0")


def test_values_survive_both_ways(spark, sc):
    rows = [(*FULL, [0.5, None], Row(a=2)), (None,) * 8]
    frame = spark.createDataFrame(sc.parallelize(rows, 3), SCHEMA)
    assert frame.schema == spark.createDataFrame(rows, SCHEMA).schema
    assert frame.collect() == frame.rdd.collect() == frame.rdd.toDF(frame.schema).collect() == rows
    assert frame.rdd.map(lambda row: row.r and row.r.a).collect() == [2, None]


@pytest.mark.parametrize(
    ("rows", "schema", "types", "first"),
    [
        ([(1, None), (2, "x")], None, "struct<_1:bigint,_2:string>", (1, None)),
        ([(1, 2.0)], ["a"], "struct<a:bigint,_2:double>", (1, 2.0)),
        ([Row(b=1, a="x")], None, "struct<b:bigint,a:string>", (1, "x")),
        ([{"b": 1, "a": "x"}], ["p", "q"], "struct<p:string,q:bigint>", ("x", 1)),
        ([7], "int", "struct<value:int>", (7,)),
    ],
)
def test_a_schema_is_inferred_or_named(sc, rows, schema, types, first):
    frame = sc.parallelize(rows).toDF(schema)
    assert (frame.schema.simpleString(), frame.first()) == (types, first)


def test_an_rdd_of_strings_is_read_as_json_or_csv(spark, sc):
    assert spark.read.json(sc.parallelize(['{"a":1}', b'{"b":"x"}'], 2)).collect() == [(1, None), (None, "x")]
    assert spark.read.csv(sc.parallelize(["n", "7"]), header=True, inferSchema=True).collect() == [Row(n=7)]


def test_rows_that_do_not_fit_the_schema_are_refused(sc):
    with pytest.raises(PythonException, match="can not accept"):
        sc.parallelize([("x",)]).toDF("n int").collect()
    with pytest.raises(PythonException, match="can not accept"):
        sc.parallelize([(1,), (2.5,)]).toDF().collect()
    with pytest.raises(PySparkValueError, match="CANNOT_DETERMINE_TYPE"):
        sc.parallelize([(None,)]).toDF()


def test_rows_are_converted_on_executors_in_their_partitions(spark):
    rows = spark.range(0, 50_000, 1, 5).rdd
    assert (rows.getNumPartitions(), rows.map(lambda row: row.id).sum()) == (5, sum(range(50_000)))
    processes = rows.map(lambda row: (row.id, os.getpid())).toDF(["id", "pid"]).groupBy("pid").count().collect()
    assert sum(count for _, count in processes) == 50_000
    assert os.getpid() not in dict(processes)
    ordered = spark.range(1000).orderBy(F.desc("id")).rdd
    assert ordered.keys().collect() == list(reversed(range(1000)))


def test_a_view_keeps_its_rdd_and_a_function_its_broadcast(spark, sc):
    def register(value):
        sc.range(3).map(lambda n: (n, value.value)).toDF(["n", "s"]).createOrReplaceTempView("kept")

    def register_function(value):
        spark.udf.register("suffixed", lambda s: s + value.value)

    register(sc.broadcast("a"))
    register_function(sc.broadcast("b"))
    sc.range(1).count()
    gc.collect()
    assert spark.sql("SELECT suffixed(s) FROM kept").collect() == [("ab",)] * 3


def test_udfs_and_foreach_update_accumulators(spark, sc):
    total = sc.accumulator(0)
    spark.range(10).select(F.udf(lambda n: total.add(n) or n, "long")("id")).collect()
    assert total.value == 45
    spark.range(10).foreach(lambda row: total.add(row.id))
    assert total.value == 90
    spark.range(10).foreachPartition(lambda rows: total.add(len(list(rows))))
    assert total.value == 100
    sc.range(5).map(lambda n: total.add(1) or (n,)).toDF("n int").count()
    assert total.value == 105
