"""RDDs from files. The program cuts the driver's listing into partitions as Hadoop would, and the engine reads them."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any, Literal, NamedTuple

from pyspark import RDD, SparkContext
from pyspark.serializers import CPickleSerializer

from ferro_spark.gateway import driver
from ferro_spark.gateway.functions import frames_of
from ferro_spark.gateway.lineage import MOST_PARTITIONS, Node, check_partition_count
from ferro_spark.gateway.patching import refuse_methods, replaces
from ferro_spark.gateway.paths import File, list_files, patterns_in
from ferro_spark.worker.rdd import reading


class Split(NamedTuple):
    file: File
    start: int
    end: int


Files = list[File]
Partitions = Iterable[list[Split]]
# What the engine gives of each split: blocks of lines, or its bytes as they are stored or decompressed.
Form = Literal["Lines", "Stored", "Expanded"]

# These give the partitions that Spark gives on a local file system and on S3.
BLOCK_BYTES = 32 << 20
LONGEST_LAST_SPLIT = 1.1
OPENING_COST = 4 << 20
LARGEST_BINARY_PARTITION = 128 << 20

COMPRESSED = (".bz2", ".deflate", ".gz", ".gzip", ".lz4", ".snappy", ".zst", ".zstd")
HADOOP_FORMATS = "Hadoop formats and sequence files, which need a JVM. Use text or pickle files, or a DataFrame"

refuse_methods(
    SparkContext, ["sequenceFile", "hadoopFile", "hadoopRDD", "newAPIHadoopFile", "newAPIHadoopRDD"], HADOOP_FORMATS
)


def read_splits(context: SparkContext, plan: Callable[[], Partitions], form: Form, read: Any) -> RDD[Any]:
    """The result is pipelined, so rows go from the file to the program's functions without being pickled."""

    @functools.cache
    def partitions() -> list[list[Split]]:
        planned = list(islice(plan(), MOST_PARTITIONS + 1))
        check_partition_count(len(planned))
        return planned

    def recipe(_parents: list[int]) -> driver.Packet:
        ranges = [[(split.start, split.end) for split in splits] for splits in partitions()]
        return {"form": form, "partitions": ranges}, [split.file.listed for splits in partitions() for split in splits]

    return frames_of(context, Node("files", lambda: len(partitions()), recipe)).mapPartitions(read)


def listing(path: str, skip_folders: bool = False) -> Callable[[], Files]:
    """The files are listed no sooner than they must be."""
    patterns = patterns_in(path)
    return lambda: list(list_files(patterns, skip_folders))


def cut(file: File, length: int) -> Iterator[Split]:
    start = 0
    while start < file.size:
        end = start + length if (file.size - start) / length > LONGEST_LAST_SPLIT else file.size
        yield Split(file, start, end)
        start = end


def pack(files: Files, size: float) -> Iterator[list[Split]]:
    """Whole files, together until they reach the size."""
    partition, total = [], 0
    for file in files:
        partition.append(Split(file, 0, file.size))
        total += file.size
        if total >= size > 0:
            yield partition
            partition, total = [], 0
    if partition:
        yield partition


def total_size(files: Files) -> int:
    return sum(file.size for file in files)


@replaces(SparkContext)
def textFile(self: SparkContext, name: str, minPartitions: int | None = None, use_unicode: bool = True) -> RDD[Any]:
    wanted, find = minPartitions or self.defaultMinPartitions, listing(name)

    def plan() -> Partitions:
        length = max(1, min(total_size(files := find()) // wanted, BLOCK_BYTES))
        for file in files:
            for _, start, end in cut(file, file.size if file.path.endswith(COMPRESSED) else length):
                # Hadoop gives a split also the line that starts just behind it.
                yield [Split(file, start and start + 1, min(end + 1, file.size))]

    return read_splits(self, plan, "Lines", partial(reading.lines, use_unicode))


@replaces(SparkContext)
def wholeTextFiles(
    self: SparkContext, path: str, minPartitions: int | None = None, use_unicode: bool = True
) -> RDD[Any]:
    wanted, find = minPartitions or self.defaultMinPartitions, listing(path, skip_folders=True)

    def plan() -> Partitions:
        return pack(files := find(), math.ceil(total_size(files) / wanted))

    return read_splits(self, plan, "Expanded", partial(reading.whole_texts, use_unicode))


@replaces(SparkContext)
def binaryFiles(self: SparkContext, path: str, minPartitions: int | None = None) -> RDD[Any]:
    wanted, find = max(minPartitions or 0, self.defaultParallelism), listing(path, skip_folders=True)

    def plan() -> Partitions:
        share = (total_size(files := find()) + OPENING_COST * len(files)) // wanted
        return pack(files, min(LARGEST_BINARY_PARTITION, max(OPENING_COST, share)))

    return read_splits(self, plan, "Stored", reading.whole_binaries)


@replaces(SparkContext)
def binaryRecords(self: SparkContext, path: str, recordLength: int) -> RDD[Any]:
    if recordLength <= 0:
        raise ValueError(f"A record's length must be positive, not {recordLength}.")
    length, find = max(1, BLOCK_BYTES // recordLength) * recordLength, listing(path)

    def plan() -> Partitions:
        return ([split] for file in find() for split in cut(file, length))

    return read_splits(self, plan, "Stored", partial(reading.records, recordLength))


@replaces(SparkContext)
def pickleFile(self: SparkContext, name: str, minPartitions: int | None = None) -> RDD[Any]:
    find = listing(name)
    return read_splits(self, lambda: pack(find(), 1), "Stored", partial(reading.pickled_rows, CPickleSerializer()))
