"""Rows in and out of the client, small and large, and plans that are very wide or very deep."""

from functools import partial

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql import functions as F
from timing import step

spark = SparkSession.builder.appName("interfaces").getOrCreate()


def events(rows: int) -> DataFrame:
    return spark.range(rows).selectExpr("id", "id * 0.5D AS score", "concat('user ', id % 9973) AS user")


def from_pandas(rows: int) -> list[Row]:
    frame = pd.DataFrame({"id": np.arange(rows), "score": np.arange(rows) / 4, "user": ["someone"] * rows})
    return spark.createDataFrame(frame).agg(F.sum("score"), F.max("user")).collect()


def from_tuples(rows: int) -> list[Row]:
    return (
        spark.createDataFrame([(n, f"user {n}") for n in range(rows)], "id long, user string").groupBy().sum().collect()
    )


def small_queries() -> list[Row]:
    return [
        spark.sql(f"SELECT id % 3, count(*) FROM range({n}) GROUP BY 1 ORDER BY 1").collect()[0] for n in range(1, 101)
    ]


def wide() -> list[Row]:
    table = spark.range(10_000).select(*[(F.col("id") + n).alias(f"c{n}") for n in range(1000)])
    return table.groupBy(F.col("c0") % 3).agg(*[F.sum(name) for name in table.columns]).collect()


def chained() -> list[Row]:
    table = spark.range(10_000).toDF("c0")
    for n in range(1, 501):
        table = table.withColumn(f"c{n}", F.col(f"c{n - 1}") + n)
    return table.where("c500 % 1000 = 0").collect()


step("start", lambda: events(1).collect())
step("small-queries", small_queries)
for size, rows in {"small": 1000, "large": 500_000}.items():
    step(f"collect-{size}", partial(lambda rows: [[len(events(rows).collect())]], rows))
    step(f"tuples-{size}", partial(from_tuples, rows))
for size, rows in {"small": 1000, "large": 5_000_000}.items():
    step(f"toPandas-{size}", partial(lambda rows: [[len(events(rows).toPandas())]], rows))
    step(f"pandas-{size}", partial(from_pandas, rows))
step("1000-columns", wide)
step("500-withColumn", chained)
