"""Writes and reads TPC-H SF1 tables under the S3 folder $BENCH_S3. on_s3.py starts a server and runs this."""

import os
from functools import partial

from pyspark.sql import Row, SparkSession
from pyspark.sql import functions as F
from timing import step

spark = SparkSession.builder.appName("s3").getOrCreate()
spark.conf.set("spark.hadoop.fs.s3a.endpoint", os.environ["AWS_ENDPOINT_URL"])
data, out = os.environ["BENCH_HOME"] + "/data/tpch-1", f"{os.environ['BENCH_S3']}/{os.getpid()}"
orders, items = (spark.read.parquet(f"{data}/{name}.parquet") for name in ("orders", "lineitem"))
TABLES = {
    "small": ("parquet", orders.where("o_orderkey < 400")),
    "parquet": ("parquet", items),
    "csv": ("csv", orders),
    "300-files": ("parquet", orders.where("o_orderkey < 100000").repartition(300)),
}


def write(name: str) -> list[Row]:
    kind, table = TABLES[name]
    table.write.format(kind).option("header", True).save(f"{out}/{name}")
    return []


def read(name: str) -> list[Row]:
    kind, table = TABLES[name]
    stored = spark.read.format(kind).option("header", True).schema(table.schema).load(f"{out}/{name}")
    return stored.agg(*[F.max(column) for column in table.columns]).collect()


for name in TABLES:
    step(f"write-{name}", partial(write, name))
    step(f"read-{name}", partial(read, name))
