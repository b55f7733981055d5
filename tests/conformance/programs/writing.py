"""The names and bytes of the files that DataFrameWriter makes."""

import json
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
from pyspark.sql import Observation, SparkSession
from pyspark.sql import functions as F

from conformance.answers import configured
from conformance.report import report_error
from conformance.written import report_writes

SCALARS = r"""SELECT /*+ COALESCE(1) */ * FROM VALUES
  (true, 1Y, -2S, 3, -4L, 1.5F, 0.001D, 1.50, CAST(1E-8 AS DECIMAL(18, 10)),
   CAST(-1E19 AS DECIMAL(38, 2)), 'é"\\', X'0141',
   DATE'2020-01-02', TIMESTAMP'2020-01-02 03:04:05.123456', TIMESTAMP_NTZ'1969-12-31 23:59:59.9',
   INTERVAL '-1-2' YEAR TO MONTH, INTERVAL '1 2' DAY TO HOUR),
  (false, -128Y, 0S, -2147483648, 9223372036854775807L, FLOAT('NaN'), 1E7D, -0.05, 0, 0.01, '', X'',
   DATE'0001-01-01', TIMESTAMP'1500-01-01 00:00:00', TIMESTAMP_NTZ'9999-12-31 00:00:00',
   INTERVAL '0-0' YEAR TO MONTH, NULL),
  (NULL, NULL, NULL, NULL, NULL, -0.0F, DOUBLE('-Infinity'), NULL, 0.000001,
   NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
  t(b, y, s, i, l, f, d, n, tiny, wide, text, bytes, day, t, ntz, ym, dt)"""
NESTED = """SELECT array(1, NULL) a, array(array(DATE'2020-01-02')) aa, map(1.5, 'a', 2, NULL) m,
  named_struct('x', 1, 'y', named_struct('z', string(NULL), 'i', INTERVAL 1 YEAR)) s, NULL n"""
AWKWARD = r"""SELECT /*+ COALESCE(1) */ * FROM VALUES (' a ', ''), (NULL, NULL), ('#x', 'q"q'),
  ('é€😀', 'a\nb'), ('\\', 'a,\\'),
  ('  ', '"'), ('a|b', 'c\rd'), ('x\ty', '#') t(` h,1`, `q"`)"""


def every_type(spark: SparkSession) -> None:
    for kind in ["csv", "json"]:
        report_writes(spark.sql(SCALARS).write.format(kind).option("header", True))
        patterns = {"dateFormat": "d MMM, yy", "timestampFormat": "yyyy/MM/dd HH:mm XXX", "timestampNTZFormat": "H"}
        times = spark.sql(SCALARS).select("day", "t", "ntz").where("b")
        report_writes(times.write.format(kind).options(timeZone="Asia/Kolkata", **patterns))
        report_writes(spark.sql("SELECT DATE'+12345-01-02' a, DATE'-0001-01-02' b").write.format(kind))
    report_writes(spark.sql(NESTED).selectExpr("*", "parse_json('[1.0, {}]') v").write.format("json"))


def csv_options(spark: SparkSession) -> None:
    choices: list[dict[str, str]] = [
        {},
        {"quoteAll": "true", "nullValue": "N"},
        {"encoding": "UTF-16"},
        {"encoding": "iso-8859-1", "compression": "GZIP"},
        {"encoding": "klingon"},
        {"lineSep": "\r\n"},
        {"lineSep": "|"},
        {"lineSep": "abc"},
        {"extension": "tsv", "sep": "\t"},
        {"delimiter": "||", "comment": "x"},
        {"nullValue": "N,A", "emptyValue": "E"},
        {"quote": "'", "escape": "'"},
        {"escape": '"'},
        {"escape": ""},
        {"quote": ""},
        {"escapeQuotes": "false"},
        {"ignoreLeadingWhiteSpace": "false", "ignoreTrailingWhiteSpace": "false"},
    ]
    for options in choices:
        report_writes(spark.sql(AWKWARD).write.format("csv").options(header=True, **options))
    report_writes(spark.sql("SELECT 1.5 a, -1 b, DATE'2020-01-02' c").write.format("csv").option("sep", "-"))
    report_writes(spark.sql("SELECT 1.5 a, 2 A").write.format("csv").options(quoteAll=True, header=True))
    report_writes(spark.sql("VALUES ('a'), (NULL), (''), (' ')").coalesce(1).write.format("csv"))


def json_and_text_options(spark: SparkSession) -> None:
    choices: list[dict[str, str]] = [
        {},
        {"encoding": "UTF-16LE", "lineSep": "|"},
        {"pretty": "true", "compression": "bzip2"},
        {"ignoreNullFields": "false", "compression": "deflate"},
        {"writeNonAsciiCharacterAsCodePoint": "true"},
        {"lineSep": ""},
        {"compression": "zip"},
    ]
    for options in choices:
        report_writes(spark.sql(AWKWARD).write.format("json").options(**options))
    with configured(spark, {"spark.sql.jsonGenerator.ignoreNullFields": "false"}):
        report_writes(spark.sql("SELECT 1 a, string(NULL) b").write.format("json"))
    report_writes(spark.sql(AWKWARD).select(" h,1").write.format("text"))
    report_writes(spark.sql(AWKWARD).select(" h,1").write.format("text").options(lineSep="<>", compression="gzip"))


