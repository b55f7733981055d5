"""Which files are read, their partitions, where a row came from, and Parquet files that differ."""

import datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from conformance.answers import configured
from conformance.files import folder, outcome, parquet, reader

NULL = "__HIVE_DEFAULT_PARTITION__"


def types_of_partition_values(spark: SparkSession) -> None:
    pairs = [("1", "02"), ("+1", "3000000000"), ("1", "1.5"), ("3000000000", "1.5"), ("1", "9" * 20), ("1e3", NULL)]
    pairs += [("2024-01-02", NULL), ("2024-01-02", "2024-01-02 03%3A04%3A05.1"), ("2024-1-2", "true"), (NULL, NULL)]
    pairs += [("01", "a%2Fb+%zz%C3%A9"), ("1", "2024-01-02"), ("NaN", "1d"), ("%2D1", "2024-01-02T03%3A04%3A05")]
    files = {"/".join(f"p{n}={pair[side]}" for n, pair in enumerate(pairs)) + "/f": "x" for side in (0, 1)}
    reader(spark, "text")(files)
    reader(spark, "text")({"p=01/f": "x"}, "value string, p string")
    with configured(spark, {"spark.sql.sources.partitionColumnTypeInference.enabled": "false"}):
        reader(spark, "text")({"p=01/f": "x"})


def layouts(spark: SparkSession) -> None:
    for names in [
        *["p=1/f q=1/f", "p=1/f f", "p=1/f p=1/q=2/f", "d/f f", "d/f", "d/p=1/f", "d/p=1/f e/p=1/f", "p=1/d/f"],
        *["p=1/f d/f", "p=1/d/q=2/f", "_p=1/f _p=1/_x _temporary/0/f .p=2/f", "p=1/p=2/f", "p=/f"],
    ]:
        reader(spark, "text")({name: name for name in names.split()})
    reader(spark, "csv")({"b=1/f": "a,b,c\n7,8,9"}, header=True)
    reader(spark, "csv")({"b=1/f": "7,8,9"}, "a int, b string, c int")
    reader(spark, "csv")({"b=x/f": "7"}, "a int, b int")
    reader(spark, "json")({"B=1/f": '{"a":1,"b":"x","c":2}'})


def choosing_files(spark: SparkSession) -> None:
    read, files = reader(spark, "text"), {name: name for name in ["y=1/m=1/a.txt", "y=1/m=2/b.log", "y=2/m=1/c.txt"]}
    for path in ["y=1", "y=*", "y=1/m=1/a.txt", "y={1,2}/m=1", "y=3"]:
        read(files, path=path)
        read(files, path=path, basePath="ROOT")
    read(files, path="y=1", basePath="ROOT/y=2")
    read(files, recursiveFileLookup=True, pathGlobFilter="*.{txt,csv}")
    read(files, modifiedAfter="2020-01-01T00:00:00")
    read(files, modifiedBefore="2020-01-01T00:00:00")
    read({"p=1/f": "x", "d/f": "y"}, ignoreInvalidPartitionPaths=True)


def filters_on_partitions(spark: SparkSession) -> None:
    files = {f"p={p}/q={q}/f": "1\n2" for p in ["1", "2", NULL] for q in ["a", "7"]}
    tests = ["p = 1", "p IS NULL AND n = 1", "p != 1", "p = 1 AND n = 1 OR q = 'a' AND n = 2", "p = n", "p > 5"]
    for test in [
        *tests,
        "q != 'a' AND int(q) = 7",
        "p = (SELECT max(id) FROM range(3))",
        "p IN (SELECT id FROM range(2))",
    ]:
        reader(spark, "csv")(files, "n int", lambda df, test=test: df.where(test))
    reader(spark, "csv")(files, "n int", lambda df: df.groupBy("p").count())


def where_a_row_came_from(spark: SparkSession) -> None:
    read, files = reader(spark, "text"), {"p=1/a b%é": "1\n2", "p=2/c": "3"}
    name = F.input_file_name()
    read(files, then=lambda df: df.select("*", name, F.input_file_block_start(), F.input_file_block_length()))
    read(files, then=lambda df: df.select("_metadata.*").drop("file_modification_time"))
    read(files, then=lambda df: df.select("value").where("_metadata.file_name = 'c'"))
    read(files, then=lambda df: df.alias("t").select("t._metadata.file_size"))
    read(files, then=lambda df: df.select(df.metadataColumn("_metadata").file_name.alias("n")))
    read(files, then=lambda df: df.select("value").where(name.endswith("c")))
    read(files, then=lambda df: df.select("value").alias("t").withColumn("f", name).groupBy("f").count())
    read(files, then=lambda df: df.groupBy(name.alias("f")).count())
    read(files, then=lambda df: df.union(df).select(F.explode(F.array("value", "value"))).select(name))
    read(files, then=lambda df: df.crossJoin(df.alias("b")).select(name))
    print(outcome(lambda: spark.range(1).select(name, F.input_file_block_start())))
    rows = parquet({"n": range(10, 20)}, row_group_size=3)
    reader(spark, "parquet")(rows, then=lambda df: df.where("n % 4 = 0").select("n", "_metadata.row_index"))
    with folder(files) as root:
        query = f"SELECT input_file_name() f, max(_metadata.file_size) s FROM text.`{root}` GROUP BY 1"
        print(outcome(lambda: spark.sql(query)).replace(root, "ROOT"))


