"""Joins by nearness, indexes, partitions by id, table arguments, and unions of differing structs."""

from pyspark.sql import Observation, Row
from pyspark.sql import functions as F

from conformance.report import people, report, report_error, stamped


def as_of_joins(spark):
    trades = spark.createDataFrame([(1, "a"), (5, "a"), (7, "b"), (10, "b"), (None, "a")], "at int, key string")
    quotes = spark.createDataFrame(
        [(1, "a", 10), (3, "a", 30), (6, "b", 60), (12, "b", 99)], "at int, key string, px int"
    )
    for options in [
        {},
        {"how": "left", "on": "key"},
        {"how": "left", "on": trades.key != quotes.key},
        {"how": "left", "direction": "forward", "allowExactMatches": False},
        {"direction": "nearest", "tolerance": F.lit(1)},
        {"tolerance": F.lit(2), "allowExactMatches": False},
    ]:
        report(trades._joinAsOf(quotes, leftAsOfColumn="at", rightAsOfColumn="at", **options))


def nearest_joins(spark):
    df, marks = people(spark), spark.createDataFrame([(18,), (30,), (41,)], "mark int not null")
    report(df.nearestByJoin(marks, F.abs(df.age - marks.mark), 2, "exact", "distance"))
    report(df.nearestByJoin(marks, df.age * marks.mark, 1, "approx", "similarity", joinType="leftouter"))


def indexes(spark):
    df = people(spark)
    report(df.zipWithIndex().filter(df.age > 20), ordered=True)
    report(df.orderBy(F.desc("id")).select("name").zipWithIndex("n"), ordered=True)
    report(df.filter("id > 9").zipWithIndex())
    sparse = spark.range(0, 70_000, 1, 7).filter("id < 5 OR id >= 30000").zipWithIndex()
    report(sparse.groupBy(F.col("id") - F.col("index")).agg(F.min("index"), F.max("index")))
    report(sparse.limit(7), ordered=True)


def partitions_by_id(spark):
    df = spark.createDataFrame([(0,), (1,), (5,), (-1,), (None,)], "k int")
    report(df.repartitionById(3, "k").select("k", F.spark_partition_id()))
    report_error(lambda: spark.range(3).repartitionById(3, "id"))


def table_arguments(spark):
    @F.udtf(returnType="ids: string, label: string")
    class Joined:
        def __init__(self):
            self.ids, self.label = [], None

        def eval(self, row, label):
            self.ids.append(str(row["id"]))
            self.label = label

        def terminate(self):
            yield ",".join(self.ids), self.label

    @F.udtf(returnType="described: string")
    class Described:
        def eval(self, row: Row):
            yield (repr(row),)

    df = people(spark).repartition(3)
    report(Described(df.asTable()))
    report(Joined(df.asTable().partitionBy("team").orderBy(F.desc("id")), F.lit("x")))
    report(Joined(label=F.lit("y"), row=df.asTable().withSinglePartition().orderBy("id")))
    spark.udtf.register("joined", Joined)
    spark.udtf.register("described", Described)
    df.createOrReplaceTempView("matched")
    report(spark.sql("SELECT * FROM described(TABLE (SELECT id + 1 AS n FROM matched))"))
    report(spark.sql("SELECT * FROM joined(TABLE (matched) PARTITION BY (age, id % 3) ORDER BY (id DESC), 'z')"))
    report(spark.sql("SELECT t.a FROM joined(TABLE (matched) WITH SINGLE PARTITION ORDER BY (id), 'z') t(a, b)"))
    spark.catalog.dropTempView("matched")
    for name in ["joined", "described"]:
        spark.sql(f"DROP TEMPORARY FUNCTION IF EXISTS {name}")


def unions_of_differing_structs(spark):
    left = spark.createDataFrame(
        [((1, (2,)), [(3, "x")]), (None, None)], "s struct<a:int,t:struct<b:int>>, l array<struct<p:int,q:string>>"
    )
    right = spark.createDataFrame(
        [([("y", 4), None], ((5, 6), 7))], "l array<struct<q:string,p:long>>, s struct<t:struct<c:int,b:int>,d:int>"
    )
    report(left.unionByName(right, allowMissingColumns=True))
    report(left.select("l").unionByName(right.select("l")))


def observed_rows_are_those_returned(spark):
    observation = Observation()
    rows = (
        stamped(spark)
        .observe(observation, F.max("token").alias("last"), F.sort_array(F.collect_list("id")).alias("ids"))
        .collect()
    )
    print(observation.get["last"] == max(row.token for row in rows), observation.get["ids"])


def settings_that_change_meaning(spark):
    df = spark.createDataFrame([(1, 2)], "a int, b int")
    spark.conf.set("spark.sql.caseSensitive", "true")
    try:
        both = df.withColumn("A", F.lit(3))
        report(both.drop("B").withColumnRenamed("A", "c").dropDuplicates(["c"]))
        report(both.join(df.toDF("A", "B"), "A", "left").unionByName(both, allowMissingColumns=True))
        report_error(lambda: df.select("B"))
    finally:
        spark.conf.unset("spark.sql.caseSensitive")
