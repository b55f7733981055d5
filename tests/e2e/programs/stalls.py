"""Makes the first task of a stage hang when it has passed on all its rows, and so has begun its uploads."""

import socket
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pyspark import TaskContext
from pyspark.sql import DataFrame


def executor() -> int:
    return int(socket.gethostname().rsplit("-", 1)[1])


def stalled(frame: DataFrame, name: str, when: Callable[[TaskContext], bool]) -> DataFrame:
    def stall(batches: Iterable[Any]) -> Iterator[Any]:
        yield from batches
        task = TaskContext.get()
        if task and task.partitionId() == 0 and when(task):
            print(f"stalled in {name}", flush=True)
            time.sleep(3600)

    return frame.mapInArrow(stall, frame.schema)
