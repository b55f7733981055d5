"""Tells when a worker's memory is full, and keeps what does not fit in a file."""

import mmap
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from pyspark import cloudpickle
from pyspark.shuffle import get_used_memory

from ferro_spark.worker.rdd.frames import BatchSizer

MIB = 1 << 20
# An offset and a length in a spill file.
Extent = tuple[int, int]


def used_mib() -> float:
    """Leaves out the pages of libraries, which all workers share."""
    try:
        with open("/proc/self/statm", "rb", buffering=0) as statm:
            _, resident, shared, *_ = statm.read(128).split()
    except FileNotFoundError:
        return float(get_used_memory())
    return (int(resident) - int(shared)) * mmap.PAGESIZE / MIB


class Runs:
    """Cuts rows into runs. Each ends when what its consumer has built from it fills the memory."""

    MOST_ROWS_BETWEEN_CHECKS = 4096
    MOST_MIB_BETWEEN_CHECKS = 2

    def __init__(self, rows: Iterable[Any], limit_mib: float) -> None:
        self.rows = iter(rows)
        limit_mib = min(limit_mib, float(os.environ.get("PYSPARK_EXECUTOR_MEMORY_MB", "inf")))
        # A worker that holds a large broadcast still needs room to work in.
        self.ceiling = max(limit_mib, used_mib() + limit_mib / 4)
        self.step = 3
        self.overflowed = False

    def __iter__(self) -> Iterator[Iterator[Any]]:
        for first in self.rows:
            yield chain.from_iterable(self._until_full(first))

    def _until_full(self, first: Any) -> Iterator[Iterable[Any]]:
        yield (first,)
        before = used_mib()
        for row in self.rows:
            yield (row,)
            yield islice(self.rows, self.step)
            used = used_mib()
            if used - before > self.MOST_MIB_BETWEEN_CHECKS:
                self.step //= 2
            elif not self.overflowed:  # later runs reuse freed memory, so their growth says nothing
                self.step = min(2 * self.step + 1, self.MOST_ROWS_BETWEEN_CHECKS)
            if used > self.ceiling:
                # Python may keep the memory that it frees: the next run is full when it needs more than that.
                self.ceiling, self.overflowed = used, True
                return
            before = used


class SpillFile:
    """It has no name, so it goes with its last reference or with the process."""

    BLOCK_BYTES = 128 << 10

    def __init__(self) -> None:
        folder = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or None
        self.file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 - closed by the finalizer
        weakref.finalize(self, self.file.close)
        self.size = 0

    def write(self, rows: Iterable[Any]) -> list[Extent]:
        """Writes small blocks, so that many sequences can be read side by side."""
        sizer, extents = BatchSizer(self.BLOCK_BYTES), []
        for batch in sizer.batches(rows):
            length = self.file.write(cloudpickle.dumps(batch))
            sizer.measured(length)
            extents.append((self.size, length))
            self.size += length
        return extents

    def read(self, extents: Iterable[Extent]) -> Iterator[Any]:
        self.file.flush()
        for offset, length in extents:
            yield from cloudpickle.loads(os.pread(self.file.fileno(), length, offset))
