"""Has one of everything for the UI to show, and then holds a job open until the file `go` appears."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pyspark import TaskContext
from pyspark.sql import SparkSession

markup, go = sys.argv[1], Path("go").resolve()
spark = SparkSession.builder.appName(markup).config("my.password", "hunter2").getOrCreate()
context = spark.sparkContext


def uneven(index: int, numbers: Iterable[int]) -> Iterator[tuple[int, int]]:
    task = TaskContext.get()
    if index == 1 and task and task.attemptNumber() == 0:
        raise RuntimeError(f"{markup} at postgres://ann:hunter2@db.example")
    return ((number % 3, 1) for number in numbers)


def hold(index: int) -> int:
    while index == 0 and not go.exists():
        time.sleep(0.02)
    return index


# Job 0 retries a task, and job 1 skips a stage.
context.setJobGroup("counting", "Count by remainder")
counts = context.parallelize(range(60), 6).mapPartitionsWithIndex(uneven).reduceByKey(lambda a, b: a + b, 2)
assert sorted(counts.collect()) == [(0, 20), (1, 20), (2, 20)]
assert counts.count() == 3

# Job 2 fails.
context.setJobGroup("failing", "Divide by zero")
with suppress(Exception):
    spark.sql("SELECT 1 / id FROM range(0, 1, 1, 1)").collect()

context.setJobGroup("joining", "Join")
spark.sql(
    "SELECT a.id % 7 AS k, count(*) FROM range(0, 1000, 1, 4) a JOIN range(0, 100, 1, 2) b ON a.id = b.id GROUP BY 1"
).collect()

context.setJobGroup(markup, markup)
context.setLocalProperty("spark.scheduler.pool", markup)
print(context.uiWebUrl, context.applicationId, flush=True)
context.parallelize(range(3), 3).map(hold).collect()
print("done", flush=True)
sys.stdin.read()
