"""Checkpoints. Each is made just before the first job that needs its RDD, which is thus computed only once."""

import os
import uuid
from functools import partial
from typing import Any

from pyspark import RDD, SparkContext, StorageLevel
from pyspark.errors import PySparkRuntimeError
from pyspark.serializers import NoOpSerializer

from ferro_spark.gateway.functions import as_frames, frames_of
from ferro_spark.gateway.lineage import Node
from ferro_spark.gateway.patching import replaces
from ferro_spark.gateway.paths import absolute, is_on_s3, list_files
from ferro_spark.gateway.saving import save
from ferro_spark.gateway.sources import pack, read_splits
from ferro_spark.worker.rdd import reading, writing


@replaces(SparkContext)
def setCheckpointDir(self: SparkContext, dirName: str) -> None:
    folder = f"{absolute(dirName).rstrip('/')}/{uuid.uuid4()}"
    if not is_on_s3(folder):
        os.makedirs(folder.removeprefix("file:"))
    self._jsc.checkpoint_folder = folder


@replaces(SparkContext)
def getCheckpointDir(self: SparkContext) -> str | None:
    folder: str | None = self._jsc.checkpoint_folder
    return folder


@replaces(RDD)
def checkpoint(self: RDD[Any]) -> None:
    if not (folder := self.ctx.getCheckpointDir()):
        raise PySparkRuntimeError("Checkpoint directory has not been set in the SparkContext")
    self.is_checkpointed = True
    if not self._jrdd.checkpoint_file:
        self._jrdd.make_checkpoint = partial(write_checkpoint, self.ctx, f"{folder}/rdd-{self.id()}")


def write_checkpoint(context: SparkContext, path: str, node: Node) -> None:
    save(frames_of(context, node), path, partial(writing.as_frames, NoOpSerializer()))
    # The numbers in the names have five digits or more.
    parts = sorted(list_files([path], skip_folders=True), key=lambda part: (len(part.path), part.path))
    node.become(as_frames(read_splits(context, lambda: pack(parts, 1), "Stored", reading.saved_frames)))
    node.checkpoint_file = path


@replaces(RDD)
def localCheckpoint(self: RDD[Any]) -> None:
    """The driver keeps the lineage, to compute lost blocks again."""
    self.is_checkpointed = True
    if not self._jrdd.is_persisted:
        self._jrdd.persist(StorageLevel.MEMORY_AND_DISK)
    self._jrdd.locally_checkpointed = True


@replaces(RDD)
def isLocallyCheckpointed(self: RDD[Any]) -> bool:
    return bool(self._jrdd.locally_checkpointed)


@replaces(RDD)
def isCheckpointed(self: RDD[Any]) -> bool:
    node = self._jrdd
    return bool(node.checkpoint_file or (node.locally_checkpointed and node.definition))


@replaces(RDD)
def getCheckpointFile(self: RDD[Any]) -> str | None:
    path: str | None = self._jrdd.checkpoint_file
    return path
