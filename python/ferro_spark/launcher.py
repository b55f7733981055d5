"""Runs a PySpark program against the Ferro driver that started it.

    python -c THIS FAILURE_FILE PROGRAM [ARGUMENT...]

SPARK_REMOTE names the driver. If the program fails, the reason goes to FAILURE_FILE as well as to standard error.
"""

import os
import runpy
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any, NoReturn

INSTALL = "pip install 'pyspark[connect]==4.2.1'"


def use_ferro() -> None:
    """Makes every SparkSession a session of this driver, whatever master the program names."""
    try:
        from pyspark.sql import SparkSession
        from pyspark.sql.connect import session  # noqa: F401 - fails now if gRPC or Arrow is missing
    except ImportError as error:
        sys.exit(f"{sys.executable} cannot run PySpark programs ({error}). Run `{INSTALL}`, or set PYSPARK_PYTHON.")

    def forget_master(builder: Any) -> None:
        builder._options.pop("spark.master", None)
        # PySpark would start a JVM for this one.
        if str(builder._options.get("spark.remote")).startswith("local"):
            del builder._options["spark.remote"]

    SparkSession.Builder._validate_startup_urls = forget_master  # type: ignore[method-assign, assignment]

    import pyspark

    if hasattr(pyspark, "SparkContext"):
        pyspark.SparkContext.__init__ = refuse_rdds  # type: ignore[method-assign]
    session.SparkSession.sparkContext = property(refuse_rdds)  # type: ignore[attr-defined]


def refuse_rdds(*_arguments: object, **_options: object) -> NoReturn:
    from pyspark.errors import PySparkNotImplementedError

    raise PySparkNotImplementedError("[UNSUPPORTED_FEATURE] Ferro does not support SparkContext and RDDs yet.")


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
    library = str(Path(sys.modules["pyspark"].__path__[0])) + os.sep
    report.stack[:] = [
        frame
        for frame in report.stack
        if frame.filename not in ("<string>", "<frozen runpy>", runpy.__file__)
        and not (from_spark and frame.filename.startswith(library))
    ]
    sys.stderr.writelines(report.format())
    place = f" ({report.stack[-1].filename}, line {report.stack[-1].lineno})" if report.stack else ""
    return "".join(report.format_exception_only()).strip() + place


def main() -> None:
    failure_file, sys.argv = Path(sys.argv[1]), sys.argv[2:]
    threading.Thread(target=end_with_driver, args=(os.getppid(),), daemon=True).start()
    sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
    try:
        use_ferro()
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as request:
        if not isinstance(request.code, int | None):
            failure_file.write_text(str(request.code), errors="replace")
        raise
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:  # noqa: BLE001 - whatever the program raises is reported
        failure_file.write_text(describe(error), errors="replace")
        sys.exit(1)


if __name__ == "__main__":
    main()
