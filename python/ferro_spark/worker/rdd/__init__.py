"""Runs an RDD's function over one partition. The other modules hold the functions that the gateway puts in RDDs."""

import gc
import os
import pickle
from collections.abc import Iterator
from typing import Any

# Imported here so that every worker inherits them from its parent.
from ferro_spark.worker.rdd import merging, narrow, partitioning, reading, sorting  # noqa: F401
from ferro_spark.worker.rdd.frames import dump_rows, load_rows

# Rows are many small containers and seldom cyclic, so Python's default of 700 wastes time.
ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def run(spec: dict[str, Any], payloads: list[bytes], partition: int, inputs: Iterator[bytes]) -> Iterator[bytes]:
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    os.environ.update(spec["environment"])
    # Unpickled anew for each task, which may change what its function refers to (the zero value of a fold).
    command = pickle.loads(payloads[0])
    if not isinstance(command, tuple):  # a large function travels as a broadcast
        command = pickle.loads(command.value)
    function, deserializer, serializer = command
    yield from dump_rows(serializer, function(partition, load_rows(deserializer, inputs)))
