"""Aggregates over a window. For each row, a call's column has the rows that enter the frame, and the frame's length."""

from collections.abc import Iterator

import pyarrow as pa

from ferro_spark.worker.udf.calls import Batches, Call, batch_of
from ferro_spark.worker.udf.groups import reduce


class Frames:
    def __init__(self, call: Call) -> None:
        self._call = call
        #: The last frame, and its result.
        self._rows: pa.Table | None = None
        self._result: pa.Array | None = None

    def results(self, feed: pa.StructArray) -> Iterator[pa.Array]:
        entering = feed.field("entering")
        rows = pa.Table.from_batches([pa.RecordBatch.from_struct_array(entering.flatten())])
        end = 0 if self._rows is None else self._rows.num_rows
        if self._rows is not None:
            rows = pa.concat_tables([self._rows, rows]) if rows.num_rows else self._rows
        rows = rows.combine_chunks()
        for count, length in zip(entering.value_lengths().to_pylist(), feed.field("length").to_pylist(), strict=True):
            end += count
            if count or self._rows is None or length != self._rows.num_rows:
                self._rows = rows.slice(end - length, length)
                self._result = reduce(self._call, self._rows)
            yield self._result


def evaluate(calls: list[Call], batches: Batches) -> Batches:
    frames = [Frames(call) for call in calls]
    for batch in batches:
        feeds = zip(frames, batch.columns, strict=True)
        yield batch_of([pa.concat_arrays(list(own.results(feed))) for own, feed in feeds])
