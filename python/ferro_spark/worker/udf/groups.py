"""Functions of whole groups. The rows come sorted by their first column, which is equal exactly within a group."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ferro_spark.worker.udf.calls import Batches, Call, batch_of
from ferro_spark.worker.udf.codecs import framed

# Groups may be tiny, so their results are sent together once there are this many rows, or this many pieces.
ROWS_PER_BATCH = 8192
PIECES_PER_BATCH = 1024


def aggregate(calls: list[Call], batches: Batches, keys: int) -> Batches:
    def row(group: Batches) -> pa.RecordBatch:
        table = pa.Table.from_batches(list(group))
        return batch_of([*table.slice(0, 1).columns[1 : 1 + keys], *(reduce(call, table) for call in calls)])

    return _coalesce(map(row, groups_of(batches)))


def reduce(call: Call, group: pa.Table) -> pa.Array:
    if call.iterates:
        value = call.function(map(call.packed_arguments, group.to_batches()))
    else:
        value = call.positional(call.function)(*call.arguments(group))
    return framed(call.codec).write_value(value, call.returns)


def apply(calls: list[Call], batches: Batches, keys: int, sides: list[list[str]]) -> Batches:
    [call] = calls
    codec, takes_key = framed(call.codec), call.parameter_count() > len(sides)
    side_column = 1 + keys

    def frame(rows: pa.RecordBatch | pa.Table, side: int) -> Any:
        if len(sides) > 1:
            rows = rows.filter(pc.equal(rows.column(side_column), side))
        start = side_column + 1 + sum(map(len, sides[:side]))
        return codec.read_frame(rows.select(range(start, start + len(sides[side]))), sides[side])

    def results(group: Batches) -> Iterator[Any]:
        first = next(group)
        key = [tuple(map(codec.read_key, first.slice(0, 1).columns[1:side_column]))] if takes_key else []
        if call.iterates:
            frames = (frame(batch, 0) for part in ([first], group) for batch in part)
            return call.iterate(call.function(*key, frames))
        table = pa.Table.from_batches([first, *group])
        return iter([call.function(*key, *(frame(table, side) for side in range(len(sides))))])

    frames = (result for group in groups_of(batches) for result in results(group))
    return _coalesce(batch_of(codec.write_frame(result, call.schema)) for result in frames)


def groups_of(batches: Batches) -> Iterator[Batches]:
    """Each group's rows, which are read as they are asked for."""
    return (map(itemgetter(1), runs) for _, runs in groupby(_runs(batches), itemgetter(0)))


def _runs(batches: Batches) -> Iterator[tuple[bytes, pa.RecordBatch]]:
    for batch in batches:
        runs, start = pc.run_end_encode(batch.column(0)), 0
        for key, end in zip(runs.values.to_pylist(), runs.run_ends.to_pylist(), strict=True):
            yield key, batch.slice(start, end - start)
            start = end


def _coalesce(batches: Batches) -> Batches:
    pending: list[pa.RecordBatch] = []
    rows = 0
    for batch in filter(len, batches):
        pending.append(batch)
        rows += batch.num_rows
        if rows >= ROWS_PER_BATCH or len(pending) >= PIECES_PER_BATCH:
            yield batch_of(pa.Table.from_batches(pending).columns)
            pending, rows = [], 0
    if pending:
        yield batch_of(pa.Table.from_batches(pending).columns)
