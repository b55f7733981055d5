"""A Python UDF over TPC-H's orders and a pandas UDF over its line items, at scale factor 1."""

import os

import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from timing import step

spark = SparkSession.builder.appName("udf").getOrCreate()
data = os.environ["BENCH_HOME"] + "/data/tpch-1"
orders, items = (spark.read.parquet(f"{data}/{name}.parquet") for name in ("orders", "lineitem"))


def word_count(text: str) -> int:
    return len(text.split())


def net(price: pd.Series, discount: pd.Series) -> pd.Series:
    return price * (1 - discount)


price, discount = F.col("l_extendedprice").cast("double"), F.col("l_discount").cast("double")
step("python-udf", lambda: orders.agg(F.sum(F.udf(word_count, "int")("o_comment"))).collect())
step("pandas-udf", lambda: items.agg(F.sum(F.pandas_udf(net, "double")(price, discount))).collect())  # type: ignore[attr-defined]
