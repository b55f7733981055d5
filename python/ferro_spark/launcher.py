"""Runs a PySpark program against the Ferro driver that started it.

    python -c "from ferro_spark.launcher import main; main()" FAILURE_FILE PROGRAM [ARGUMENT...]

SPARK_REMOTE names the driver. FERRO_FILES, FERRO_PY_FILES and FERRO_ARCHIVES list what the executors should have.
If the program fails, the reason goes to FAILURE_FILE as well as to standard error.
"""

import atexit
import contextlib
import os
import runpy
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any

INSTALL = "pip install 'pyspark[connect]==4.2.1'"
SUPPORTED_RELEASES = [["4", "0"], ["4", "1"], ["4", "2"], ["4", "3"]]


def check_pyspark() -> None:
    try:
        import pyspark

        if pyspark.__version__.split(".")[:2] not in SUPPORTED_RELEASES:
            raise ImportError(f"it has PySpark {pyspark.__version__}, and Ferro needs 4.0 to 4.3")
        from pyspark.sql.connect import session  # noqa: F401 - fails now if gRPC or Arrow is missing
    except ImportError as error:
        sys.exit(f"{sys.executable} cannot run PySpark programs ({error}). Run `{INSTALL}`, or set PYSPARK_PYTHON.")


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
    # Freeing a checkpoint calls the driver, and a call with a token hangs once the interpreter can start no threads.
    atexit.register(setattr, CachedRemoteRelation, "__del__", lambda _: None)


def add_files() -> None:
    lists = [os.environ.get(f"FERRO_{name}", "") for name in ("FILES", "PY_FILES", "ARCHIVES")]
    if not any(lists):
        return
    from ferro_spark.gateway.files import AddedFiles, root

    added = AddedFiles()
    try:
        added.add_lists(*lists)
    except Exception as error:
        sys.exit(f"ferro: cannot add the application's files: {error}")
    # In Spark's driver pods, programs find these files in the working folder too.
    for name in added.names if "FERRO_LINK_FILES" in os.environ else []:
        try:
            os.symlink(root() / name, name)
        except OSError as error:
            print(f"ferro: only SparkFiles.get finds {name}: {error.strerror} in {os.getcwd()}", file=sys.stderr)


def end_with_driver(driver: int) -> None:
    """Without this, the client would spend ten minutes trying to reach a driver that was killed."""
    while os.getppid() == driver:
        time.sleep(1)
    os.kill(os.getpid(), signal.SIGKILL)


def describe(error: BaseException) -> str:
    """Prints the traceback with the program's own frames, and returns the part that says what went wrong."""
    report = traceback.TracebackException.from_exception(error)
    # An error that the driver sent says all by itself; PySpark's way to it is noise.
    from_spark = type(error).__module__.startswith("pyspark.errors")
    libraries = tuple(sys.modules[name].__path__[0] + os.sep for name in ("pyspark", "ferro_spark"))
    report.stack[:] = [
        frame
        for frame in report.stack
        if frame.filename not in ("<string>", "<frozen runpy>", runpy.__file__, __file__)
        and not (from_spark and frame.filename.startswith(libraries))
        and frame.filename != contextlib.__file__
    ]
    sys.stderr.writelines(report.format())
    place = f" ({report.stack[-1].filename}, line {report.stack[-1].lineno})" if report.stack else ""
    return "".join(report.format_exception_only()).strip() + place + advise(error)


def advise(error: BaseException) -> str:
    """Says what to install, if the program has tried to import what only the full PySpark has."""
    from pyspark.util import is_remote_only

    from ferro_spark.gateway.hooks import NEEDS_FULL_PACKAGE

    if not (isinstance(error, ImportError) and str(error.name).startswith("pyspark") and is_remote_only()):
        return ""
    print(NEEDS_FULL_PACKAGE, file=sys.stderr)
    return f" {NEEDS_FULL_PACKAGE}"


def main() -> None:
    failure_file, sys.argv = Path(sys.argv[1]), sys.argv[2:]
    threading.Thread(target=end_with_driver, args=(os.getppid(),), daemon=True).start()
    sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
    try:
        check_pyspark()
        use_ferro()
        add_files()
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as request:
        if not isinstance(request.code, int | None):
            failure_file.write_text(str(request.code), errors="replace")
        raise
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        failure_file.write_text(describe(error), errors="replace")
        sys.exit(1)
