"""Says why a program has failed."""

import contextlib
import runpy
import sys
import traceback
from pathlib import Path

LAUNCHER = ("<string>", "<frozen runpy>", runpy.__file__, str(Path(__file__).with_name("launcher.py")))


def describe(error: BaseException) -> str:
    """Prints the traceback with the program's own frames, and returns the part that says what went wrong."""
    report = traceback.TracebackException.from_exception(error)
    # An error that the driver sent says all by itself; PySpark's way to it is noise.
    from_spark = type(error).__module__.startswith("pyspark.errors")
    libraries = tuple(f"{sys.modules[name].__path__[0]}/" for name in ("pyspark", "ferro_spark"))
    report.stack[:] = [
        frame
        for frame in report.stack
        if frame.filename not in LAUNCHER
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
