"""Reads one shuffle and one cache again and again, checking each answer, until /tmp/stop exists.

Once /tmp/hog exists, one task takes all the memory of its pod.
"""

import time
from collections.abc import Iterable
from operator import add
from pathlib import Path

from pyspark import SparkContext, TaskContext

ROWS, MAPS = 6000, 12


def slowly(rows: Iterable[int]) -> Iterable[int]:
    time.sleep(0.2)
    return rows


def hog(_: object) -> Iterable[bytes]:
    """It is the executor that holds a task's result, so it is the executor that the kernel kills."""
    while (task := TaskContext.get()) and task.attemptNumber() == 0:
        yield b"x" * 2**22


sc = SparkContext()
while len(sc.statusTracker().getExecutorInfos()) < 1 + 3:  # the driver is one
    time.sleep(0.1)
numbers = sc.range(ROWS, numSlices=MAPS).mapPartitions(slowly)
shuffled = numbers.map(lambda number: (number % 50, number)).reduceByKey(add, 6)
cached = numbers.map(lambda number: -number).cache()
last = False
while not last:
    last = Path("/tmp/stop").exists()
    if Path("/tmp/hog").exists():
        sc.range(1, numSlices=1).mapPartitions(hog).collect()
        Path("/tmp/hog").unlink()
    assert shuffled.values().mapPartitions(slowly).sum() == -cached.sum() == sum(range(ROWS))
    print("a right answer")
print("every answer was right")
