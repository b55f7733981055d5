"""What the codecs have in common."""

import functools
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql.pandas import types as pandas_types
from pyspark.sql.types import DataType, StructField, StructType

from ferro_spark.worker.udf.settings import Settings


class Codec(ABC):
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def read(self, column: pa.Array | pa.ChunkedArray) -> Any:
        """A column of arguments."""

    @abstractmethod
    def write(self, result: Any, data_type: DataType) -> pa.Array:
        """A column of results."""

    def apply(self, function: Callable[..., Any], arguments: list[Any], rows: int) -> Any:
        return function(*arguments)

    def write_field(self, result: Any, field: StructField) -> pa.Array:
        return checked_for_nulls(self.write(result, field.dataType), field)


class FrameCodec(Codec):
    """A codec whose functions take whole columns, and may take whole tables."""

    @abstractmethod
    def read_frame(self, rows: pa.RecordBatch | pa.Table, names: list[str]) -> Any: ...

    @abstractmethod
    def read_key(self, column: pa.Array) -> Any:
        """The first value of a column."""

    @abstractmethod
    def write_value(self, value: Any, data_type: DataType) -> pa.Array:
        """A column of one row."""

    @abstractmethod
    def write_frame(self, frame: Any, schema: StructType) -> list[pa.Array]: ...

    def write_partition(self, frame: Any, schema: StructType) -> list[pa.Array]:
        return self.write_frame(frame, schema)


def positions(labels: Sequence[Any], schema: StructType, by_name: bool) -> Sequence[int]:
    """Where each of the schema's columns is among those that a function returned."""
    if by_name and list(labels) != schema.names:
        missing, unexpected = set(schema.names) - set(labels), set(labels) - set(schema.names)
        if missing or unexpected or len(labels) != len(set(labels)):
            raise RuntimeError(
                f"[RESULT_COLUMN_NAMES_MISMATCH] The function returned the columns {list(labels)}, "
                f"but its schema has {schema.names}."
            )
        return [labels.index(name) for name in schema.names]
    if len(labels) != len(schema):
        raise RuntimeError(
            f"[RESULT_COLUMN_SCHEMA_MISMATCH] The function returned {len(labels)} columns, "
            f"but its schema has {len(schema)}."
        )
    return range(len(labels))


def checked_for_nulls(column: pa.Array, field: StructField) -> pa.Array:
    if column.null_count and not field.nullable:
        raise ValueError(f"The column {field.name} is declared NOT NULL, but the function returned a null in it.")
    return column


def require(result: object, expected: type | tuple[type, ...], description: str) -> None:
    if not isinstance(result, expected):
        raise TypeError(f"[UDF_RETURN_TYPE] The function must return {description}, not {type(result).__name__}.")


def with_known_options(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Calls a function of PySpark's, less the options that this version of it lacks."""
    known = _parameters(function)
    return function(*arguments, **{name: value for name, value in options.items() if name in known})


_parameters = functools.cache(lambda function: inspect.signature(function).parameters)


@functools.lru_cache(maxsize=256)
def arrow_type(data_type: DataType) -> pa.DataType:
    return with_known_options(pandas_types.to_arrow_type, data_type, timezone="UTC")


def spark_type(arrow: pa.DataType) -> DataType:
    return pandas_types.from_arrow_type(arrow, prefer_timestamp_ntz=True)
