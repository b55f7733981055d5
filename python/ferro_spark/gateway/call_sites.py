"""Names jobs and stages after the line of the program that makes them."""

import contextlib
import os
import sys
from types import FrameType

import pyspark

import ferro_spark

LIBRARIES = (*(package.__path__[0] + os.sep for package in (pyspark, ferro_spark)), contextlib.__file__)
WRAPPERS = ("replacement", "wrapped", "wrapper")


def call_site() -> str:
    """Such as `collect at app.py:12`."""
    frame: FrameType = sys._getframe()
    method = ""
    while frame.f_back and frame.f_code.co_filename.startswith(LIBRARIES):
        # Wrappers and hooks have no name that the program knows.
        name = frame.f_code.co_name
        method = method if name.startswith(("<", "_")) or name in WRAPPERS else name.rstrip("_")
        frame = frame.f_back
    return f"{method} at {os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"
