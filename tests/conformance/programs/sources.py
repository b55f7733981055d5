"""Where rows come from: the client, files, views and SQL."""

import datetime
import decimal
import tempfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import Row, SparkSession
from pyspark.sql import functions as F

from conformance.report import people, report, report_error


def python_values(spark: SparkSession) -> None:
    report(spark.createDataFrame([(1, "a"), (2, None)]))
    report(spark.createDataFrame([(1, 2)], ["a", "a"]))
    report(spark.createDataFrame([Row(a=1, b=Row(c=[1.5], d={"k": b"v"}))]))
    report(spark.createDataFrame([{"b": True, "a": decimal.Decimal("1.5")}]))
    report(
        spark.createDataFrame([(datetime.date(2024, 1, 2), datetime.datetime(2024, 1, 2, 3), datetime.timedelta(1))])
    )
    report(spark.createDataFrame([1, 2], "int"))
    report(spark.createDataFrame([], "a int not null, b array<string>"))


def pandas_numpy_and_arrow(spark: SparkSession) -> None:
    frame = pd.DataFrame({"i": [1, 2], "f": [0.5, None], "s": ["a", None], "t": pd.to_datetime(["2024-01-02", None])})
    report(spark.createDataFrame(frame))
    report(spark.createDataFrame(frame[["i", "s"]], "x int, y string"))
    report(spark.createDataFrame(np.array([[1, 2], [3, 4]], dtype="int16")))
    report(spark.createDataFrame(pa.table({"a": [[1], None], "b": pa.array([1, 2], pa.int8())})))


def to_pandas(spark: SparkSession) -> None:
    df = people(spark).selectExpr(
        "*", "id / 2 half", "DATE'2024-01-02' day", "TIMESTAMP'2024-01-02 03:04:05' t", "1.5 n"
    )
    frame: pd.DataFrame = df.orderBy("id").toPandas()
    empty: pd.DataFrame = df.limit(0).toPandas()
    print(frame.dtypes.to_dict(), frame.to_dict("list"))
    print(empty.shape, df.toArrow().schema.types)


def large_local_data(spark: SparkSession) -> None:
    frame = pd.DataFrame({"n": np.arange(150_000), "x": np.arange(150_000) / 2})
    report(spark.createDataFrame(frame).agg(F.count("*"), F.sum("n"), F.max("x")))
    report(spark.createDataFrame(pa.Table.from_pandas(frame)).orderBy(F.desc("n")).limit(1))


def ranges(spark: SparkSession) -> None:
    for df in [spark.range(3), spark.range(5, 0, -2), spark.range(1, 1), spark.range(0, 3, 1, 8)]:
        report(df, True)


def parquet_files(spark: SparkSession) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for n in range(2):
            pq.write_table(pa.table({"Id": [n, n + 10], "a.b": ["x", None]}), f"{folder}/{n}.parquet")
        report(spark.read.parquet(folder))
        report(spark.read.parquet(f"{folder}/0.parquet", f"{folder}/1.parquet").select("id").filter("ID > 1"))
        report(spark.read.load(f"{folder}/0.parquet"))
        report(spark.read.format("parquet").option("path", folder).schema("id long").load())
        report(spark.sql(f"SELECT max(f.id) FROM parquet.`{folder}` f"))
        spark.sql(f"CREATE OR REPLACE TEMP VIEW files USING parquet OPTIONS (path '{folder}')")
        pq.write_table(pa.table({"Id": [5], "a.b": ["late"]}), f"{folder}/2.parquet")
        print(spark.table("files").count(), spark.read.parquet(folder).count())
        report_error(lambda: spark.read.parquet(f"{folder}/missing"))


def dataframe_views(spark: SparkSession) -> None:
    people(spark).createOrReplaceTempView("Folk")
    report(spark.sql("SELECT folk.id, b.id FROM FOLK JOIN folk b ON folk.id = b.id + 3"))
    spark.table("folk").filter("id > 2").select("id").createOrReplaceTempView("folk")
    report(spark.read.table("`folk`").select("folk.id"))
    report_error(lambda: spark.range(1).createTempView("folk"))
    print(spark.catalog.tableExists("folk"), spark.catalog.dropTempView("folk"), spark.catalog.dropTempView("folk"))
    print(spark.catalog.tableExists("folk"), spark.catalog.currentDatabase(), spark.catalog.currentCatalog())
    report_error(lambda: spark.table("folk"))


def sql_views(spark: SparkSession) -> None:
    report(spark.sql("CREATE OR REPLACE TEMPORARY VIEW base (n) AS SELECT 1"))
    spark.sql("CREATE OR REPLACE TEMP VIEW derived AS SELECT * FROM base")
    spark.table("base").createOrReplaceTempView("bound")
    spark.sql("CREATE OR REPLACE TEMP VIEW base AS SELECT 0 extra, 2 n")
    report(spark.sql("WITH base AS (SELECT 3 n) SELECT * FROM base, derived, bound"))
    report_error(lambda: spark.sql("CREATE TEMP VIEW base AS SELECT 1"))
    report_error(lambda: spark.sql("CREATE OR REPLACE TEMP VIEW base AS SELECT * FROM derived"))
    report_error(lambda: spark.sql("CREATE OR REPLACE TEMP VIEW twice AS SELECT 1 a, 2 a"))
    report_error(lambda: spark.sql("CREATE TEMP VIEW db.v AS SELECT 1"))
    spark.sql("DROP VIEW base")
    report_error(lambda: spark.table("derived"))


def parameters(spark: SparkSession) -> None:
    report(spark.sql("SELECT :a + 1 x, :b y FROM range(5) LIMIT :a", {"a": 2, "b": "it's"}))
    report(spark.sql("SELECT id, ? y FROM range(5) WHERE id > ?", ["a", 3]))
    report(spark.sql("SELECT max(id) FROM {df} WHERE age > {age}", df=people(spark), age=20))


def settings(spark: SparkSession) -> None:
    report(spark.sql("SET my.own.key = a b=c"))
    report(spark.sql("SET my.own.key"))
    print(spark.conf.get("my.own.key"))
    spark.sql("RESET my.own.key")
    print(spark.conf.get("my.own.key", "unset"))
    spark.conf.set("spark.sql.ansi.enabled", "false")
    spark.sql("SET TIME ZONE 'Asia/Tokyo'")
    try:
        report(spark.sql("SELECT 1 / 0 a, CAST('x' AS INT) b, TIMESTAMP'2024-01-01 09:00:00' t"))
    finally:
        spark.conf.unset("spark.sql.ansi.enabled")
        spark.conf.set("spark.sql.session.timeZone", "UTC")
