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
from ferro_spark.gateway.paths import local_path
from ferro_spark.gateway.saving import save
from ferro_spark.gateway.sources import read_splits
from ferro_spark.worker.rdd import reading, writing


@replaces(SparkContext)
def setCheckpointDir(self: SparkContext, dirName: str) -> None:
    folder = os.path.join(local_path(dirName), str(uuid.uuid4()))
    os.makedirs(folder)
    self._jsc.checkpoint_folder = f"file:{folder}"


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
    parts = save(frames_of(context, node), path, partial(writing.as_frames, NoOpSerializer()))
    splits = [[reading.Split(str(part), 0, part.stat().st_size)] for part in parts]
    node.become(as_frames(read_splits(context, lambda: splits, reading.frames)))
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
