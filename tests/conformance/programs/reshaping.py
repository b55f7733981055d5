"""Generators, pivots and lateral joins."""

from pyspark.sql import functions as F

from conformance.report import people, report, report_error, teams


def generators(spark):
    df = spark.createDataFrame([(1, [1, 2], {"a": 1}), (2, [], None)], "id int, list array<int>, map map<string,int>")
    report(df.select("id", F.explode("list")))
    report(df.select(F.posexplode_outer("map").alias("p", "k", "v"), df.id))
    report(df.withColumn("list", F.explode_outer("list")).drop("map"))
    report(df.withColumns({"x": F.explode(df.list), "y": F.lit(1)}).where(df.id == 1).select("x", "y"))
    report(df.selectExpr("stack(2, 'id', id, 'size', size(list)) AS (k, v)"))
    report(df.groupBy().agg(F.explode(F.array(F.min("id"), F.max("id")))))
    report(spark.tvf.inline(F.array(F.struct(F.lit(1).alias("a")))))
    report_error(lambda: df.withColumn("x", F.explode("map")))


def lateral_joins(spark):
    left, right = people(spark).select("id", "team").alias("p"), teams(spark).alias("t")
    matching = right.where(F.col("t.team") <= F.col("p.team").outer())
    report(left.lateralJoin(matching.select("name")))
    report(left.lateralJoin(matching.select(F.count("*").alias("n")), F.col("n") > 0, "left"))
    report(left.lateralJoin(spark.tvf.explode(F.array(F.col("id").outer(), F.lit(0)))))
    report(left.select("id", matching.select(F.max("name")).scalar().alias("name")))


def pivots(spark):
    df = people(spark)
    report(df.groupBy("age").pivot("team").count())
    report(df.groupBy(df.id % 2).pivot("team", [20, 10, 5]).agg(F.sum("age"), F.max("id").alias("top")))
    report(df.groupBy("team").pivot("age").agg(F.first("name")))
    report(df.groupBy().pivot("name").sum("id", "age"))
    report(df.where("id > 9").groupBy("team").pivot("name").count())
    report(df.groupBy("age").pivot("team").count().groupBy().pivot("10").count())
    report(df.crosstab("age", "team"))
    report_error(lambda: spark.range(10001).groupBy().pivot("id").count())


def unpivots(spark):
    df = spark.createDataFrame([(1, 11, 1.5, "b"), (2, None, 2.5, "a")], "id int, n int, x double, s string")
    report(df.unpivot("id", ["n", "x"], "name", "value"), ordered=True)
    report(df.melt(["id", "s"], None, "name", "value"))
    report(df.unpivot([df.id * 2], [(df.n + 1).alias("next"), df.x * 2], "name", "value"))
    report_error(lambda: df.unpivot("id", ["n", "s"], "name", "value"))
    report_error(lambda: df.unpivot("id", [], "name", "value"))
    report(df.drop("s").transpose(), ordered=True)
    report(df.transpose("s"), ordered=True)
    report(df.select("n", "id").transpose(), ordered=True)
    report(df.select("id").transpose())
    report_error(lambda: df.transpose())
    report_error(lambda: spark.range(501).transpose())
