"""Functions of pandas series and frames."""

import functools
from collections.abc import Callable
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import types
from pyspark.sql.pandas.types import _create_converter_from_pandas, _create_converter_to_pandas
from pyspark.sql.types import DataType, StructType

from ferro_spark.worker.udf.codecs.base import FrameCodec, arrow_type, checked_for_nulls, positions, require, spark_type

# Arrow's own conversion of these is already what a function expects.
PLAIN = (types.IntegralType, types.FloatType, types.DoubleType, types.BooleanType, types.StringType, types.DateType)


class PandasCodec(FrameCodec):
    def read(self, column: pa.Array | pa.ChunkedArray) -> pd.Series | pd.DataFrame:
        if pa.types.is_struct(column.type):
            return self._frame(column.flatten(), [field.name for field in column.type], len(column))
        return self._series(column)

    def read_frame(self, rows: pa.RecordBatch | pa.Table, names: list[str]) -> pd.DataFrame:
        return self._frame(rows.columns, names, rows.num_rows)

    def read_key(self, column: pa.Array) -> Any:
        return self._series(column)[0]

    def _frame(self, columns: list[pa.Array], names: list[str], rows: int) -> pd.DataFrame:
        # Numbered first, since names may repeat.
        frame = pd.DataFrame(dict(enumerate(map(self._series, columns))), index=pd.RangeIndex(rows))
        frame.columns = names
        return frame

    def _series(self, column: pa.Array | pa.ChunkedArray) -> pd.Series:
        series = column.to_pandas(date_as_object=True, coerce_temporal_nanoseconds=True, use_threads=False)
        convert = _reader(column.type, self.settings.time_zone)
        return series if convert is None else convert(series)

    def write(self, result: Any, data_type: DataType) -> pa.Array:
        if isinstance(data_type, StructType):
            columns = self.write_frame(result, data_type)
            if not columns:
                return pa.array([{}] * len(result), arrow_type(data_type))
            return pa.StructArray.from_arrays(columns, fields=list(arrow_type(data_type)))
        require(result, pd.Series, "a pandas.Series")
        return self._array(result, data_type)

    def write_value(self, value: Any, data_type: DataType) -> pa.Array:
        return self._array(pd.Series([value]), data_type)

    def write_partition(self, frame: Any, schema: StructType) -> list[pa.Array]:
        """Unlike a group's function, a partition's may return columns that its schema leaves out."""
        if isinstance(frame, pd.DataFrame) and len(frame.columns) > len(schema):
            if not _named(list(frame.columns)):
                frame = frame.iloc[:, : len(schema)]
            elif set(schema.names) <= set(frame.columns):
                frame = frame[schema.names]
        return self.write_frame(frame, schema)

    def write_frame(self, frame: Any, schema: StructType) -> list[pa.Array]:
        require(frame, pd.DataFrame, "a pandas.DataFrame")
        if frame.shape == (0, 0):
            return []
        labels, series = list(frame.columns), [column for _, column in frame.items()]
        order = positions(labels, schema, self.settings.columns_by_name and _named(labels))
        columns = [self._array(series[index], field.dataType) for index, field in zip(order, schema, strict=True)]
        return list(map(checked_for_nulls, columns, schema))

    def _array(self, series: pd.Series, data_type: DataType) -> pa.Array:
        if isinstance(series.dtype, pd.CategoricalDtype):
            series = series.astype(object)
        if not isinstance(data_type, PLAIN):
            series = _writer(data_type, self.settings.time_zone)(series)
        target, safe = arrow_type(data_type), self.settings.safe_casts
        try:
            try:
                array = pa.Array.from_pandas(series, type=target, safe=safe)
            except pa.ArrowInvalid:
                array = pa.Array.from_pandas(series).cast(target, safe=safe)
        except pa.ArrowException as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"Cannot convert a result of the type {series.dtype} to {data_type.simpleString()}.") from error
        return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _named(labels: list[Any]) -> bool:
    return any(isinstance(label, str) for label in labels)


@functools.lru_cache(maxsize=256)
def _reader(arrow: pa.DataType, zone: str) -> Callable[[pd.Series], pd.Series] | None:
    data_type = spark_type(arrow)
    if isinstance(data_type, PLAIN):
        return None
    return _create_converter_to_pandas(data_type, nullable=True, timezone=zone, struct_in_pandas="dict")


@functools.lru_cache(maxsize=256)
def _writer(data_type: DataType, zone: str) -> Callable[[pd.Series], pd.Series]:
    return _create_converter_from_pandas(data_type, timezone=zone)
