"""Transformations that need no shuffle."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from pyspark import RDD, SparkContext, StorageLevel
from pyspark.serializers import BatchedSerializer, CartesianDeserializer, PairDeserializer

from ferro_spark.gateway.driver import release_unused
from ferro_spark.gateway.functions import chain_on, function_node
from ferro_spark.gateway.lineage import check_partition_count, concat_node, pair_node
from ferro_spark.gateway.parallelize import even_ranges
from ferro_spark.gateway.patching import refuse_methods, replaces
from ferro_spark.gateway.shuffles import deal_out
from ferro_spark.worker.rdd import narrow, piping

Function = Callable[[Any], Any]
# Both sides of a zip are cut into batches of this many rows, so that their frames line up.
ZIPPED_TOGETHER = 100

refuse_methods(RDD, ["withResources"], "resource profiles")


@replaces(RDD)
def map_(self: RDD[Any], f: Function, preservesPartitioning: bool = False) -> RDD[Any]:
    return chain_on(self, narrow.map_rows, f, keeps_keys=preservesPartitioning)


@replaces(RDD)
def flatMap(self: RDD[Any], f: Function, preservesPartitioning: bool = False) -> RDD[Any]:
    return chain_on(self, narrow.flat_map, f, keeps_keys=preservesPartitioning)


@replaces(RDD)
def filter_(self: RDD[Any], f: Function) -> RDD[Any]:
    return chain_on(self, narrow.filter_rows, f, keeps_keys=True)


@replaces(RDD)
def keyBy(self: RDD[Any], f: Function) -> RDD[Any]:
    return chain_on(self, narrow.key_by, f)


@replaces(RDD)
def mapValues(self: RDD[Any], f: Function) -> RDD[Any]:
    return chain_on(self, narrow.map_values, f, keeps_keys=True)


@replaces(RDD)
def flatMapValues(self: RDD[Any], f: Function) -> RDD[Any]:
    return chain_on(self, narrow.flat_map_values, f, keeps_keys=True)


@replaces(RDD)
def keys(self: RDD[Any]) -> RDD[Any]:
    return chain_on(self, narrow.pick, 0)


@replaces(RDD)
def values(self: RDD[Any]) -> RDD[Any]:
    return chain_on(self, narrow.pick, 1)


@replaces(RDD)
def pipe(self: RDD[Any], command: str, env: dict[str, str] | None = None, checkCode: bool = False) -> RDD[Any]:
    return chain_on(self, piping.pipe, command, env or {}, checkCode)


@replaces(RDD)
def union(self: RDD[Any], other: RDD[Any]) -> RDD[Any]:
    return self.ctx.union([self, other])


@replaces(SparkContext)
def union_(self: SparkContext, rdds: Sequence[RDD[Any]]) -> RDD[Any]:
    """RDDs with the same partitioner are united partition by partition, which spares a join its shuffle."""
    if any(rdd._jrdd_deserializer != rdds[0]._jrdd_deserializer for rdd in rdds):
        rdds = [rdd._reserialize() for rdd in rdds]
    parts = [[(side, partition) for partition in range(rdd.getNumPartitions())] for side, rdd in enumerate(rdds)]
    partitioner = rdds[0].partitioner
    aligned = partitioner is not None and all(rdd.partitioner == partitioner for rdd in rdds)
    layout = zip(*parts, strict=True) if aligned else ([part] for side in parts for part in side)
    united = RDD[Any](concat_node([rdd._jrdd for rdd in rdds], layout), self, rdds[0]._jrdd_deserializer)
    united.partitioner = partitioner if aligned else None
    return united


@replaces(RDD)
def coalesce(self: RDD[Any], numPartitions: int, shuffle: bool = False) -> RDD[Any]:
    if numPartitions <= 0:
        raise ValueError("Number of partitions must be positive.")
    if shuffle:
        return deal_out(self, numPartitions)
    before = self.getNumPartitions()
    layout = ([(0, partition) for partition in group] for group in even_ranges(before, min(before, numPartitions)))
    return RDD(concat_node([self._jrdd], layout), self.ctx, self._jrdd_deserializer)


@replaces(RDD)
def cartesian(self: RDD[Any], other: RDD[Any]) -> RDD[Any]:
    left, right = in_single_frames(self), in_single_frames(other)
    check_partition_count(left.getNumPartitions() * right.getNumPartitions())
    layout = itertools.product(range(left.getNumPartitions()), range(right.getNumPartitions()))
    deserializer = CartesianDeserializer(left._jrdd_deserializer, right._jrdd_deserializer)
    return RDD(pair_node(left._jrdd, right._jrdd, layout, cartesian=True), self.ctx, deserializer)


def in_single_frames(rdd: RDD[Any]) -> RDD[Any]:
    """A batch of pairs takes two frames, which another pairing would tear apart."""
    return rdd._reserialize() if isinstance(rdd._jrdd_deserializer, CartesianDeserializer | PairDeserializer) else rdd


@replaces(RDD)
def zip_(self: RDD[Any], other: RDD[Any]) -> RDD[Any]:
    if self.getNumPartitions() != other.getNumPartitions():
        raise ValueError("Can only zip with RDD which has the same number of partitions")
    batches = BatchedSerializer(self.ctx._unbatched_serializer, ZIPPED_TOGETHER)
    left, right = (function_node(rdd.mapPartitions(iter), batches) for rdd in (self, other))
    node = pair_node(left, right, ((index, index) for index in range(self.getNumPartitions())), cartesian=False)
    return RDD(node, self.ctx, PairDeserializer(batches, batches))


@replaces(SparkContext)
def _getJavaStorageLevel(self: SparkContext, storageLevel: StorageLevel) -> StorageLevel:
    if not isinstance(storageLevel, StorageLevel):
        raise TypeError("storageLevel must be of type pyspark.StorageLevel")
    return storageLevel


@replaces(RDD)
def getStorageLevel(self: RDD[Any]) -> StorageLevel:
    level: StorageLevel = self._jrdd.level
    return level


@replaces(RDD)
def cleanShuffleDependencies(self: RDD[Any], blocking: bool = False) -> None:
    """A shuffle goes when nothing refers to it any more. This hurries those along."""
    release_unused()
