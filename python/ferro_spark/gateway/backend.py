"""Answers what a SparkContext asks of its Java counterpart."""

import getpass
import os
import time
from types import SimpleNamespace
from typing import Any

import pyspark
from pyspark import SparkConf, SparkContext

from ferro_spark.gateway import driver, files, hadoop, jobs, lineage, sessions
from ferro_spark.gateway.broadcasts import Broadcasts
from ferro_spark.gateway.parallelize import distribute
from ferro_spark.gateway.patching import refuse
from ferro_spark.gateway.properties import LocalProperties, local_properties, valid_tag


class Backend:
    """A SparkContext's `_jsc`. The methods in camel case are those that PySpark calls."""

    def __init__(self, conf: SparkConf, slots: int) -> None:
        self.settings, self.slots = conf, slots
        self.started = int(time.time() * 1000)
        self.broadcasts = Broadcasts()
        self.files = files.AddedFiles()
        self.checkpoint_folder: str | None = None
        # A view may need these long after the program has dropped the DataFrame.
        self.read_by_dataframes: list[lineage.Definition] = []

    def __getattr__(self, name: str) -> Any:
        if name in vars(LocalProperties):
            return getattr(local_properties, name)
        return getattr(NoJvm(), name)

    def sc(self) -> "Backend":
        return self

    def stop(self) -> None:
        jobs.cancel("all")
        local_properties.values = {}
        sessions.stop_all()
        self.files.withdraw()
        for resource in [*lineage.definitions, *self.broadcasts.all]:
            resource.release()  # type: ignore[attr-defined]
        driver.release_unused()

    def hadoopConfiguration(self) -> hadoop.Configuration:
        return hadoop.Configuration(self.settings)

    def version(self) -> str:
        return pyspark.__version__

    def applicationId(self) -> str | None:
        return self.settings.get("spark.app.id")

    def startTime(self) -> int:
        return self.started

    def sparkUser(self) -> str:
        try:
            return os.environ.get("SPARK_USER") or getpass.getuser()
        except (KeyError, OSError):  # a pod may run as a user without a name
            return str(os.getuid())

    def uiWebUrl(self) -> object:
        url = driver.call("info")[0]["ui"]
        return SimpleNamespace(nonEmpty=lambda: bool(url), get=lambda: url)

    def resources(self) -> dict[str, object]:
        return {}

    def setLogLevel(self, level: str) -> None:
        """Ferro logs only what needs attention, so there is nothing to turn down."""
        if level.upper() not in ("ALL", "DEBUG", "ERROR", "FATAL", "INFO", "OFF", "TRACE", "WARN"):
            raise ValueError(f"{level} is not a log level.")

    def defaultParallelism(self) -> int:
        return int(self.settings.get("spark.default.parallelism") or self.slots)

    def defaultMinPartitions(self) -> int:
        return min(self.defaultParallelism(), 2)

    def emptyRDD(self) -> lineage.Node:
        return lineage.concat_node([], [])

    def broadcast(self, path: str) -> object:
        return self.broadcasts.create(path)

    def addFile(self, path: str, recursive: bool) -> None:
        self.files.add_file(path, recursive)

    def addArchive(self, path: str) -> None:
        self.files.add_archive(path)

    def cancelJobGroup(self, group: str) -> None:
        jobs.cancel({"group": group})

    def cancelJobsWithTag(self, tag: str) -> None:
        jobs.cancel({"tag": valid_tag(tag)})

    def cancelAllJobs(self) -> None:
        jobs.cancel("all")


class NoJvm:
    """A SparkContext's `_jvm`. It has only what `parallelize` and `broadcast` call."""

    def __init__(self, context: SparkContext | None = None) -> None:
        self.PythonRDD = SimpleNamespace(
            setupBroadcast=lambda path: path,
            readRDDFromFile=lambda _backend, frames, slices: context and distribute(context, frames, slices),
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        refuse(f"calls into the JVM, such as `{name}`")
