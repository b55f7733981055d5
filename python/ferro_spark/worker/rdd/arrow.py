"""Converts between Python rows and the Arrow batches of a DataFrame."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql.conversion import ArrowTableToRowsConversion, LocalDataToArrowConversion
from pyspark.sql.types import DataType, StructType, _make_type_verifier

from ferro_spark.worker.rdd.frames import BatchSizer

BATCH_BYTES = 1 << 19


def to_rows(schema: StructType, messages: Iterable[bytes]) -> Iterator[Any]:
    for message in messages:
        yield from ArrowTableToRowsConversion.convert(pa.ipc.open_stream(message).read_all(), schema)


def to_batches(schema: StructType, rows: Iterable[Any]) -> Iterator[bytes]:
    sizer = BatchSizer(BATCH_BYTES, first=64)
    for some in sizer.batches(rows):
        table = LocalDataToArrowConversion.convert(some, schema, False)
        sizer.measured(max(table.nbytes, len(some)))
        for batch in table.to_batches():
            message = pa.BufferOutputStream()
            with pa.ipc.new_stream(message, batch.schema) as stream:
                stream.write_batch(batch)
            yield message.getvalue().to_pybytes()


def verified(data_type: DataType, rows: Iterable[Any]) -> Iterator[Any]:
    verify = _make_type_verifier(data_type, name=None if isinstance(data_type, StructType) else "field value")
    for row in rows:
        verify(row)
        yield row
