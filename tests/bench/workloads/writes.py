"""Writes TPC-H SF1 tables in each format, and with few and many partitions."""

import os
import tempfile

from pyspark.sql import DataFrameWriter, SparkSession
from pyspark.sql import functions as F
from timing import step

spark = SparkSession.builder.appName("writing").getOrCreate()
data = os.environ["BENCH_HOME"] + "/data/tpch-1"
orders, items = (spark.read.parquet(f"{data}/{name}.parquet") for name in ("orders", "lineitem"))
dated = items.withColumns({"year": F.year("l_shipdate"), "month": F.month("l_shipdate")})


def save(writer: DataFrameWriter, path: str) -> list[list[bool]]:
    writer.save(path)
    return [[bool(os.listdir(path))]]


with tempfile.TemporaryDirectory(dir=".") as folder:
    out = os.path.abspath(folder)
    step("parquet", lambda: save(items.write.format("parquet").option("compression", "snappy"), f"{out}/parquet"))
    step("csv", lambda: save(orders.write.format("csv"), f"{out}/csv"))
    step("json", lambda: save(orders.write.format("json"), f"{out}/json"))
    step("7-partitions", lambda: save(dated.write.format("parquet").partitionBy("year"), f"{out}/years"))
    step("84-partitions", lambda: save(dated.write.format("parquet").partitionBy("year", "month"), f"{out}/months"))
