"""Transformations that shuffle. PySpark builds its joins, sorts and other aggregations on these."""

import operator
from collections.abc import Callable
from typing import Any

import pyspark.core.rdd
from pyspark import RDD
from pyspark.core.rdd import Partitioner, portable_hash
from pyspark.serializers import BatchedSerializer

from ferro_spark.gateway.functions import as_frames, chain_on
from ferro_spark.gateway.lineage import check_partition_count, shuffle_node
from ferro_spark.gateway.patching import extends, replaces
from ferro_spark.worker.rdd import merging, partitioning, sorting

Hash = Callable[[Any], int]
# Up to this number, a shuffle's default partitions are always as many as in Spark.
FEW_PARTITIONS = 200

pyspark.core.rdd.ExternalSorter = sorting.Sorter  # type: ignore[attr-defined, assignment]


def shuffle(rdd: RDD[Any], partitions: int, route: Callable[..., Any], *first: object) -> RDD[Any]:
    if (partitions := operator.index(partitions)) < 1:
        if rdd.getNumPartitions():
            raise ValueError("Number of partitions must be positive.")
        return rdd.ctx.emptyRDD()
    check_partition_count(partitions)
    serializer = rdd.ctx._unbatched_serializer
    routed = as_frames(chain_on(rdd, route, *first, partitions, serializer))
    return RDD(shuffle_node(routed, partitions), rdd.ctx, BatchedSerializer(serializer))


def deal_out(rdd: RDD[Any], partitions: int) -> RDD[Any]:
    return shuffle(rdd, partitions, partitioning.in_turn)


@replaces(RDD)
def partitionBy(self: RDD[Any], numPartitions: int | None, partitionFunc: Hash = portable_hash) -> RDD[Any]:
    partitions = self._defaultReducePartitions() if numPartitions is None else numPartitions
    partitioner = Partitioner(partitions, partitionFunc)
    if self.partitioner == partitioner:
        return self
    shuffled = shuffle(self, partitions, partitioning.by_key, partitionFunc)
    shuffled.partitioner = partitioner
    return shuffled


@extends(RDD)
def _defaultReducePartitions(original: Callable[[RDD[Any]], int], self: RDD[Any]) -> int:
    """A loop that unites an RDD with one made from it doubles its partitions in every round. This stops that."""
    partitions = original(self)
    if partitions <= FEW_PARTITIONS or self.ctx._conf.contains("spark.default.parallelism"):
        return partitions
    lineage = list((getattr(self, "_prev_jrdd", None) or self._jrdd).lineage())
    of_sources = sum(node.size() for node in lineage if not node.parents)
    widest = max((node.size() for node in lineage if node.kind in ("shuffle", "pair")), default=0)
    return int(min(partitions, max(FEW_PARTITIONS, of_sources, widest)))


@replaces(RDD)
def combineByKey(
    self: RDD[Any],
    createCombiner: Callable[[Any], Any] | None,
    mergeValue: merging.Merge,
    mergeCombiners: merging.Merge,
    numPartitions: int | None = None,
    partitionFunc: Hash = portable_hash,
) -> RDD[Any]:
    limit = self._memory_limit()
    combined = chain_on(self, merging.combine_before_shuffle, createCombiner, mergeValue, limit, keeps_keys=True)
    shuffled = combined.partitionBy(numPartitions, partitionFunc)
    return chain_on(shuffled, merging.merge_all, mergeCombiners, limit, keeps_keys=True)


@replaces(RDD)
def reduceByKey(
    self: RDD[Any], func: merging.Merge, numPartitions: int | None = None, partitionFunc: Hash = portable_hash
) -> RDD[Any]:
    return combineByKey(self, None, func, func, numPartitions, partitionFunc)


@replaces(RDD)
def groupByKey(self: RDD[Any], numPartitions: int | None = None, partitionFunc: Hash = portable_hash) -> RDD[Any]:
    limit = self._memory_limit()
    grouped = chain_on(self, merging.group_before_shuffle, limit, keeps_keys=True)
    return chain_on(grouped.partitionBy(numPartitions, partitionFunc), merging.group_all, limit, keeps_keys=True)
