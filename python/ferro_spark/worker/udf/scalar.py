"""Functions that give one value for each row."""

import pyarrow as pa

from ferro_spark.worker.udf.calls import Batches, Call, batch_of


def evaluate(calls: list[Call], batches: Batches) -> Batches:
    if calls[0].iterates:
        return _iterate(calls[0], batches)
    return (batch_of([_evaluate(call, batch) for call in calls]) for batch in batches)


def _evaluate(call: Call, batch: pa.RecordBatch) -> pa.Array:
    result = call.codec.apply(call.positional(call.function), call.arguments(batch), batch.num_rows)
    column = call.codec.write(result, call.returns)
    if len(column) != batch.num_rows:
        raise _wrong_length(call, len(column), batch.num_rows)
    return column


def _iterate(call: Call, batches: Batches) -> Batches:
    taken = given = 0

    def counted() -> Batches:
        nonlocal taken
        for batch in batches:
            taken += batch.num_rows
            yield batch

    inputs = counted()
    for result in call.iterate(call.function(call.packed_arguments(batch) for batch in inputs)):
        column = call.codec.write(result, call.returns)
        given += len(column)
        if given > taken:
            raise _wrong_length(call, given, taken)
        yield batch_of([column])
    if next(inputs, None) is not None:
        raise RuntimeError(f"[INPUT_NOT_FULLY_CONSUMED] {call.name} must read all of its iterator.")
    if given != taken:
        raise _wrong_length(call, given, taken)


def _wrong_length(call: Call, given: int, taken: int) -> RuntimeError:
    return RuntimeError(
        f"[RESULT_ROWS_MISMATCH] {call.name} must return as many rows as it is given, but returned {given} for {taken}."
    )
