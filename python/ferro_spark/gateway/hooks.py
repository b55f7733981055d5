"""The ways into the RDD API. Each loads the gateway when it is first used."""

import functools
import gc
import importlib
import json
import uuid
from collections.abc import Callable, Iterator
from itertools import chain, islice
from types import SimpleNamespace
from typing import Any

import pyspark
import pyspark.util
from pyspark.errors import PySparkNotImplementedError
from pyspark.sql.connect.client import SparkConnectClient
from pyspark.sql.connect.dataframe import ArrowTableToRowsConversion, DataFrame  # type: ignore[attr-defined]
from pyspark.sql.connect.session import SparkSession

from ferro_spark.gateway.channel import connect
from ferro_spark.gateway.properties import local_properties

NEEDS_FULL_PACKAGE = (
    "SparkContext and RDDs are not in pyspark-client. Run `pip uninstall pyspark-client`, then "
    f"`pip install 'pyspark[connect]=={pyspark.__version__}'`. It needs no Java."
)
MODULES = [
    *("actions", "checkpoints", "context", "dataframes", "jobs", "saving"),
    *("sessions", "shuffles", "sources", "threads", "transformations"),
]


@functools.cache
def load() -> dict[str, Any]:
    if pyspark.util.is_remote_only():
        raise PySparkNotImplementedError(NEEDS_FULL_PACKAGE)
    return {name: importlib.import_module(f"{__package__}.{name}") for name in MODULES}


def lazily(module: str, name: str) -> Callable[..., Any]:
    return lambda *arguments, **options: getattr(load()[module], name)(*arguments, **options)


def execute(client: SparkConnectClient, request: Any, *rest: Any, **options: Any) -> Iterator[Any]:
    """Makes each DataFrame action run in its thread's group and pool, under the name of the line that calls it."""
    request.user_context.extensions.add(
        type_url="ferro/properties", value=json.dumps(local_properties.for_job()).encode()
    )
    # Ctrl-C interrupts the operation by its id, which not every release gives it.
    request.operation_id = request.operation_id or str(uuid.uuid4())
    responses = stock_execute(client, request, *rest, **options)
    if not load.cache_info().currsize or not pyspark.SparkContext._active_spark_context:
        yield from responses
        return
    jobs = load()["jobs"]
    with jobs.action():
        yield from responses
        jobs.fetch_accumulators()


def iterate(frame: DataFrame, prefetchPartitions: bool = False) -> Iterator[Any]:
    """As in classic Spark, the driver holds one partition at a time. The request goes out for the first row."""
    rows = stock_iterate(frame, prefetchPartitions)
    local_properties.setLocalProperty("spark.ferro.iterated", "true")
    try:
        first = list(islice(rows, 1))
    finally:
        local_properties.setLocalProperty("spark.ferro.iterated", None)
    yield from chain(first, rows)


def to_rows(*arguments: Any, **options: Any) -> Any:
    """Python's collector would go through the new rows again and again, which doubles the time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return stock_to_rows(*arguments, **options)
    finally:
        if was_collecting:
            gc.enable()


def install() -> None:
    hooks: list[tuple[object, str, object]] = [
        (SparkSession, "sparkContext", property(lazily("sessions", "context_of"))),
        (SparkSession, "_jsc", property(lambda session: session.sparkContext._jsc)),
        (SparkConnectClient, "__init__", connect),
        (SparkConnectClient, "_execute_and_fetch_as_iterator", execute),
        (DataFrame, "toLocalIterator", iterate),
        (ArrowTableToRowsConversion, "convert", staticmethod(to_rows)),
        (DataFrame, "rdd", property(lazily("dataframes", "rows_of"))),
    ]
    if not pyspark.util.is_remote_only():
        context, inherit = pyspark.SparkContext, lazily("threads", "inheritable_thread_target")
        hooks += [
            # PySpark starts Java unless it has a gateway.
            (context, "_gateway", SimpleNamespace(jvm=None)),
            (context, "__init__", lazily("context", "start")),
            (context, "setSystemProperty", staticmethod(lazily("context", "set_system_property"))),
            (context, "getSystemProperty", staticmethod(lazily("context", "get_system_property"))),
            (pyspark, "inheritable_thread_target", inherit),
            (pyspark.util, "inheritable_thread_target", inherit),
        ]
    for owner, name, hook in hooks:
        setattr(owner, name, hook)


stock_execute = SparkConnectClient._execute_and_fetch_as_iterator
stock_iterate = DataFrame.toLocalIterator
stock_to_rows = ArrowTableToRowsConversion.convert
stock_inheritable_thread_target = pyspark.util.inheritable_thread_target
