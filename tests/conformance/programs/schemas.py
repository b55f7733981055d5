"""Metadata, and the calls that fit columns to a schema or a pattern."""

from pyspark.sql import functions as F
from pyspark.sql.types import IntegerType, StructField, StructType

from conformance.report import people, report, report_error


def metadata(spark):
    df = spark.createDataFrame([(1,)], StructType([StructField("a", IntegerType(), metadata={"unit": "m"})]))
    noted = df.withMetadata("a", {"n": 1})
    frames = [df, noted, df.select(df.a.alias("b"), (df.a + 1).alias("d"), df.a.alias("c", metadata={"x": [1]}))]
    frames += [df.withColumnRenamed("a", "b"), df.withColumn("b", df.a), df.toDF("z"), df.groupBy("a").count()]
    frames += [df.join(noted, "a"), df.union(noted), df.distinct()]
    for frame in frames:
        print([field.metadata for field in frame.schema.fields])


def conforming(spark):
    df = people(spark).withColumn("pair", F.struct("id", "name"))
    for ddl in ["AGE string, id bigint, extra int", "pair struct<name: string, id: double, more: int>"]:
        report(df.to(StructType.fromDDL(ddl)))
    for ddl in ["age int not null", "name int", "extra int not null"]:
        report_error(lambda ddl=ddl: df.to(StructType.fromDDL(ddl)))


def replacing(spark):
    df = people(spark).withColumn("x", F.col("id") / 2)
    report(df.replace(10, 11))
    report(df.na.replace({1: 2.9, 2: 1}, subset=["id", "x"]))
    report(df.replace(["Ann", "Bob"], ["A", None]))
    report(df.replace(0.5, None))
    report_error(lambda: df.replace(1, 2, "nope"))


def patterns(spark):
    df = people(spark)
    report(df.select(df.colRegex("`.*A.E`"), df.colRegex("id")))
    report(df.select(df.colRegex("`none`")))


def semantics(spark):
    one, other = spark.range(10), spark.range(10)
    twice = one.withColumn("a", one.id * 2)
    candidates = [other.withColumn("b", other.id * 2), other.withColumn("a", other.id + 2), spark.range(9), other]
    print([twice.sameSemantics(df) for df in candidates], twice.semanticHash() == candidates[0].semanticHash())
    print(one.sameSemantics(spark.range(9)), people(spark).sameSemantics(people(spark).limit(1)), one.inputFiles())


def positions(spark):
    for sql in [
        "SELECT 1,\n  nope FROM range(1)",
        "SELECT 'é', abs(1, 2)",
        "SELECT * FROM\nnope",
        "SELECT abs(nope(1))",
    ]:
        try:
            spark.sql(sql).collect()
        except Exception as error:
            print(str(error).partition("; line ")[2].partition("\n")[0].rstrip(";"))
