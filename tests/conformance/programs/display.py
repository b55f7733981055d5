"""What `show` and `printSchema` print."""

from pyspark.sql import SparkSession

from conformance.report import people

EVERY_TYPE = """SELECT true b, 1Y y, 1.5F f, 1e10 d, 1.50 n, X'4869' x, DATE'2024-01-02' day, NULL nothing,
    TIMESTAMP'2024-01-02 03:04:05.6' t, INTERVAL 90 MINUTES i, array(1, NULL) a, map('k', array(1)) m,
    named_struct('a', 1, 'b', CAST(NULL AS STRING)) s"""


def table(spark: SparkSession) -> None:
    df = people(spark).orderBy("id")
    df.show()
    df.show(1)
    df.show(3, truncate=False)
    df.show(0)
    df.limit(0).show()
    df.select().show()


def truncation(spark: SparkSession) -> None:
    df = spark.createDataFrame([("a" * 21, "b" * 20, "x\ny\tz\x07")], ["a_rather_long_column_name", "b", "c\nd"])
    for truncate in [True, False, 3, 4]:
        df.show(truncate=truncate)


def vertical(spark: SparkSession) -> None:
    df = people(spark).orderBy("id")
    df.show(2, vertical=True)
    df.limit(1).show(vertical=True, truncate=False)
    df.limit(0).show(vertical=True)
    df.show(0, vertical=True)
    spark.range(11).toDF("a").show(vertical=True)


def wide_characters(spark: SparkSession) -> None:
    df = spark.createDataFrame([("日本語", "é"), ("한글ａ", "😀"), ("x", "漢" * 25)], ["名前", "b"])
    df.show()
    df.show(vertical=True)


def every_type(spark: SparkSession) -> None:
    df = spark.sql(EVERY_TYPE)
    df.show(truncate=False)
    df.printSchema()
    df.printSchema(1)
    print(df, df.dtypes)


def nested_schema(spark: SparkSession) -> None:
    df = spark.createDataFrame([], "a array<struct<b: map<struct<k: int>, array<int>>, c: int not null>>")
    df.printSchema()
    df.printSchema(2)
    df.select().printSchema()


def html(spark: SparkSession) -> None:
    spark.conf.set("spark.sql.repl.eagerEval.enabled", "true")
    spark.conf.set("spark.sql.repl.eagerEval.maxNumRows", "1")
    try:
        df = spark.createDataFrame([('<a href="x">&\'',), ("b",)], ["<c>"])
        print(df._repr_html_())
    finally:
        spark.conf.unset("spark.sql.repl.eagerEval.enabled")
        spark.conf.unset("spark.sql.repl.eagerEval.maxNumRows")
