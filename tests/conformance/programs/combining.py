"""Joins, groups, order and set operations."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from conformance.report import people, report, report_error, teams


def join_types(spark: SparkSession) -> None:
    left, right = people(spark).select("id", "team"), teams(spark)
    for how in ["inner", "left", "right", "full", "semi", "anti"]:
        report(left.join(right, "team", how))
        report(left.join(right, left.team == right.team, how))
    report(left.crossJoin(right).select("id", "name"))
    report(left.join(F.broadcast(right), ["team"]).hint("merge"))


def columns_of_either_side(spark: SparkSession) -> None:
    left, right = people(spark), teams(spark)
    joined = left.join(right, left.team == right.team)
    report(joined.select(left.name, right.name, right["*"]))
    report(joined.drop(right.team).drop("name"))
    report(left.join(right, "team", "left").select("id", left.team, right.team))
    report(left.join(right, "team", "full").withColumn("one", F.lit(1)).filter(right.team.isNull()).select("id"))
    report(left.join(right, "team").drop(right.name))
    report_error(lambda: joined.select("name"))
    report_error(lambda: left.join(right, "id"))


def self_joins(spark: SparkSession) -> None:
    df = people(spark).select("id", "age")
    a, b = df.alias("a"), df.alias("b")
    report(a.join(b, (F.col("a.age") == F.col("b.age")) & (a.id < b.id)).select("a.id", b.id))
    older = df.filter("age > 20")
    report(df.join(older, df.id == older.id + 1))
    report_error(lambda: df.join(older, df.id == older.id + 1).select(df.id))
    oldest = df.groupBy("age").agg(F.max("id").alias("last"))
    report(df.join(oldest, df.age == oldest.age).select(df.id, oldest["last"]))
    report_error(lambda: df.join(oldest, "age").select(df.age))
    report(df.join(df, "id"))
    report_error(lambda: df.join(df, df.id == df.id))


def grouping(spark: SparkSession) -> None:
    df = people(spark)
    report(df.groupBy("team").count())
    report(df.groupBy(df.age > 20).agg(F.sum("id"), F.avg("age").alias("mean"), F.countDistinct("team")))
    report(df.groupBy((df.id % 2).alias("odd")).agg({"age": "max", "*": "count"}))
    report(df.groupBy("team").sum("age", "id"))
    report_error(lambda: df.groupBy(F.lit(5)).min("id"))
    report(df.groupBy(F.lit(1), F.lit("all")).min("id"))
    report(df.groupBy("team").max())
    report(df.agg(F.count("*"), F.max("name")))
    report(df.select(F.min("age") + 1))
    report(df.groupBy("team").agg(F.max("age").alias("top")).filter(F.count("id") > 1))
    report(df.groupBy("team").count().filter(df.team > 10))
    report(df.groupBy("team").count().orderBy(F.sum("id"), "team"), True)
    report_error(lambda: df.groupBy("team").agg(df.age))


def ordering(spark: SparkSession) -> None:
    df = people(spark).select("id", "age")
    report(df.orderBy("age", F.desc("id")), True)
    report(df.orderBy(df.age.desc_nulls_first(), df.id), True)
    report(df.sort(df.age.asc_nulls_last(), "id").offset(1).limit(2), True)
    report(df.orderBy(["age", "id"], ascending=[False, True]).select(df.id + 1), True)
    report(df.orderBy(2, -1), True)
    report(df.coalesce(1).sortWithinPartitions(F.desc("id")), True)
    print(df.count(), df.orderBy("id").first(), df.orderBy("id").take(2), df.limit(0).head(), df.isEmpty())


def duplicates(spark: SparkSession) -> None:
    df = people(spark)
    report(df.select("age").distinct())
    report(df.select("age", (df.age + 1).alias("next")).dropDuplicates(["AGE"]))
    report(df.select("team").distinct().filter(df.team > 10))
    print(df.dropDuplicates(["team"]).count(), df.dropDuplicates().count())


def set_operations(spark: SparkSession) -> None:
    df, other = people(spark), teams(spark)
    pairs = df.select("team", "name")
    report(pairs.union(other).filter("team = 10"))
    report_error(lambda: pairs.union(other).filter(df.team == 10))
    report(df.select("name", "team").unionByName(other))
    report(df.select("id", "name").unionByName(other, allowMissingColumns=True))
    report(df.select("team").intersect(other.select("team")))
    report(df.select("team").subtract(other.select("team")))
    report_error(lambda: df.union(other))
    report_error(lambda: df.select("id", "name").unionByName(other))


def partitioning(spark: SparkSession) -> None:
    df = spark.range(0, 100, 1, 4)
    for moved in [df.repartition(3), df.repartition(5, "id"), df.repartition(df.id % 2), df.coalesce(2)]:
        report(moved.agg(F.sum("id")))
    for moved in [df, df.repartition(3), df.coalesce(2), df.hint("repartition", 2)]:
        print(moved.select(F.spark_partition_id()).distinct().count())


def subqueries(spark: SparkSession) -> None:
    df, other = people(spark), teams(spark)
    report(df.filter(df.age == df.select(F.max("age")).scalar()).select("id"))
    matches = other.alias("t").filter(F.col("t.team") == F.col("p.team").outer())
    report(df.alias("p").filter(matches.exists()).select("id"))
    report(df.filter(df.team.isin(other.select("team"))).select("id"))
