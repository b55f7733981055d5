"""Reads one shuffle and one cache again and again, checking each answer, until /tmp/stop exists.

Once /tmp/hog exists, one task takes all the memory of its pod.
"""

import time
from collections.abc import Iterable
from operator import add
from pathlib import Path

from pyspark import SparkContext, TaskContext
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import IntegerType

ROWS, MAPS = 6000, 12


def slowly(rows: Iterable[int]) -> Iterable[int]:
    time.sleep(0.2)
    return rows


def length_of_hog(_: object) -> int:
    return 2 * 10**9 if (task := TaskContext.get()) and task.attemptNumber() == 0 else 1


def hog() -> None:
    """One value cannot spill, and it is the executor that makes it, so it is the executor that the kernel kills."""
    row = SparkSession.builder.getOrCreate().range(0, 1, 1, 1)
    row.select(F.md5(F.repeat(F.lit("x"), F.udf(length_of_hog, IntegerType())("id")))).collect()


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
        hog()
        Path("/tmp/hog").unlink()
    assert shuffled.values().mapPartitions(slowly).sum() == -cached.sum() == sum(range(ROWS))
    print("a right answer")
print("every answer was right")
