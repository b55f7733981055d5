"""Starts and stops a SparkContext, and answers what it asks of its Java counterpart."""

import getpass
import os
import sys
import time
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

import pyspark
from pyspark import SparkConf, SparkContext
from pyspark.serializers import AutoBatchedSerializer, BatchedSerializer, CPickleSerializer
from pyspark.traceback_utils import CallSite

from ferro_spark.gateway import driver, files, hadoop, jobs, lineage, sessions
from ferro_spark.gateway.broadcasts import Broadcasts
from ferro_spark.gateway.parallelize import distribute
from ferro_spark.gateway.patching import refuse, replaces
from ferro_spark.gateway.properties import LocalProperties, local_properties, valid_tag
from ferro_spark.gateway.status import Tracker
from ferro_spark.worker.rdd.frames import dump_rows

# `ferro submit` has settled these, whatever the program says.
SETTLED = ("spark.master", "spark.app.id")
ENVIRONMENT_PREFIX = "spark.executorEnv."

system_properties: dict[str, str] = {}
set_system_property = system_properties.__setitem__
get_system_property = system_properties.get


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


def start(
    self: Any,
    master: str | None = None,
    appName: str | None = None,
    sparkHome: str | None = None,
    pyFiles: list[str] | None = None,
    environment: dict[str, Any] | None = None,
    batchSize: int = 0,
    serializer: Any = None,
    conf: SparkConf | None = None,
    **_jvm_and_profilers: object,
) -> None:
    """SparkContext.__init__"""
    caller = sys._getframe(2)
    self._callsite = CallSite(caller.f_code.co_name, caller.f_code.co_filename, caller.f_lineno)
    self._conf, slots = settle(conf, appName, environment)
    self.master, self.appName = self._conf.get("spark.master"), self._conf.get("spark.app.name")
    self.sparkHome = sparkHome
    self.environment = {
        key.removeprefix(ENVIRONMENT_PREFIX): value
        for key, value in self._conf.getAll()
        if key.startswith(ENVIRONMENT_PREFIX)
    }
    self.pythonExec, self.pythonVer = sys.executable, "{}.{}".format(*sys.version_info)
    self._batchSize, self._unbatched_serializer = batchSize, (pickles := serializer or CPickleSerializer())
    self.serializer = BatchedSerializer(pickles, batchSize) if batchSize else AutoBatchedSerializer(pickles)
    self._encryption_enabled, self.profiler_collector = False, None
    self._temp_dir = str(files.root().parent)
    self._jvm, self._jsc = NoJvm(self), Backend(self._conf, slots)
    self._pickled_broadcast_vars = self._jsc.broadcasts
    SparkContext._ensure_initialized(self)
    try:
        # The launcher has added the lists that the application was submitted with.
        submitted = [os.environ.get(f"FERRO_{name}") for name in ("FILES", "PY_FILES", "ARCHIVES")]
        lists = (self._conf.get(key, "") for key in ("spark.files", "spark.submit.pyFiles", "spark.archives"))
        self._jsc.files.add_lists(*("" if paths in submitted else paths for paths in lists))
        for path in pyFiles or []:
            self.addPyFile(path)
    except BaseException:
        self.stop()
        raise


def settle(conf: SparkConf | None, name: str | None, environment: dict[str, Any] | None) -> tuple[SparkConf, int]:
    """The context's settings, and the number of tasks that run at a time."""
    info = driver.call("info")[0]
    settings = SparkConf().setAll(
        [
            *info["settings"].items(),
            *((key, value) for key, value in system_properties.items() if key.startswith("spark.")),
            *sessions.current_settings().items(),
            *(conf.getAll() if conf else []),
            *([("spark.app.name", name)] if name else []),
            *((ENVIRONMENT_PREFIX + key, value) for key, value in (environment or {}).items()),
            *((key, info["settings"][key]) for key in SETTLED if key in info["settings"]),
        ]
    )
    settings.setIfMissing("spark.app.name", os.path.basename(sys.argv[0]))
    driver.call("configure", settings=dict(settings.getAll()))
    return settings, max(1, info["slots"])


@replaces(SparkContext)
def _serialize_to_jvm(
    self: SparkContext, data: Iterable[Any], serializer: Any, reader_func: Callable[[Any], Any], server_func: object
) -> Any:
    return reader_func(list(dump_rows(serializer, data)))


@replaces(SparkContext)
def addPyFile(self: SparkContext, path: str) -> None:
    self._jsc.files.add_python_file(path)


@replaces(SparkContext)
def statusTracker(self: SparkContext) -> Tracker:
    return Tracker()


SparkContext.listFiles = property(lambda self: list(self._jsc.files.files))  # type: ignore[method-assign, assignment]
SparkContext.listArchives = property(lambda self: list(self._jsc.files.archives))  # type: ignore[method-assign, assignment]
