"""Combines and groups values by key, in partitions of any size.

Keys come out in the order in which they first came in, whether or not anything spills. A task that runs again thus
gives the same sequence, which `repartition`, `sample` and `zipWithIndex` rely on.
"""

import heapq
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from pyspark.resultiterable import ResultIterable

from ferro_spark.worker.rdd.spilling import MIB, Extent, Runs, SpillFile

Pairs = Iterable[tuple[Any, Any]]
Merge = Callable[[Any, Any], Any]

SPILL_BUCKETS = 64
# Beyond this many divisions, a bucket that does not fit holds one huge value.
MOST_DIVISIONS = 2
MOST_VALUES_IN_A_ROW = 1024
LARGEST_GROUP_IN_MEMORY = 4 * MIB


def combine(pairs: Pairs, merge: Merge, create: Callable[[Any], Any] | None = None) -> dict[Any, Any]:
    table: dict[Any, Any] = {}
    for key, value in pairs:
        if key in table:
            table[key] = merge(table[key], value)
        else:
            table[key] = create(value) if create else value
    return table


def drain(table: dict[Any, Any]) -> Iterator[tuple[Any, Any]]:
    """Frees the table before the next one is built."""
    yield from table.items()
    table.clear()


def combine_before_shuffle(create: Any, merge: Merge, limit_mib: float, _partition: int, pairs: Pairs) -> Pairs:
    """A full table is sent on rather than spilled, since the other side of the shuffle merges again."""
    return chain.from_iterable(drain(combine(run, merge, create)) for run in Runs(pairs, limit_mib))


def group_before_shuffle(limit_mib: float, _partition: int, pairs: Pairs) -> Pairs:
    for run in Runs(pairs, limit_mib):
        groups = defaultdict(list)
        for key, value in run:
            groups[key].append(value)
        for key, values in drain(groups):
            for start in range(0, len(values), MOST_VALUES_IN_A_ROW):
                yield key, values[start : start + MOST_VALUES_IN_A_ROW]


def merge_runs(merge: Merge, limit_mib: float, pairs: Pairs) -> tuple[Pairs, bool]:
    """The pairs, merged within each run, and whether that has left each key once."""
    runs = Runs(pairs, limit_mib)
    tables = (combine(run, merge) for run in runs)
    first = next(tables, {})
    if not runs.overflowed:
        return first.items(), True
    return chain.from_iterable(map(drain, chain([first], tables))), False


def merge_all(merge: Merge, limit_mib: float, _partition: int, pairs: Pairs) -> Iterator[tuple[Any, Any]]:
    return iter(merge_dividing(merge, limit_mib, pairs, divisions=0))


def merge_dividing(merge: Merge, limit_mib: float, pairs: Pairs, divisions: int) -> Pairs:
    if divisions == MOST_DIVISIONS:
        return combine(pairs, merge).items()
    pairs, complete = merge_runs(merge, limit_mib, pairs)
    if complete:
        return pairs

    def merge_numbered(first: tuple[int, Any], second: tuple[int, Any]) -> tuple[int, Any]:
        return first[0], merge(first[1], second[1])

    file = SpillFile()
    merged = [
        file.read(file.write(merge_dividing(merge_numbered, limit_mib, file.read(bucket), divisions + 1)))
        for bucket in divide(pairs, file, limit_mib, salt=divisions)
    ]
    return ((key, value) for key, (_, value) in heapq.merge(*merged, key=lambda pair: pair[1][0]))


def divide(pairs: Pairs, file: SpillFile, limit_mib: float, salt: int) -> Iterable[list[Extent]]:
    """Writes (key, (position, value)) to buckets, so that equal keys share one."""
    extents: dict[int, list[Extent]] = defaultdict(list)
    for run in Runs(enumerate(pairs), limit_mib):
        buckets = defaultdict(list)
        for position, (key, value) in run:
            buckets[hash((salt, key)) % SPILL_BUCKETS].append((key, (position, value)))
        for index, bucket in drain(buckets):
            extents[index] += file.write(bucket)
    return extents.values()


def group_all(limit_mib: float, partition: int, pairs: Pairs) -> Iterator[tuple[Any, Any]]:
    """`pairs` have lists of values. If those do not fit, they go to a file, and only their places are merged."""
    groups, complete = merge_runs(operator.iadd, limit_mib, pairs)
    if not complete:
        file = SpillFile()
        parts = ((key, [(len(values), file.write(values))]) for key, values in groups)
        groups = ((key, restore(file, found)) for key, found in merge_all(operator.iadd, limit_mib, partition, parts))
    return ((key, ResultIterable(values)) for key, values in groups)


def restore(file: SpillFile, parts: list[tuple[int, list[Extent]]]) -> "list[Any] | SpilledGroup":
    group = SpilledGroup(file, [extent for _, extents in parts for extent in extents], sum(n for n, _ in parts))
    return group if sum(length for _, length in group.extents) > LARGEST_GROUP_IN_MEMORY else list(group)


class SpilledGroup:
    """The values of one key, read from disk each time they are iterated over."""

    def __init__(self, file: SpillFile, extents: list[Extent], length: int) -> None:
        self.file, self.extents, self.length = file, extents, length

    def __iter__(self) -> Iterator[Any]:
        return self.file.read(self.extents)

    def __len__(self) -> int:
        return self.length

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (), None, iter(self)
