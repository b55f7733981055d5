"""Work that is far larger than memory, on a TPC-H lineitem: memory.py tpch-10 [STEP...]"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Row, SparkSession, Window
from pyspark.sql import functions as F
from timing import step

spark = SparkSession.builder.appName("memory").getOrCreate()
data = f"{os.environ['BENCH_HOME']}/data/{sys.argv[1]}"
orders, items = (spark.read.parquet(f"{data}/{name}.parquet") for name in ("orders", "lineitem"))
every_column = F.bit_xor(F.xxhash64("*"))


def length(comments: pd.Series) -> pd.Series:
    return comments.str.len()


def skewed_join() -> list[Row]:
    skewed = items.withColumn("key", F.when(F.col("l_partkey") % 10 > 0, 7).otherwise(F.col("l_orderkey")))
    joined = skewed.join(orders, F.col("key") == F.col("o_orderkey"))
    return joined.select("l_comment", "l_quantity", "o_comment", "o_totalprice").agg(every_column).collect()


def window() -> list[Row]:
    by_date = Window.partitionBy("l_partkey").orderBy("l_shipdate", "l_orderkey", "l_linenumber")
    return items.withColumn("sold", F.sum("l_quantity").over(by_date)).agg(every_column).collect()


def count_descents(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        keys = batch["l_partkey"]
        descents = pc.sum(pc.less(keys[1:], keys[:-1]), min_count=0).as_py()
        yield pa.record_batch({"rows": [len(keys)], "descents": [descents], "first": keys[:1], "last": keys[-1:]})


def sort() -> list[list[int]]:
    """The number of rows, and of those that are out of order."""
    ordered = items.orderBy("l_partkey", "l_orderkey")
    batches = ordered.mapInArrow(count_descents, "rows long, descents long, first long, last long").collect()
    between = sum(later["first"] < earlier["last"] for earlier, later in pairwise(batches))
    return [[sum(batch.rows for batch in batches), sum(batch.descents for batch in batches) + between]]


lengths = F.pandas_udf(length, "long")("l_comment")  # type: ignore[attr-defined]
STEPS: dict[str, Callable[[], Iterable[Iterable[Any]]]] = {
    "pandas-udf": lambda: items.agg(F.sum(lengths)).collect(),
    "skewed-join": skewed_join,
    "window": window,
    "sort": sort,
}
for name in sys.argv[2:] or STEPS:
    step(name, STEPS[name])