def a_dataframe_keeps_its_listing(spark: SparkSession) -> None:
    with folder({"a": '{"n":1}', "b": '{"n":2}'}) as root:
        strict, lenient = spark.read.json(root), spark.read.option("ignoreMissingFiles", True).json(root)
        print(strict.count(), lenient.count())
        Path(root, "c").write_text('{"n":"three"}')
        print(outcome(lambda: strict), outcome(lambda: spark.read.json(root)))
        Path(root, "a").unlink()
        print(outcome(lambda: strict), outcome(lambda: lenient))


def parquet_files_that_differ(spark: SparkSession) -> None:
    read = reader(spark, "parquet")
    first = parquet({"id": [1], "s": [{"a": 1, "b": "x"}], "l": [[{"u": 1}]]})
    second = parquet({"more": [0.5], "ID": [2], "s": [{"c": True, "a": 2}], "l": [[{"v": "y"}, None]]})
    read({"p=1/a": first, "p=2/b": second})
    read({"p=1/a": first, "p=2/b": second}, mergeSchema=True)
    read({"a": first, "b": parquet({"id": ["x"]})}, mergeSchema=True)
    read({"a": first, "b": parquet({"id": ["x"]})})
    read({"a": "not Parquet", "b": first}, ignoreCorruptFiles=True)
    read({"a": first, "b": "not Parquet", "c": second[:-20]}, ignoreCorruptFiles=True)
    read({"a": "not Parquet", "b": first, "c": second[:-20]}, ignoreCorruptFiles=True, mergeSchema=True)
    narrow = {
        "i": pa.array([7], pa.int32()),
        "f": pa.array([0.5], pa.float32()),
        "d": pa.array([Decimal("1.5")], pa.decimal128(3, 1)),
        "day": [datetime.date(2024, 1, 2)],
        "m": pa.array([[("k", [1])]], pa.map_(pa.string(), pa.list_(pa.int32()))),
        "b": [b"x"],
    }
    read(
        parquet(narrow), "i bigint, f double, d decimal(20,3), day timestamp_ntz, m map<string,array<bigint>>, b string"
    )
    for schema in ["i double", "i decimal(12,2)", "i float", "i string", "d decimal(3,2)", "f decimal(20,2)"]:
        read(parquet(narrow), schema)
    with configured(spark, {"spark.sql.parquet.binaryAsString": "true"}):
        read(parquet(narrow), then=lambda df: df.select("b"))
    field = '{"name":"n","type":"interval day to second","nullable":false,"metadata":{}}'
    read(
        parquet(
            {"n": [90_000_000]},
            {"org.apache.spark.sql.parquet.row.metadata": f'{{"type":"struct","fields":[{field}]}}'},
        )
    )


def old_calendars(spark: SparkSession) -> None:
    days = pa.array([-719164, -354280, -171596, -141428, -141427, -30000, 0], pa.int32())
    instants = pa.array([day * 86_400_000_000 + 3_600_000_000 for day in days.to_pylist()], pa.timestamp("us", "UTC"))
    columns = {"d": days.cast(pa.date32()), "t": instants}

    def read(contents: bytes, **options) -> None:
        reader(spark, "parquet")(contents, then=lambda df: df.selectExpr("string(d)", "string(t)"), **options)

    for int96 in [False, True]:
        for mode in ["CORRECTED", "LEGACY", "EXCEPTION"]:
            contents = parquet(columns, {"org.apache.spark.timeZone": "UTC"}, use_deprecated_int96_timestamps=int96)
            read(contents, datetimeRebaseMode=mode, int96RebaseMode=mode)
        for version, zone in [("2.4.8", "America/Los_Angeles"), ("3.0.1", "Europe/Berlin"), ("3.5.0", "UTC")]:
            noted = {"org.apache.spark.version": version, "org.apache.spark.timeZone": zone}
            read(parquet(columns, noted, use_deprecated_int96_timestamps=int96))
    legacy = parquet(columns, {"org.apache.spark.version": "3.5.0", "org.apache.spark.legacyDateTime": ""})
    reader(spark, "parquet")(legacy, then=lambda df: df.where("d = DATE'0001-01-01'").groupBy().count())
