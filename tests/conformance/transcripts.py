"""Runs the DataFrame programs, and reads and writes what they print."""

import contextlib
import importlib
import inspect
import io
import re
from collections.abc import Callable
from pathlib import Path

from pyspark.sql import SparkSession

Case = Callable[[SparkSession], None]
PROGRAMS = sorted(Path(__file__).parent.glob("programs/[a-z]*.py"))


def cases(program: Path) -> dict[str, Case]:
    module = importlib.import_module(f"conformance.programs.{program.stem}")
    return {name: f for name, f in vars(module).items() if inspect.isfunction(f) and f.__module__ == module.__name__}


def printed(case: Case, spark: SparkSession) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as output:
        case(spark)
    return output.getvalue()


def record(program: Path, spark: SparkSession) -> None:
    sections = [f"=== {name}\n{printed(case, spark)}" for name, case in cases(program).items()]
    program.with_suffix(".txt").write_text("".join(sections), "utf-8")


def recorded(program: Path) -> dict[str, str]:
    _, *parts = re.split(r"^=== (\w+)\n", program.with_suffix(".txt").read_text("utf-8"), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))
