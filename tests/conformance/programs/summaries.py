"""Samples, statistics and observations."""

from pyspark.sql import Observation
from pyspark.sql import functions as F

from conformance.report import people, report, report_error


def samples(spark):
    df = spark.range(40, numPartitions=3)
    report(df.sample(0.3, 5))
    report(df.sample(0.3, 5).where("id > 10"))
    report(df.sample(True, 1.5, 7).where("id % 4 = 0"))
    report(df.sampleBy(df.id % 3, {0: 0.2, 1: 0.9}, 3).where("id > 10"))
    for part in df.select((-df.id).alias("n")).randomSplit([1.0, 2.0], 11):
        report(part)
    print(df.sample(1.0).count(), df.sample(0.0).count())


def tails(spark):
    df = spark.range(100, numPartitions=20)
    print(df.tail(2), df.tail(0), len(df.tail(37)), len(df.tail(500)), df.orderBy(F.desc("id")).tail(1))
    print(df.select(F.spark_partition_id().alias("p")).tail(1))


def ranges(spark):
    df = spark.range(10, numPartitions=2)
    report(df.repartitionByRange(3, "id").withColumn("p", F.spark_partition_id()))
    report(df.repartitionByRange(2, F.desc("id")).withColumn("p", F.spark_partition_id()))
    report(df.where("id < 0").repartitionByRange(2, "id"))


def descriptions(spark):
    df = people(spark).withColumn("flag", F.lit(True))
    report(df.describe(), ordered=True)
    report(df.describe("AGE"), ordered=True)
    report(df.summary(), ordered=True)
    report(df.summary("count_distinct", "10%", "Max"), ordered=True)
    report(df.select("flag").describe())
    report(df.where("id < 0").describe("age"), ordered=True)


def statistics(spark):
    df = people(spark)
    print(round(df.corr("id", "age"), 9), round(df.cov("id", "age"), 9))
    print(df.where("id < 0").corr("id", "age"), df.where("id = 1").cov("id", "age"))
    print(df.approxQuantile("age", [0.0, 0.5, 1.0], 0.0), df.approxQuantile(["id", "team"], [0.25], 0.01))
    print(df.where("id < 0").approxQuantile("age", [0.5], 0.1))
    items = df.freqItems(["age", "name"])
    print(items.dtypes, [sorted(values, key=str) for values in items.first()])


def observations(spark):
    seen = Observation("seen")
    metrics = [F.count(F.lit(1)).alias("n"), F.max("name"), F.avg("age").alias("age"), F.min(F.lit(None))]
    print(people(spark).observe(seen, *metrics).where("id > 1").count(), seen.get)
    report_error(lambda: people(spark).observe("plain", F.col("id")))


def quantiles_of_many_rows(spark):
    df = spark.range(0, 60_000, 1, 1).selectExpr("xxhash64(id) % 10000 AS x")
    print(df.approxQuantile("x", [0.1, 0.5, 0.9], 0.03), df.approxQuantile("x", [0.3], 0))
    report(df.summary("25%", "75%"))
