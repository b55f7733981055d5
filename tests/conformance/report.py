"""What the DataFrame programs share: sample data, and ways to print an answer."""

from collections.abc import Callable

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from conformance.answers import condition, render


def people(spark: SparkSession) -> DataFrame:
    rows = [(1, "Ann", 34, 10), (2, "Bob", None, 20), (3, None, 19, 10), (4, "Dee", 34, None)]
    return spark.createDataFrame(rows, "id int not null, name string, age int, team int")


def teams(spark: SparkSession) -> DataFrame:
    return spark.createDataFrame([(10, "red"), (30, "blue")], "team int not null, name string not null")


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
