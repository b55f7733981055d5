"""Runs the Python functions of DataFrames and SQL over Arrow batches.

The planner's spec names an operation, which says how the columns are laid out, and the calls. Each call has a codec,
which turns columns into the values that its function takes, and its results back into columns.
"""

from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa

from ferro_spark.worker.udf import groups, partitions, scalar, tables, windows
from ferro_spark.worker.udf.calls import Batches, Call
from ferro_spark.worker.udf.settings import Settings

OPERATIONS: dict[str, Callable[..., Batches]] = {
    "scalar": scalar.evaluate,
    "aggregate": groups.aggregate,
    "groups": groups.apply,
    "partition": partitions.apply,
    "table": tables.evaluate,
    "window": windows.evaluate,
}


def run(spec: dict[str, Any], payloads: list[bytes], partition: int, inputs: Iterator[bytes]) -> Iterator[bytes]:
    settings = Settings.parse(spec["settings"])
    layout = dict(spec["operation"])
    operation, returns = OPERATIONS[layout.pop("kind")], layout.pop("returns", None)
    calls = [Call(call, pickled, settings, returns) for call, pickled in zip(spec["calls"], payloads, strict=True)]
    for batch in operation(calls, _decode(inputs, settings.batch_rows), **layout):
        if batch.num_rows:
            yield _encode(batch)


def _decode(messages: Iterator[bytes], most_rows: int) -> Batches:
    for message in messages:
        batch = pa.ipc.open_stream(message).read_next_batch()
        for start in range(0, batch.num_rows, most_rows):
            yield batch.slice(start, min(most_rows, batch.num_rows - start))


def _encode(batch: pa.RecordBatch) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    encoded: bytes = sink.getvalue().to_pybytes()
    return encoded
