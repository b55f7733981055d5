"""What the DataFrame programs share: sample data, and ways to print an answer."""

import uuid
from collections.abc import Callable
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, VariantVal

from conformance.answers import condition, render


def people(spark: SparkSession) -> DataFrame:
    rows = [(1, "Ann", 34, 10), (2, "Bob", None, 20), (3, None, 19, 10), (4, "Dee", 34, None)]
    return spark.createDataFrame(rows, "id int not null, name string, age int, team int")


def teams(spark: SparkSession) -> DataFrame:
    return spark.createDataFrame([(10, "red"), (30, "blue")], "team int not null, name string not null")


def records(spark: SparkSession) -> DataFrame:
    rows = [(1, [3, None, 1], (1, (2, "x"))), (2, [], (None, None)), (3, None, None)]
    return spark.createDataFrame(rows, "id int, xs array<int>, s struct<a: int, b: struct<c: int, d: string>>")


def documents(spark: SparkSession) -> DataFrame:
    texts = ['{"b": [1, 2.50, null], "a": "é"}', "null", '"x"', None]
    rows = [(at, text and VariantVal.parseJson(text)) for at, text in enumerate(texts)]
    return spark.createDataFrame(rows, "id int, v variant")


def report(df: DataFrame, ordered: bool = False) -> None:
    """Print the columns, with types and nullability, and the rows."""
    fields = [f"{f.name}: {f.dataType.simpleString()}{'' if f.nullable else ' not null'}" for f in df.schema.fields]
    rows = [render(row) for row in df.collect()]
    print(" | ".join(fields))
    print("  ", *(rows if ordered else sorted(rows)))


def report_error(action: Callable[[], object]) -> None:
    """Print the class and condition of the error that an action, or the DataFrame that it returns, must raise."""
    try:
        result = action()
        if isinstance(result, DataFrame):
            result.collect()
    except PySparkException as error:
        print(type(error).__name__, condition(error))
    else:
        print("no error")


def report_outcome(df: DataFrame, *phrases: str) -> None:
    """Print the rows, or else those of the phrases that the error's class and message have."""
    try:
        print(*sorted(render(row) for row in df.collect()))
    except PySparkException as error:
        print("error", *(phrase for phrase in phrases if phrase in f"{type(error).__name__} {error}"))


def vectorized(function: Callable[..., Any], returns: DataType | str, library: str = "pandas") -> Any:
    """A pandas or Arrow function, of the kind that its annotations say."""
    return getattr(F, f"{library}_udf")(function, returns)


def stamped(spark: SparkSession) -> DataFrame:
    """Rows whose tokens are new each time that they are computed."""
    return spark.range(6, numPartitions=3).withColumn("token", F.udf(lambda _: str(uuid.uuid4()))("id"))


def tokens(df: DataFrame) -> set[str]:
    return {row.token for row in df.collect()}
