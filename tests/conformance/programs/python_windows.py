"""pandas and Arrow aggregates over windows."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

from conformance.report import people, report, report_error, vectorized


def frames(spark: SparkSession) -> None:
    def pairs(a: pd.Series, b: pd.Series) -> str:
        return " ".join(f"{left:g}:{right}" for left, right in zip(a, b, strict=True))

    df, listed, by_id = people(spark), vectorized(pairs, "string"), Window.orderBy("id")
    windows = [
        Window.partitionBy("team").orderBy("id"),
        by_id.rowsBetween(-1, 1),
        by_id.rowsBetween(2, 2),
        by_id.rowsBetween(Window.currentRow, Window.unboundedFollowing),
        Window.orderBy("team").rangeBetween(5, 10),
    ]
    report(df.select("id", *(listed("team", b=F.lit("x")).over(window) for window in windows)))


def beside_other_functions(spark: SparkSession) -> None:
    def add_up(values: pa.Array) -> pa.Scalar:
        return pc.sum(values)

    df, total, team = people(spark), vectorized(add_up, "long", "arrow"), Window.partitionBy("team")
    double = F.udf(lambda n: 2 * n, "int")
    sums = [total("age"), F.sum("age"), total(double("id")), F.sum(double("id"))]
    report(df.select("id", *(each.over(team) for each in sums)).where("id > 1"))
    report(df.agg(F.sum(double("id"))))
    spark.udf.register("total_of", total)
    report(spark.sql("SELECT id, 1 + total_of(sum(id)) OVER (ORDER BY id) n FROM range(3) GROUP BY id"))
    report_error(lambda: df.select(double("id").over(team)))


def frames_across_batches(spark: SparkSession) -> None:
    def add_up(values: pa.Array) -> pa.Scalar:
        return pc.sum(values)

    total, team = vectorized(add_up, "long", "arrow"), Window.partitionBy(F.col("id") % 2)
    df = spark.range(0, 24_000, 1, 3).select(
        total("id").over(team).alias("whole"),
        total("id").over(team.orderBy(F.floor(F.col("id") / 1000)).rangeBetween(-3, 1)).alias("near"),
    )
    report(df.agg(F.sum("whole"), F.sum("near")))
