"""pandas and Arrow functions: of columns, of groups and of partitions."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from conformance.answers import configured
from conformance.report import people, report, report_error, report_outcome, teams, vectorized

MISMATCHES = ("RESULT_COLUMN_NAMES_MISMATCH", "RESULT_COLUMN_SCHEMA_MISMATCH", "RESULT_COLUMN_TYPES_MISMATCH")


def scalar(spark: SparkSession) -> None:
    def add(a: pd.Series, b: pd.Series) -> pd.Series:
        return a + b

    def swap(pair: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"age": pair["id"], "name": pair["name"] + "!"})

    def double(a: pa.Array) -> pa.Array:
        return pc.multiply(a, 2)

    df, plus, twice = people(spark), vectorized(add, "long"), vectorized(double, "long", "arrow")
    report(df.select(plus("id", "age"), plus(b="id", a=twice("id")), F.udf(lambda n: n)(twice("age"))))
    report(df.select(vectorized(swap, "name string, age int")(F.struct("id", "name")).alias("s")))
    report(df.select(vectorized(add, "double")("id", "id"), vectorized(add, "string")("name", "name")))


def types_in_pandas(spark: SparkSession) -> None:
    def describe(values: pd.Series) -> pd.Series:
        return values.map(lambda value: f"{values.dtype} {value!r}")

    def same(values: pd.Series) -> pd.Series:
        return values

    def describe_arrow(values: pa.Array) -> pa.Array:
        return pa.array([str(values.type)] * len(values))

    values = ["1Y", "2.50", "X'01'", "DATE '2024-02-29'", "INTERVAL 1 DAY", "CAST(NULL AS INT)", "array(1, 2)"]
    values += ["TIMESTAMP '2024-02-29 01:02:03'", "TIMESTAMP_NTZ '2024-02-29 01:02:03'", "map('a', 1)"]
    values += ["array(named_struct('t', TIMESTAMP '2024-02-29 01:02:03'))"]
    with configured(spark, {"spark.sql.session.timeZone": "Asia/Tokyo"}):
        df = spark.range(1).selectExpr(*(f"{value} AS c{index}" for index, value in enumerate(values)))
        print(*df.select([vectorized(describe, "string")(name) for name in df.columns]).collect()[0], sep="\n")
        df.select([vectorized(same, field.dataType)(field.name) for field in df.schema]).show(1, False, True)
        df.mapInPandas(lambda frames: frames, df.schema).show(1, False, True)
        report(df.select(vectorized(describe_arrow, "string", "arrow")("c7")))
        report(
            df.mapInArrow(
                lambda batches: (pa.record_batch({"t": [str(b.schema[7].type)]}) for b in batches), "t string"
            )
        )
        report(df.groupBy().applyInArrow(lambda t: pa.table({"t": [str(t.schema[7].type)]}), "t string"))


def iterators(spark: SparkSession) -> None:
    def sizes(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        return (batch * 0 + len(batch) for batch in batches)

    def at_once(batches: Iterator[tuple[pd.Series, pd.Series]]) -> Iterator[pd.Series]:
        yield pd.concat([a * b for a, b in batches])

    def negate(batches: Iterator[pa.Array]) -> Iterator[pa.Array]:
        return map(pc.negate, batches)

    df = spark.range(5, numPartitions=1)
    with configured(spark, {"spark.sql.execution.arrow.maxRecordsPerBatch": "2"}):
        report(df.select("id", vectorized(sizes, "int")("id"), vectorized(negate, "long", "arrow")("id")))
        report(df.select("id", vectorized(at_once, "long")("id", F.col("id") + 1)))


def wrong_scalar_results(spark: SparkSession) -> None:
    def short(values: pd.Series) -> pd.Series:
        return values[1:]

    def half(values: pd.Series) -> pd.Series:
        return values / 2

    def text(values: pd.Series) -> pd.Series:
        return values.astype(str)

    def number(values: pd.Series) -> pd.Series:
        return 1

    def fewer(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        return (batch[1:] for batch in batches)

    def more(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        return (pd.concat([batch, batch]) for batch in batches)

    for function in (short, half, text, number, fewer, more):
        report_outcome(spark.range(3, numPartitions=1).select(vectorized(function, "int")("id")))
    report_outcome(spark.range(3).select(vectorized(half, "string")("id")))
    with configured(spark, {"spark.sql.execution.pandas.convertToArrowArraySafely": "false"}):
        report_outcome(spark.range(3).select(vectorized(half, "int")("id")))


def aggregates(spark: SparkSession) -> None:
    def mean(values: pd.Series) -> float:
        return float(values.mean())

    def listed(a: pd.Series, b: pd.Series) -> list[int]:
        return sorted(a + b)

    def total(values: pa.Array) -> pa.Scalar:
        return pc.sum(values)

    def count(batches: Iterator[pd.Series]) -> int:
        return sum(map(len, batches))

    df, average = people(spark).repartition(3), vectorized(mean, "double")
    report(df.groupBy("team").agg(average("age") + 1, vectorized(listed, "array<long>")("id", b="id")))
    report(df.groupBy(F.col("id") % 2, F.array("team")).agg(vectorized(total, "long", "arrow")("age")))
    report(df.groupBy("age").agg(vectorized(count, "int")("id")))
    report(df.agg(average(F.udf(lambda n: n * 2, "int")("id"))))
    report(df.where("id > 9").agg(average("id"), vectorized(listed, "array<long>")("id", "id")))
    report(df.where("id > 9").groupBy("team").agg(average("id")))
    report_error(lambda: df.groupBy("team").agg(average("id"), F.count("*")))
    spark.udf.register("average", average)
    report(spark.sql("SELECT id % 2 k, average(id) FROM range(5) GROUP BY 1 HAVING average(id * 2) > 1"))


def groups(spark: SparkSession) -> None:
    def sizes(key: tuple[Any, ...], frames: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        yield pd.DataFrame({"key": [int(key[0])], "n": [sum(map(len, frames))]})

    def first_batch(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield pa.record_batch({"k": next(batches)["k"][:1]})

    df = people(spark).repartition(3)
    by_team = df.groupBy("team")
    report(by_team.applyInPandas(lambda pdf: pdf.assign(n=len(pdf))[["n", "id"]], "id int not null, n long"))
    report(df.groupBy("name", df.id % 2).applyInPandas(lambda key, pdf: pd.DataFrame([repr(key)]), "key string"))
    report(by_team.applyInPandas(lambda pdf: pdf[["id"]] if len(pdf) > 1 else pd.DataFrame(), "id int"))
    report(df.groupBy().applyInPandas(lambda key, pdf: pd.DataFrame([(len(key), len(pdf))]), "keys int, n int"))
    report(by_team.applyInArrow(lambda key, t: pa.table({"n": [len(t)], "k": pa.repeat(key[0], 1)}), "k int, n long"))
    odd = spark.sql("SELECT * FROM VALUES (0D), (-0D), (double('nan')), (double('nan')), (NULL) t(x)")
    report(odd.groupBy("x").applyInPandas(lambda pdf: pd.DataFrame([len(pdf)]), "n int"))
    large = spark.range(50_000, numPartitions=3).withColumn("k", F.col("id") % 3).groupBy("k")
    report(large.applyInPandas(sizes, "key int, n int"))
    report(large.applyInArrow(first_batch, "k long"))
    report(large.applyInPandas(lambda pdf: pdf - pdf.min(), "id long, k long").agg(F.count("*"), F.sum("id")))


def wrong_group_results(spark: SparkSession) -> None:
    by_team = people(spark).groupBy("team")
    for frame in (pd.DataFrame({"x": [1]}), pd.DataFrame({"n": [1], "x": [1]}), pd.DataFrame([[1, 2]]), [1]):
        report_outcome(by_team.applyInPandas(lambda _: frame, "n long"), *MISMATCHES)  # noqa: B023
    for table in (pa.table({"x": [1]}), pa.table({"n": ["1"]}), pa.table({"n": pa.array([1], pa.int32())})):
        report_outcome(by_team.applyInArrow(lambda _: table, "n long"), *MISMATCHES)  # noqa: B023


def cogroups(spark: SparkSession) -> None:
    both = people(spark).repartition(2).groupBy("team").cogroup(teams(spark).groupBy("team"))
    report(both.applyInPandas(lambda a, b: a.merge(b, on="team")[["id", "name_y"]], "id int, name_y string"))
    report(
        both.applyInPandas(
            lambda k, a, b: pd.DataFrame([(k[0], len(a), str(b.dtypes.to_dict()))]), "k int, n int, t string"
        )
    )
    report(
        both.applyInArrow(lambda k, a, b: pa.table({"k": [str(k[0])], "n": [len(a) * 10 + len(b)]}), "k string, n long")
    )


def partitions(spark: SparkSession) -> None:
    def later(frames: Any) -> Iterator[pd.DataFrame]:
        return (frame[frame.id > 1] for frame in frames)

    def size(frames: Any) -> Iterator[pd.DataFrame]:
        yield pd.DataFrame([sum(map(len, frames))])

    df = people(spark).repartition(2)
    report(df.mapInPandas(later, df.schema).where("age > 20").select("name"))
    report(df.mapInArrow(lambda batches: (b.select(["id"]) for b in batches for _ in range(2)), "id int"))
    report(df.mapInPandas(lambda frames: iter([]), "x int"))
    report(spark.range(9, numPartitions=3).mapInPandas(size, "n int"))
    report_outcome(df.mapInPandas(lambda frames: frames, "name string, id int"), *MISMATCHES)
    report_outcome(df.mapInPandas(lambda frames: frames, "x int"), *MISMATCHES)
    report_outcome(df.mapInArrow(lambda batches: (b.select(["id"]) for b in batches), "x int"))
    report_outcome(df.mapInArrow(lambda batches: (b.to_pandas() for b in batches), df.schema), "pyarrow")
