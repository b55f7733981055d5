"""Turns rows into the input of a shuffle: frames that alternate a partition's number and a batch of its rows."""

import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from types import FunctionType, SimpleNamespace
from typing import Any

from pyspark.util import is_remote_only

from ferro_spark.worker.rdd.frames import BatchSizer

NUMBER = struct.Struct("!q")
BUFFERED_BYTES = 4 << 20
# As in Spark, `repartition` deals out rows in batches of ten.
DEALT_TOGETHER = 10

Buckets = dict[int, list[Any]]


def without_environment_check(portable_hash: Any) -> Callable[[Any], int]:
    """PySpark's own function, but for its look at os.environ for every part of every key, which is most of its time."""
    names = portable_hash.__globals__ | {"os": SimpleNamespace(environ={"PYTHONHASHSEED"})}
    quick = names["portable_hash"] = FunctionType(portable_hash.__code__, names)
    return quick


if not is_remote_only():  # with pyspark-client, this package is imported only to share files
    from pyspark.core.rdd import portable_hash

    quick_portable_hash = without_environment_check(portable_hash)


def by_key(
    partition_of: Callable[[Any], int], partitions: int, serializer: Any, _partition: int, pairs: Iterable[Any]
) -> Iterator[bytes]:
    if partition_of is portable_hash:
        partition_of = quick_portable_hash

    def fill(buckets: Buckets, rows: Iterator[Any]) -> None:
        for key, value in rows:
            buckets[partition_of(key) % partitions].append((key, value))

    return emit(fill, serializer, pairs)


def in_turn(partitions: int, serializer: Any, partition: int, rows: Iterable[Any]) -> Iterator[bytes]:
    def fill(buckets: Buckets, numbered: Iterator[Any]) -> None:
        for position, row in numbered:
            buckets[(partition + position // DEALT_TOGETHER) % partitions].append(row)

    return emit(fill, serializer, enumerate(rows))


def emit(fill: Callable[[Buckets, Iterator[Any]], None], serializer: Any, rows: Iterable[Any]) -> Iterator[bytes]:
    rows, sizer = iter(rows), BatchSizer(BUFFERED_BYTES)
    while True:
        buckets: Buckets = defaultdict(list)
        fill(buckets, islice(rows, sizer.rows))
        if not buckets:
            return
        size = 0
        for number, bucket in buckets.items():
            frame = serializer.dumps(bucket)
            size += len(frame)
            yield NUMBER.pack(number)
            yield frame
        sizer.measured(size)