def parquet_files(spark: SparkSession) -> None:
    for codec in ["none", "snappy", "GZIP", "zstd", "lz4", "lz4_raw", "bzip2"]:
        report_writes(spark.range(0, 1, 1, 1).write.option("compression", codec))
    with configured(spark, {"spark.sql.parquet.compression.codec": "zstd"}):
        report_writes(spark.range(0, 1, 1, 1).write)
    noted = spark.range(0, 1, 1, 1).withMetadata("id", {"comment": "kept"})
    for df, unit in [
        (spark.sql(SCALARS), "MICROS"),
        (spark.sql(SCALARS).select("t", "ntz"), "MILLIS"),
        (noted, "MICROS"),
    ]:
        setting = {"spark.sql.parquet.outputTimestampType": f"TIMESTAMP_{unit}"}
        with tempfile.TemporaryDirectory() as folder, configured(spark, setting):
            df.write.mode("append").parquet(folder)
            file = pq.ParquetFile(next(Path(folder).glob("*.parquet")))
            print(str(file.schema).partition("\n")[2], file.read().to_pydict(), sep="")
            print(sorted(file.metadata.metadata), file.metadata.metadata[b"org.apache.spark.version"])
            print(
                json.dumps(
                    json.loads(file.metadata.metadata[b"org.apache.spark.sql.parquet.row.metadata"]), sort_keys=True
                )
            )


def partitions(spark: SparkSession) -> None:
    odd = r"""SELECT /*+ COALESCE(1) */ 1 a, * FROM VALUES
      ('a b/c:=%é+'), (''), (NULL), ('..'), ('\n\\^[]{}#?*"\'<>|~') t(`K y`)"""
    report_writes(spark.sql(odd).write.partitionBy("k y").format("csv"))
    typed = spark.sql(SCALARS).drop("bytes").withColumn("row", F.lit("r"))
    report_writes(typed.write.partitionBy(typed.columns[:-1]).format("text"))
    rows = spark.range(0, 10, 1, 2).selectExpr("id % 2 k", "id")
    report_writes(rows.write.format("json").option("maxRecordsPerFile", 2))
    report_writes(
        rows.sortWithinPartitions("k", F.desc("id"))
        .write.partitionBy("k")
        .format("csv")
        .options(maxRecordsPerFile=2, header=True)
    )


def empty_results(spark: SparkSession) -> None:
    rows = spark.range(0, 9, 1, 3).selectExpr("string(id) a")
    for kind in ["csv", "json", "text", "parquet"]:
        report_writes(rows.where("id > 20").write.format(kind).option("header", True))
    report_writes(rows.where("id > 7").write.format("csv").option("header", True))
    report_writes(rows.where("id > 20").selectExpr("a", "a b").write.partitionBy("b"))


def save_modes(spark: SparkSession) -> None:
    first, second = (spark.sql(f"SELECT * FROM VALUES ({n}, 'p{n}'), ({n}, 'p') t(a, k)").coalesce(1) for n in (1, 2))
    for mode in ["append", "overwrite", "ignore", "error"]:
        report_writes(first.write.format("csv").mode(mode), second.write.format("csv").mode(mode))
    for rows in [second, second.where("a = 0")]:
        for how in ["static", "DYNAMIC"]:
            again = rows.write.format("csv").partitionBy("k").mode("overwrite").option("partitionOverwriteMode", how)
            report_writes(first.write.format("csv").partitionBy("k"), again)
    with configured(spark, {"spark.sql.sources.partitionOverwriteMode": "dynamic"}):
        report_writes(*(rows.write.format("csv").partitionBy("k").mode("overwrite") for rows in [first, second]))
        report_writes(first.write.format("csv").partitionBy("k"), second.write.format("csv").mode("overwrite"))
    unmarked = first.write.format("csv").option("mapreduce.fileoutputcommitter.marksuccessfuljobs", False)
    report_writes(second.write.format("csv"), unmarked.mode("overwrite"))


def mistakes(spark: SparkSession) -> None:
    for kind, columns in [
        ("csv", "NULL"),
        ("csv", "array(1)"),
        ("text", "1"),
        ("json", "make_interval(1, 1)"),
        ("csv", "parse_json('1')"),
        ("text", "'a' a, 'b' b"),
        ("json", "1 a, 2 A"),
        ("parquet", "struct()"),
        ("binaryFile", "1"),
        ("noop", "1"),
    ]:
        report_writes(spark.sql(f"SELECT {columns}").write.format(kind))
    df = spark.sql("SELECT 1 a, array(1) b, NULL c")
    for names in [["z"], ["a", "A"], ["b"], ["c"]]:
        report_writes(df.write.partitionBy(names))
    report_writes(df.select("a").write.partitionBy("a"), df.select().write, df.write.option("path", "/other"))
    report_writes(df.write.bucketBy(2, "a"), df.write.sortBy("a"), df.write.option("maxRecordsPerFile", "x"))
    report_error(lambda: df.write.save())
    report_error(lambda: df.write.save(""))


def observed_and_discarded(spark: SparkSession) -> None:
    observation = Observation()
    report_writes(spark.range(0, 3, 1, 1).observe(observation, F.sum("id").alias("total")).write.format("csv"))
    print(observation.get)
    spark.range(3).write.format("noop").mode("overwrite").save()
    report_error(lambda: spark.range(3).selectExpr("1 / id").write.format("noop").mode("append").save())


def caches_follow_a_write(spark: SparkSession) -> None:
    with tempfile.TemporaryDirectory() as folder:
        spark.range(3).write.mode("append").parquet(folder)
        cached = spark.read.parquet(folder).where("id >= 0").cache()
        derived = cached.selectExpr("id + 1 n").cache()
        frozen = spark.read.parquet(folder).localCheckpoint()
        print(cached.count(), derived.count())
        spark.range(2).write.mode("append").parquet(folder)
        print(cached.count(), derived.count(), cached.storageLevel)
        spark.range(1).write.mode("overwrite").parquet(folder)
        print(cached.count(), derived.collect(), frozen.count())
        derived.unpersist()
        cached.unpersist()
