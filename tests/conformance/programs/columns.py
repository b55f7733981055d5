"""Choosing, naming and computing columns."""

import datetime
import decimal
import functools
import operator

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from conformance.report import people, report, report_error


def select(spark: SparkSession) -> None:
    df = people(spark)
    report(df.select("ID", df.name, df["age"] + 1, F.col("team").alias("t"), F.lit(1)))
    report(df.select("*", df["*"]).limit(0))
    report(df.selectExpr("id * 2 AS twice", "twice + 1", "*", "CAST(age AS STRING)").where("id = 1"))
    report(df.select())
    report(df.select("id", "id").select("id"))
    report(df.alias("p").select("p.id", "p.*").where(F.col("p.age") > 20))


def operators(spark: SparkSession) -> None:
    df = people(spark)
    age, name = df.age, df.name
    report(df.select(age != 34, age == 34, -age, ~(age > 20), age % 5, age / 2, 1 - age, age.eqNullSafe(F.lit(None))))
    report(df.select(age.between(20, 40), age.isin(19, 20), age.isNull(), (age > 1) & (age < 20) | age.isNull()))
    report(df.select(name.like("A%"), name.startswith("A"), name.contains("o"), name.substr(1, 2)))
    report(df.select(F.when(age > 20, "old").otherwise("young"), F.when(age > 20, 1), F.coalesce(age, F.lit(0))))
    report(df.select(age.cast("string"), (age + 1).cast("long"), name.try_cast("int"), age.alias("a").cast("long")))
    report(df.select(age.alias("a") + 1, F.expr("age AS b"), age.alias("x").alias("y")))


def literals(spark: SparkSession) -> None:
    values: list[object] = [None, True, 1, 2**40, 1.5, "a", b"ab", decimal.Decimal("1.50"), datetime.date(2024, 1, 2)]
    values += [datetime.datetime(2024, 1, 2, 3, 4, 5), datetime.timedelta(days=1, seconds=2), [1, 2]]
    report(spark.range(1).select(*map(F.lit, values)))


def nested(spark: SparkSession) -> None:
    schema = "s struct<a: int, b: string>, xs array<int>, m map<string, int>, `x.y` int"
    df = spark.createDataFrame([((1, "x"), [1, 2], {"k": 3}, 4), (None, None, None, None)], schema)
    report(df.select("s.a", df.s.b, df["s.b"], df.xs[0], df.m["k"], "m.k", "`x.y`", "s.*"))
    report(df.select(F.struct("s.a", F.lit(1), F.col("xs").alias("ys")).alias("t")))


def with_columns(spark: SparkSession) -> None:
    df = people(spark)
    report(df.withColumn("AGE", df.age + 1).withColumn("next", F.col("age") + 1))
    report(df.withColumns({"id": df.id * 2, "a": F.col("id"), "b": F.col("a") + 1}))
    report_error(lambda: df.withColumns({"a": F.lit(1), "A": F.lit(2)}))
    report_error(lambda: df.withColumn("total", F.sum("age")))


def renaming(spark: SparkSession) -> None:
    df = people(spark).limit(0)
    report(df.withColumnRenamed("AGE", "years").withColumnRenamed("missing", "x"))
    report(df.withColumnsRenamed({"id": "a", "a": "b", "name": "age"}))
    report(df.toDF("a", "b", "c", "a"))
    report_error(lambda: df.toDF("a"))


def dropping(spark: SparkSession) -> None:
    df = people(spark).limit(0)
    report(df.drop("AGE", "missing"))
    report(df.drop(df.name, F.col("team"), F.col("missing")))
    report(df.drop("id", "name", "age", "team"))


def dropped_columns_still_filter_and_sort(spark: SparkSession) -> None:
    df = people(spark)
    report(df.select("name").filter(df.age > 20))
    report(
        df.select((df.id + 1).alias("next")).select(F.col("next") * 2).filter("next > 2").orderBy(F.desc("id")), True
    )
    report(df.withColumn("a", df.id * 2).withColumn("b", df.id * 3).drop("a").where("a > 4"))
    report(df.withColumn("id", -df.id).filter(df.id > 2))
    report(df.orderBy("id").limit(3).select((df.id * 2).alias("x")).limit(2).filter("age > 20"))
    report_error(lambda: df.select("name").select("age"))
    report_error(lambda: df.select("name").alias("t").filter("age > 1"))


def mistakes(spark: SparkSession) -> None:
    df = people(spark)
    report_error(lambda: df.select("nope"))
    report_error(lambda: df.select("`id"))
    report_error(lambda: df.select(spark.range(1).id))
    report_error(lambda: df.select("name").select(df.age))
    report_error(lambda: df.filter("age +"))
    report_error(lambda: df.filter(df.age))
    report_error(lambda: df.select(df.age.cast("integr")))
    report_error(lambda: df.limit(-1))


def missing_values(spark: SparkSession) -> None:
    rows = [(1, 1.5, "a", True), (None, float("nan"), None, None), (None, None, "c", False)]
    df = spark.createDataFrame(rows, "i int, d double, s string, b boolean")
    for filled in [df.na.fill(7), df.na.fill(2.5), df.na.fill("?"), df.na.fill(True), df.na.fill(0, ["d", "s"])]:
        report(filled)
    report(df.na.fill({"i": -1, "s": "none"}))
    for kept in [df.na.drop(), df.na.drop("all"), df.na.drop(thresh=2), df.na.drop(subset=["s"])]:
        report(kept)
    report_error(lambda: df.na.drop(subset=["nope"]))


def long_chains(spark: SparkSession) -> None:
    df = spark.range(3)
    wide = functools.reduce(lambda df, n: df.withColumn(f"c{n}", F.col("id") + n), range(60), df)
    report(wide.select("c0", "c59"))
    deep = functools.reduce(lambda df, _: df.withColumn("id", F.col("id") + 1), range(60), df)
    report(deep)
    report(deep.filter(df.id > 0).filter("id < 62"))
    report(df.filter(functools.reduce(operator.or_, [df.id == n for n in range(2, 25)])))
    report(functools.reduce(lambda left, right: left.union(right), [df] * 20).groupBy("id").count())
