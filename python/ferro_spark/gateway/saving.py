"""Saves an RDD as a folder of files: all of them, or none."""

import os
import shutil
import uuid
from functools import partial
from pathlib import Path
from typing import Any

from pyspark import RDD
from pyspark.serializers import AutoBatchedSerializer, BatchedSerializer, CPickleSerializer

from ferro_spark.gateway.patching import refuse, refuse_methods, replaces
from ferro_spark.gateway.paths import local_path
from ferro_spark.gateway.sources import HADOOP_FORMATS
from ferro_spark.worker.rdd import writing

ENDINGS = {
    None: "",
    "org.apache.hadoop.io.compress.GzipCodec": ".gz",
    "org.apache.hadoop.io.compress.BZip2Codec": ".bz2",
}
REMOVAL_ATTEMPTS = 10

refuse_methods(
    RDD,
    ["saveAsSequenceFile", *(f"saveAs{api}Hadoop{what}" for api in ("", "NewAPI") for what in ("File", "Dataset"))],
    HADOOP_FORMATS,
)


def save(rdd: RDD[Any], path: str, encode: writing.Encode, ending: str = "") -> list[Path]:
    """Every attempt at a task writes a file of its own. Only those that the job's result names are kept."""
    folder = Path(local_path(path))
    try:
        folder.mkdir(parents=True)
    except FileExistsError:
        raise FileExistsError(f"Output directory file:{folder} already exists") from None
    try:
        staging = folder / f"_temporary-{uuid.uuid4().hex}"
        staging.mkdir()
        written = rdd.mapPartitions(partial(writing.write_attempt, str(staging), ending, encode)).collect()
        if not all(os.path.isfile(file) and os.path.getsize(file) == size for file, size in written):
            raise OSError(writing.NOT_SHARED.format(folder))
        parts = [Path(file).rename(folder / f"part-{index:05}{ending}") for index, (file, _) in enumerate(written)]
        remove(staging)
        (folder / "_SUCCESS").touch()
        return parts
    except BaseException:
        remove(folder)
        raise


def remove(folder: Path) -> None:
    """A task that is being killed may still add a file meanwhile."""
    for _ in range(REMOVAL_ATTEMPTS):
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            return


@replaces(RDD)
def saveAsTextFile(self: RDD[Any], path: str, compressionCodecClass: str | None = None) -> None:
    ending = ENDINGS.get(compressionCodecClass or None)
    if ending is None:
        refuse(f"the codec {compressionCodecClass}. It has GzipCodec and BZip2Codec")
    save(self, path, writing.as_lines, ending)


@replaces(RDD)
def saveAsPickleFile(self: RDD[Any], path: str, batchSize: int = 10) -> None:
    pickles = CPickleSerializer()
    serializer = BatchedSerializer(pickles, batchSize) if batchSize else AutoBatchedSerializer(pickles)
    save(self, path, partial(writing.as_frames, serializer))
