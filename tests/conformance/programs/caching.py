"""Cached DataFrames and views. A function that never repeats itself shows whether rows were computed again."""

import uuid

from pyspark import StorageLevel
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from conformance.report import people, report, report_error, stamped, teams, tokens


def computed_once(spark: SparkSession) -> None:
    df = stamped(spark)
    print(df.is_cached, df.storageLevel, tokens(df) == tokens(df))
    df.cache()
    first = tokens(df)
    print(df.is_cached, df.storageLevel, len(first), first == tokens(df.where("id >= 0").select("token")))
    print(df.alias("a").join(df.alias("b"), "token").count(), df.union(df).distinct().count())
    df.unpersist()
    print(df.is_cached, df.storageLevel, first & tokens(df))
    print(df.persist(StorageLevel.DISK_ONLY).storageLevel, df.cache().storageLevel, tokens(df) == tokens(df))
    df.unpersist()


def built_on_a_cached_frame(spark: SparkSession) -> None:
    old = stamped(spark).cache()
    new = old.where("id < 3").cache()
    first = tokens(new)
    print(first < tokens(old))
    old.unpersist()
    print(first == tokens(new), first & tokens(old))
    new.unpersist()


def names_and_order(spark: SparkSession) -> None:
    df, colours = people(spark), teams(spark)
    ordered = df.repartition(3).orderBy(F.desc("id")).select("name", "name", df.id).cache()
    report(ordered, ordered=True)
    report(ordered.select(df.id).limit(2), ordered=True)
    report(ordered.where(df.age > 20))
    joined = df.join(colours, "team").cache()
    report(joined.select(df.name, colours.name, "team"))
    report(df.where("id > 9").cache().agg(F.count("*")))
    print(df.select().cache().count())
    spark.catalog.clearCache()
    print(ordered.is_cached)


def views(spark: SparkSession) -> None:
    df = stamped(spark)
    df.createOrReplaceTempView("stamps")
    print(spark.catalog.isCached("stamps"))
    spark.catalog.cacheTable("stamps")
    first = tokens(spark.table("stamps"))
    print(spark.catalog.isCached("stamps"), df.is_cached, first == tokens(spark.sql("FROM stamps SELECT token")))
    spark.catalog.uncacheTable("stamps")
    print(spark.catalog.isCached("stamps"), first & tokens(spark.table("stamps")))
    df.cache()
    print(spark.catalog.isCached("stamps"), spark.catalog.dropTempView("stamps"), df.is_cached)
    report_error(lambda: spark.catalog.isCached("stamps"))


def statements(spark: SparkSession) -> None:
    spark.udf.register("token", lambda _: str(uuid.uuid4()))
    spark.sql("CREATE OR REPLACE TEMP VIEW numbers AS SELECT * FROM range(3)")
    report(spark.sql("CACHE TABLE made AS SELECT token(id) AS token FROM numbers"))
    first = tokens(spark.table("made"))
    print(len(first), first == tokens(spark.sql("SELECT * FROM made")))
    spark.sql("CREATE OR REPLACE TEMP VIEW numbers AS SELECT * FROM range(5)")
    print(len(tokens(spark.sql("SELECT * FROM made"))))
    for statement in ("UNCACHE TABLE made", "CACHE LAZY TABLE made", "CLEAR CACHE", "UNCACHE TABLE IF EXISTS nothing"):
        spark.sql(statement)
        print(spark.catalog.isCached("made"))
    report_error(lambda: spark.sql("CACHE TABLE nothing"))
    spark.sql("DROP VIEW made")


def checkpoints(spark: SparkSession) -> None:
    for eager in (True, False):
        df = stamped(spark).localCheckpoint(eager)
        print(df.schema.simpleString(), len(tokens(df)), tokens(df) == tokens(df.where("id >= 0")))
