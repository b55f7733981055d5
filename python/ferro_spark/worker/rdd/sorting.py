"""Sorts a partition of any size."""

import heapq
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from ferro_spark.worker.rdd.spilling import Runs, SpillFile

T = TypeVar("T")


class Sorter(Generic[T]):
    """Takes the place of PySpark's ExternalSorter, to stay within the executor's limit and to use one file."""

    def __init__(self, limit_mib: float, _serializer: object = None) -> None:
        self.limit_mib = limit_mib

    def sorted(self, rows: Iterable[T], key: Callable[[T], Any], reverse: bool = False) -> Iterable[T]:
        runs, file, spilled = Runs(rows, self.limit_mib), None, []
        for run in runs:
            ordered = sorted(run, key=key, reverse=reverse)
            if not runs.overflowed:
                return ordered
            file = file or SpillFile()
            spilled.append(file.read(file.write(ordered)))
            del ordered
        return heapq.merge(*spilled, key=key, reverse=reverse)
