"""RDDs from files. The program lists the files and plans the splits; each task reads its own, in Python."""

import math
import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from pyspark import RDD, SparkContext
from pyspark.serializers import BatchedSerializer, CPickleSerializer

from ferro_spark.gateway.lineage import lazy_frames_node
from ferro_spark.gateway.patching import refuse, refuse_methods, replaces
from ferro_spark.gateway.paths import list_files, patterns_in
from ferro_spark.worker.rdd import reading
from ferro_spark.worker.rdd.formats import codec_of
from ferro_spark.worker.rdd.reading import Split

Files = list[tuple[str, int]]
Partitions = Iterable[list[Split]]

# These give the partitions that Spark gives on a local file system.
BLOCK_BYTES = 32 << 20
LONGEST_LAST_SPLIT = 1.1
OPENING_COST = 4 << 20
LARGEST_BINARY_PARTITION = 128 << 20

OTHER_CODECS = (".deflate", ".lz4", ".snappy", ".zst")
HADOOP_FORMATS = "Hadoop formats and sequence files, which need a JVM. Use text or pickle files, or a DataFrame"

refuse_methods(
    SparkContext, ["sequenceFile", "hadoopFile", "hadoopRDD", "newAPIHadoopFile", "newAPIHadoopRDD"], HADOOP_FORMATS
)


def read_splits(context: SparkContext, plan: Callable[[], Partitions], read: Callable[[Any], Any]) -> RDD[Any]:
    """The result is pipelined, so rows go from the file to the program's functions without being pickled."""
    splits = lazy_frames_node(lambda: [[pickle.dumps(partition)] for partition in plan()])
    return RDD[Any](splits, context, BatchedSerializer(CPickleSerializer())).mapPartitions(read)


def read_files(
    context: SparkContext, path: str, plan: Callable[[Files], Partitions], read: Any, skip_folders: bool = False
) -> RDD[Any]:
    patterns = patterns_in(path)
    return read_splits(context, lambda: plan(list(list_files(patterns, skip_folders))), read)


def cut(path: str, size: int, length: int) -> Iterator[list[Split]]:
    start = 0
    while start < size:
        end = start + length if (size - start) / length > LONGEST_LAST_SPLIT else size
        yield [Split(path, start, end)]
        start = end


def pack(files: Files, size: float) -> Iterator[list[Split]]:
    """Whole files, together until they reach the size."""
    partition, total = [], 0
    for path, length in files:
        partition.append(Split(path, 0, length))
        total += length
        if total >= size > 0:
            yield partition
            partition, total = [], 0
    if partition:
        yield partition


def total_size(files: Files) -> int:
    return sum(size for _, size in files)


def decodable(files: Files) -> Files:
    for path, _ in files:
        if path.endswith(OTHER_CODECS):
            refuse(f"{os.path.splitext(path)[1]} files in RDDs, such as {path}. It reads .gz and .bz2")
    return files


@replaces(SparkContext)
def textFile(self: SparkContext, name: str, minPartitions: int | None = None, use_unicode: bool = True) -> RDD[Any]:
    wanted = minPartitions or self.defaultMinPartitions

    def plan(files: Files) -> Partitions:
        length = max(1, min(total_size(files) // wanted, BLOCK_BYTES))
        return [
            split for path, size in decodable(files) for split in cut(path, size, size if codec_of(path) else length)
        ]

    return read_files(self, name, plan, partial(reading.lines, use_unicode))


@replaces(SparkContext)
def wholeTextFiles(
    self: SparkContext, path: str, minPartitions: int | None = None, use_unicode: bool = True
) -> RDD[Any]:
    wanted = minPartitions or self.defaultMinPartitions

    def plan(files: Files) -> Partitions:
        return pack(decodable(files), math.ceil(total_size(files) / wanted))

    return read_files(self, path, plan, partial(reading.whole_texts, use_unicode), skip_folders=True)


@replaces(SparkContext)
def binaryFiles(self: SparkContext, path: str, minPartitions: int | None = None) -> RDD[Any]:
    wanted = max(minPartitions or 0, self.defaultParallelism)

    def plan(files: Files) -> Partitions:
        share = (total_size(files) + OPENING_COST * len(files)) // wanted
        return pack(files, min(LARGEST_BINARY_PARTITION, max(OPENING_COST, share)))

    return read_files(self, path, plan, reading.whole_binaries, skip_folders=True)


@replaces(SparkContext)
def binaryRecords(self: SparkContext, path: str, recordLength: int) -> RDD[Any]:
    if recordLength <= 0:
        raise ValueError(f"A record's length must be positive, not {recordLength}.")
    length = max(1, BLOCK_BYTES // recordLength) * recordLength

    def plan(files: Files) -> Partitions:
        return [split for name, size in files for split in cut(name, size, length)]

    return read_files(self, path, plan, partial(reading.records, recordLength))


@replaces(SparkContext)
def pickleFile(self: SparkContext, name: str, minPartitions: int | None = None) -> RDD[Any]:
    return read_files(self, name, partial(pack, size=1), partial(reading.pickled_rows, CPickleSerializer()))
