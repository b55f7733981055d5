"""The actions that bring rows to the program. PySpark builds the others on these."""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any

from pyspark import RDD, SparkContext
from pyspark.core.rdd import BoundedFloat
from pyspark.errors import PySparkRuntimeError

from ferro_spark.gateway import jobs
from ferro_spark.gateway.functions import chain_on
from ferro_spark.gateway.patching import extends, replaces
from ferro_spark.worker.rdd import narrow
from ferro_spark.worker.rdd.frames import load_rows


def rows_in(rdd: RDD[Any], partitions: Iterable[int] | None = None) -> list[Any]:
    if not rdd.ctx._jsc:
        raise PySparkRuntimeError("Cannot run a job on a stopped SparkContext.")
    wanted = range(rdd.getNumPartitions()) if partitions is None else partitions
    with closing(jobs.run(rdd._jrdd, wanted)) as frames:
        return list(load_rows(rdd._jrdd_deserializer, frames))


@extends(RDD)
def lookup(original: Callable[[Any, Any], list[Any]], self: RDD[Any], key: Any) -> list[Any]:
    """An interpreter that Ferro did not start hashes strings in its own way, so it cannot tell a key's partition."""
    if sys.flags.hash_randomization:
        return self.filter(lambda pair: bool(pair[0] == key)).values().collect()
    return original(self, key)


@replaces(RDD)
def collect(self: RDD[Any]) -> list[Any]:
    return rows_in(self)


@replaces(RDD)
def collectWithJobGroup(self: RDD[Any], groupId: str, description: str, interruptOnCancel: bool = False) -> list[Any]:
    self.ctx.setJobGroup(groupId, description, interruptOnCancel)
    return rows_in(self)


@replaces(SparkContext)
def runJob(
    self: SparkContext,
    rdd: RDD[Any],
    partitionFunc: Callable[[Iterable[Any]], Iterable[Any]],
    partitions: Iterable[int] | None = None,
    allowLocal: bool = False,
) -> list[Any]:
    return rows_in(rdd.mapPartitions(partitionFunc), partitions)


@replaces(RDD)
def toLocalIterator(self: RDD[Any], prefetchPartitions: bool = False) -> Iterator[Any]:
    return itertools.chain.from_iterable(rows_in(self, [partition]) for partition in range(self.getNumPartitions()))


@replaces(RDD)
def count(self: RDD[Any]) -> int:
    return int(sum(rows_in(chain_on(self, narrow.count))))


def exactly(value: float) -> BoundedFloat:
    """The approximate actions wait for the exact answer."""
    return BoundedFloat(value, 1.0, value, value)


@replaces(RDD)
def sumApprox(self: RDD[Any], timeout: int, confidence: float = 0.95) -> BoundedFloat:
    return exactly(float(self.sum()))


@replaces(RDD)
def meanApprox(self: RDD[Any], timeout: int, confidence: float = 0.95) -> BoundedFloat:
    return exactly(self.map(float).mean())


@replaces(RDD)
def countApproxDistinct(self: RDD[Any], relativeSD: float = 0.05) -> int:
    return self.distinct().count()
