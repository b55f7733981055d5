"""Lambdas, fields of structs, JSON and CSV through the DataFrame API."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from conformance.report import records, report, report_error


def lambdas(spark: SparkSession) -> None:
    df = records(spark).repartition(2)
    nested = F.transform("xs", lambda x, i: F.filter("xs", lambda y: y > x - i - df.id))
    total = F.aggregate(F.array_compact("xs"), df.id, lambda sum, x: sum + x, lambda sum: sum * 2)
    report(df.select(nested.alias("nested"), total.alias("total"), F.exists("xs", lambda x: x.isin(1, 2))))
    report_error(lambda: df.select(F.transform("xs", lambda x: F.udf(lambda y: y)(x))))


def changing_fields(spark: SparkSession) -> None:
    df = records(spark)
    report(df.select(df.s.withField("A", df.id), df.s.withField("b.e", F.lit(1.5)).alias("deep")))
    report(df.select(df.s.dropFields("a", "missing"), df.s.dropFields("b.c").alias("deep")))
    report_error(lambda: df.select(df.s.dropFields("a", "b")))
    report_error(lambda: df.select(df.s.withField("x.y", df.id)))
    report_error(lambda: df.select(df.id.withField("a", df.id)))


def text_and_back(spark: SparkSession) -> None:
    df = records(spark)
    schema = df.select("s.*").schema
    report(df.select(F.from_json(F.to_json("s", {"ignoreNullFields": "false"}), schema)))
    report(df.select(F.from_csv(F.to_csv(F.struct("id", "s.b.d"), {"sep": ";"}), "id int, d string", {"sep": ";"})))
