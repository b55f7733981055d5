"""Functions of Arrow arrays and tables."""

from typing import Any

import pyarrow as pa
from pyspark.sql.types import DataType, StructType

from ferro_spark.worker.udf.codecs.base import FrameCodec, arrow_type, positions, require


class ArrowCodec(FrameCodec):
    def read(self, column: pa.Array | pa.ChunkedArray) -> pa.Array:
        return self._zoned(column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column)

    def read_frame(self, rows: pa.RecordBatch | pa.Table, names: list[str]) -> pa.RecordBatch | pa.Table:
        return type(rows).from_arrays(list(map(self._zoned, rows.columns)), names) if names else rows

    def read_key(self, column: pa.Array) -> pa.Scalar:
        return self._zoned(column)[0]

    def _zoned(self, column: pa.Array | pa.ChunkedArray) -> Any:
        zoned = _in_zone(column.type, self.settings.time_zone)
        return column if zoned == column.type else column.cast(zoned)

    def write(self, result: Any, data_type: DataType) -> pa.Array:
        require(result, (pa.Array, pa.ChunkedArray), "a pyarrow.Array")
        target = arrow_type(data_type)
        return result if result.type == target else result.cast(target)

    def write_value(self, value: Any, data_type: DataType) -> pa.Array:
        if isinstance(value, pa.Scalar):
            return self.write(pa.repeat(value, 1), data_type)
        return pa.array([value], arrow_type(data_type))

    def write_frame(self, frame: Any, schema: StructType) -> list[pa.Array]:
        return self._columns(frame, schema, self.settings.columns_by_name)

    def write_partition(self, frame: Any, schema: StructType) -> list[pa.Array]:
        return self._columns(frame, schema, by_name=False)

    def _columns(self, frame: Any, schema: StructType, by_name: bool) -> list[pa.Array]:
        require(frame, (pa.Table, pa.RecordBatch), "a pyarrow.Table or RecordBatch")
        if frame.num_columns == frame.num_rows == 0:
            return []
        columns = [frame.column(index) for index in positions(frame.schema.names, schema, by_name)]
        for column, field in zip(columns, schema, strict=True):
            if _in_zone(column.type, "UTC") != _in_zone(arrow_type(field.dataType), "UTC"):
                raise TypeError(
                    f"[RESULT_COLUMN_TYPES_MISMATCH] The column {field.name} must have the type "
                    f"{arrow_type(field.dataType)}, but the function returned {column.type}."
                )
        return [self.write_field(column, field) for column, field in zip(columns, schema, strict=True)]


def _in_zone(arrow: pa.DataType, zone: str) -> pa.DataType:
    """The type with its instants shown in `zone`, and all its parts nullable."""
    if pa.types.is_timestamp(arrow) and arrow.tz:
        return pa.timestamp(arrow.unit, zone)
    if pa.types.is_map(arrow):
        return pa.map_(_in_zone(arrow.key_type, zone), _in_zone(arrow.item_type, zone))
    if pa.types.is_list(arrow):
        return pa.list_(_in_zone(arrow.value_type, zone))
    if pa.types.is_struct(arrow):
        return pa.struct([(field.name, _in_zone(field.type, zone)) for field in arrow])
    return arrow
