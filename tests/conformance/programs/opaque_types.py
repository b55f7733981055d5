"""Variants, calendar intervals and shapes, on their way between a client, Python functions and the engine."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import Geometry, GeometryType, StructField, StructType, VariantType, VariantVal

from conformance.report import documents, report, report_error

POINT = bytes.fromhex("0101000000000000000000F03F0000000000000040")


def variants_from_a_client(spark: SparkSession) -> None:
    df = documents(spark)
    df.printSchema()
    df.repartition(3).select("*", F.array("v"), F.try_variant_get("v", "$.b[1]", "double")).orderBy("id").show()
    print([row.v and row.v.toPython() for row in df.orderBy("id").collect()])
    print([value and value.toJson() for value in df.orderBy("id").toPandas()["v"]])
    report(spark.createDataFrame([([VariantVal.parseJson("1")],)]))
    report(spark.createDataFrame(df.where("v IS NOT NULL").toArrow()))


def variants_in_a_cache(spark: SparkSession) -> None:
    df = documents(spark).withColumn("s", F.struct("v")).cache()
    report(df.where(~F.is_variant_null("s.v")))
    df.unpersist()


def variants_in_python_functions(spark: SparkSession) -> None:
    wrap = F.udf(lambda value: value and VariantVal.parseJson(f"[{value.toJson()}]"), VariantType())
    report(documents(spark).select("id", wrap("v").alias("w")))


def variants_as_rows(spark: SparkSession) -> None:
    report(spark.tvf.variant_explode(F.parse_json(F.lit('["a", {"b": 1}]'))))
    report(documents(spark).lateralJoin(spark.tvf.variant_explode_outer(F.col("v").outer())).drop("v"))


def malformed_variants(spark: SparkSession) -> None:
    empty = bytes([1, 0, 0])
    values = [
        (bytes([12, 1]), empty),
        (bytes([24, 1]), empty),
        (bytes([3, 9]), empty),
        (bytes([2, 1, 7, 0, 1, 0]), empty),
    ]
    df = spark.createDataFrame([(at, VariantVal(*parts)) for at, parts in enumerate(values)], "id int, v variant")
    report(df.select("id", F.is_valid_variant("v")))
    report_error(lambda: df.select(F.to_json("v")))


def calendar_intervals(spark: SparkSession) -> None:
    df = spark.range(3).select(F.make_interval(months=F.col("id"), secs=F.lit(1.5)).alias("i"))
    df.printSchema()
    df.repartition(2).select("i", F.col("i") * 3).orderBy(F.col("i").cast("string")).show(truncate=False)


def shapes(spark: SparkSession) -> None:
    df = spark.createDataFrame([(Geometry(POINT, 3857),), (None,)], StructType([StructField("g", GeometryType(3857))]))
    df.printSchema()
    report(df.select("g", F.st_srid("g"), F.st_setsrid("g", 0)))
