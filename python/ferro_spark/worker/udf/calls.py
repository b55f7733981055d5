"""A user's function, with the way that it is called."""

import inspect
import json
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import pyarrow as pa
from pyspark.sql.types import DataType, StructType

from ferro_spark.worker.udf.codecs import CODECS
from ferro_spark.worker.udf.settings import Settings

Batches: TypeAlias = Iterator[pa.RecordBatch]


class Call:
    def __init__(self, spec: dict[str, Any], pickled: bytes, settings: Settings, schema_json: str | None) -> None:
        """The pickle holds the return type too, but for a table function's, which comes as `schema_json`."""
        loaded = pickle.loads(pickled)
        self.function: Callable[..., Any] = loaded if schema_json else loaded[0]
        self.returns: DataType = StructType.fromJson(json.loads(schema_json)) if schema_json else loaded[1]
        self.name: str = spec["name"]
        self.iterates: bool = spec["iterates"]
        self.codec = CODECS[spec["values"]](settings)
        self._columns: list[int] = spec["columns"]
        self._keywords: list[str] = [keyword for keyword in spec["keywords"] if keyword is not None]

    @property
    def schema(self) -> StructType:
        """The columns of a function that returns rows."""
        if not isinstance(self.returns, StructType):
            raise TypeError(f"{self.name} must have a struct as its return type, not {self.returns.simpleString()}.")
        return self.returns

    def arguments(self, rows: pa.RecordBatch | pa.Table) -> list[Any]:
        return [self.codec.read(rows.column(column)) for column in self._columns]

    def packed_arguments(self, rows: pa.RecordBatch) -> Any:
        """What a function of iterators gets for a batch: its one argument, or a tuple of several."""
        arguments = self.arguments(rows)
        return arguments[0] if len(arguments) == 1 else tuple(arguments)

    def positional(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """`function`, taking by position the last arguments, which the query passes by keyword."""
        keywords, first = self._keywords, len(self._columns) - len(self._keywords)
        if not keywords:
            return function
        return lambda *values: function(*values[:first], **dict(zip(keywords, values[first:], strict=True)))

    def parameter_count(self) -> int:
        return len(inspect.getfullargspec(self.function).args)

    def iterate(self, result: object) -> Iterator[Any]:
        if not isinstance(result, Iterable):
            raise TypeError(f"[UDF_RETURN_TYPE] {self.name} must return an iterator, not {type(result).__name__}.")
        return iter(result)


def batch_of(columns: Sequence[pa.Array | pa.ChunkedArray]) -> pa.RecordBatch:
    arrays = [column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column for column in columns]
    return pa.RecordBatch.from_arrays(arrays, [f"c{index}" for index in range(len(arrays))])
