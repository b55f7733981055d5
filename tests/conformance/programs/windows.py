"""The Window API, grouping sets and time windows."""

from pyspark.sql import Window
from pyspark.sql import functions as F

_ROWS = (
    "VALUES ('a', 1, 10), ('a', 2, NULL), ('a', 4, 30), ('b', 1, 5), ('b', 3, 7), (NULL, 9, 1) t(key, position, value)"
)


def frames(spark):
    df, ordered = spark.sql(f"SELECT * FROM {_ROWS}"), Window.partitionBy("key").orderBy("position")
    sums = df.select(
        "key",
        "position",
        F.sum("value").over(ordered.rowsBetween(-1, 1)),
        F.sum("value").over(ordered.rangeBetween(-1, Window.currentRow)),
        F.count("*").over(ordered.rangeBetween(1, Window.unboundedFollowing)),
        F.nth_value("value", 2, ignoreNulls=True).over(ordered),
        F.last("value", ignorenulls=True).over(ordered),
        F.lag("value", 1, 0).over(ordered),
        F.product("value").over(ordered),
    )
    print(*sums.columns, *map(tuple, sums.orderBy("key", "position").collect()), sep="\n")


def chained_windows(spark):
    df = spark.sql(f"SELECT * FROM {_ROWS}")
    by_key = Window.partitionBy(df.key)
    df = df.withColumn("rank", F.rank().over(by_key.orderBy(F.desc_nulls_first("value"))))
    df = df.withColumn("share", F.round(df.value / F.sum("value").over(by_key), 2)).where("rank <= 2")
    df.withColumn("value", F.max("value").over(by_key)).orderBy("key", "position").show()


def grouping_sets(spark):
    df = spark.sql(f"SELECT * FROM {_ROWS}").where("position < 3")
    totals = [F.sum("value"), F.grouping("key"), F.grouping_id()]
    df.rollup("key", df.position).agg(*totals).orderBy("grouping_id()", "key", "position").show()
    df.cube("key", "position").count().orderBy("key", "position", "count").show()
    df.groupingSets([["key"], []], "key", "position").agg(*totals).orderBy("key").show()


def bags(spark):
    many, few = spark.range(9).selectExpr("id % 3 x"), spark.range(2).selectExpr("id x")
    many.exceptAll(few).orderBy("x").show()
    many.intersectAll(many.exceptAll(few)).groupBy("x").count().orderBy("x").show()


def time_windows(spark):
    df = spark.sql("SELECT timestamp(id * id * 60) time, id % 2 key FROM range(5)")
    sliding = df.groupBy(F.window("time", "10 minutes", "5 minutes")).count()
    sliding.select("*", F.window_time("window")).orderBy("window").show(truncate=False)
    sessions = df.groupBy("key", F.session_window("time", "8 minutes")).agg(F.count("*").alias("rows"))
    sessions.orderBy("key", "session_window").show(truncate=False)
    df.withColumn("hour", F.window("time", "1 hour").start).drop("time").distinct().orderBy("key").show()
