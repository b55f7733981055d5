"""Table functions: a class whose `eval` gives any number of rows for each row."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat
from typing import Any

import pyarrow as pa
from pyspark.sql.udtf import SkipRestOfInputTableException

from ferro_spark.worker.udf.calls import Batches, Call, batch_of
from ferro_spark.worker.udf.groups import groups_of

ROWS_PER_BATCH = 8192


def evaluate(calls: list[Call], batches: Batches, carried: int, keyed: bool) -> Batches:
    [call] = calls
    if not keyed:
        yield from _evaluate(call, batches, carried)
        return
    for group in groups_of(batches):
        yield from _evaluate(call, group, carried)


def _evaluate(call: Call, batches: Batches, carried: int) -> Batches:
    batch = next(batches, None)
    if batch is None:
        return
    instance = call.function()
    try:
        for batch in chain([batch], batches):  # noqa: B020
            skipped: list[int] = []
            yield from _joined(call, batch, carried, _results(call, instance, batch, skipped))
            if skipped:
                batch = batch.slice(0, skipped[0] + 1)
                break
        # As in Spark, the closing rows are joined with the last row of the input.
        closing = _rows(call, instance.terminate()) if hasattr(instance, "terminate") else []
        yield from _joined(call, batch, carried, zip(repeat(batch.num_rows - 1), closing))
    finally:
        if hasattr(instance, "cleanup"):
            instance.cleanup()


def _results(call: Call, instance: Any, batch: pa.RecordBatch, skipped: list[int]) -> Iterator[tuple[int, Any]]:
    """Each row that `eval` gives, with the index of its input. The input that asks for no more goes in `skipped`."""
    arguments, function = call.arguments(batch), call.positional(instance.eval)
    for index, values in enumerate(zip(*arguments, strict=True) if arguments else repeat((), batch.num_rows)):
        try:
            yield from zip(repeat(index), _rows(call, function(*values)))
        except SkipRestOfInputTableException:
            skipped.append(index)
            return


def _rows(call: Call, result: object) -> Iterator[Any]:
    width = len(call.schema)
    for row in call.iterate(() if result is None else result):
        if row is None:
            yield (None,) * width
        elif width == 1 and not isinstance(row, tuple | list | dict):
            yield (row,)
        elif not isinstance(row, tuple | list):
            raise TypeError(f"[UDTF_INVALID_OUTPUT_ROW_TYPE] {call.name} must give tuples, not {type(row).__name__}.")
        elif len(row) != width:
            raise RuntimeError(
                f"[UDTF_RETURN_SCHEMA_MISMATCH] {call.name} has {width} columns, but gave a row of {len(row)}."
            )
        else:
            yield tuple(row)


def _joined(call: Call, batch: pa.RecordBatch, carried: int, results: Iterable[tuple[int, Any]]) -> Batches:
    results = iter(results)
    while chunk := list(islice(results, ROWS_PER_BATCH)):
        indices, rows = zip(*chunk, strict=True)
        repeated = [column.take(pa.array(indices)) for column in batch.columns[:carried]]
        columns = zip(zip(*rows, strict=True), call.schema.fields, strict=True)
        yield batch_of([*repeated, *(call.codec.write_field(list(values), field) for values, field in columns)])
