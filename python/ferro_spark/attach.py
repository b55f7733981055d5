"""Ties this interpreter's PySpark to the Ferro driver that SPARK_REMOTE names.

FERRO_FILES, FERRO_PY_FILES and FERRO_ARCHIVES list what the executors should have.
"""

import atexit
import functools
import os
import sys
from typing import Any

INSTALL = "pip install 'pyspark[connect]==4.2.1'"
SUPPORTED_RELEASES = [["4", "0"], ["4", "1"], ["4", "2"], ["4", "3"]]


class StartError(RuntimeError):
    """Ferro could not be started, or this interpreter cannot use it."""


def check_pyspark() -> None:
    try:
        import pyspark

        if pyspark.__version__.split(".")[:2] not in SUPPORTED_RELEASES:
            raise ImportError(f"it has PySpark {pyspark.__version__}, and Ferro needs 4.0 to 4.3")
        from pyspark.sql.connect import session  # noqa: F401 - fails now if gRPC or Arrow is missing
    except ImportError as error:
        advice = f"Run `{INSTALL}`, or set PYSPARK_PYTHON."
        raise StartError(f"{sys.executable} cannot run PySpark programs ({error}). {advice}") from None


@functools.cache
def use_ferro() -> None:
    """Makes every SparkSession and SparkContext one of this driver, whatever master the program names."""
    from pyspark.sql import SparkSession
    from pyspark.sql.connect.plan import CachedRemoteRelation

    from ferro_spark.gateway import hooks

    def forget_master(builder: Any) -> None:
        builder._options.pop("spark.master", None)
        # PySpark would start a JVM for this one.
        if str(builder._options.get("spark.remote")).startswith("local"):
            del builder._options["spark.remote"]

    SparkSession.Builder._validate_startup_urls = forget_master  # type: ignore[method-assign, assignment]
    hooks.install()
    # Freeing a checkpoint calls the driver, which is pointless at the end, when it may have gone.
    atexit.register(setattr, CachedRemoteRelation, "__del__", lambda _: None)


def is_attached() -> bool:
    return bool(use_ferro.cache_info().currsize)


def spelled(value: object) -> str:
    """As a setting's value."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def submitted_lists() -> list[str]:
    return [os.environ.get(f"FERRO_{name}", "") for name in ("FILES", "PY_FILES", "ARCHIVES")]


def add_files() -> None:
    if not any(lists := submitted_lists()):
        return
    from ferro_spark.gateway.files import AddedFiles, root

    added = AddedFiles()
    try:
        added.add_lists(*lists)
    except Exception as error:
        raise StartError(f"cannot add the application's files: {error}") from None
    # In Spark's driver pods, programs find these files in the working folder too.
    for name in added.names if os.environ.get("FERRO_LINK_FILES") else []:
        try:
            os.symlink(root() / name, name)
        except OSError as error:
            print(f"ferro: only SparkFiles.get finds {name}: {error.strerror} in {os.getcwd()}", file=sys.stderr)
