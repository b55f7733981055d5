"""Saves an RDD as a folder of files. Its tasks make the bytes, and the engine writes and commits them."""

from functools import partial
from typing import Any

from pyspark import RDD
from pyspark.errors import AnalysisException
from pyspark.serializers import AutoBatchedSerializer, BatchedSerializer, CPickleSerializer

from ferro_spark.gateway import jobs
from ferro_spark.gateway.functions import as_frames
from ferro_spark.gateway.patching import refuse_methods, replaces
from ferro_spark.gateway.paths import absolute
from ferro_spark.gateway.sources import HADOOP_FORMATS
from ferro_spark.worker.rdd import writing

refuse_methods(
    RDD,
    ["saveAsSequenceFile", *(f"saveAs{api}Hadoop{what}" for api in ("", "NewAPI") for what in ("File", "Dataset"))],
    HADOOP_FORMATS,
)


def save(rdd: RDD[Any], path: str, encode: writing.Encode, codec: str | None = None) -> None:
    folder = absolute(path)
    try:
        jobs.save(as_frames(rdd.mapPartitions(encode)), folder, codec)
    except AnalysisException as error:
        if error.getCondition() != "PATH_ALREADY_EXISTS":
            raise
        raise FileExistsError(f"Output directory {folder} already exists") from None


@replaces(RDD)
def saveAsTextFile(self: RDD[Any], path: str, compressionCodecClass: str | None = None) -> None:
    save(self, path, writing.as_lines, compressionCodecClass or None)


@replaces(RDD)
def saveAsPickleFile(self: RDD[Any], path: str, batchSize: int = 10) -> None:
    pickles = CPickleSerializer()
    serializer = BatchedSerializer(pickles, batchSize) if batchSize else AutoBatchedSerializer(pickles)
    save(self, path, partial(writing.as_frames, serializer))
