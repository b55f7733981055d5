"""Starts a SparkContext."""

import os
import sys
from collections.abc import Callable, Iterable
from typing import Any

from pyspark import SparkConf, SparkContext
from pyspark.serializers import AutoBatchedSerializer, BatchedSerializer, CPickleSerializer
from pyspark.traceback_utils import CallSite

from ferro_spark.attach import submitted_lists
from ferro_spark.gateway import driver, files, sessions
from ferro_spark.gateway.backend import Backend, NoJvm
from ferro_spark.gateway.patching import replaces
from ferro_spark.gateway.status import Tracker
from ferro_spark.worker.rdd.frames import dump_rows

# `ferro submit` has settled these, whatever the program says.
SETTLED = ("spark.master", "spark.app.id")
ENVIRONMENT_PREFIX = "spark.executorEnv."

system_properties: dict[str, str] = {}
set_system_property = system_properties.__setitem__
get_system_property = system_properties.get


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
        submitted = submitted_lists()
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
