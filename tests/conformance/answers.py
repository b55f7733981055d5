"""Turns what a Spark session answers into text that can be recorded and compared."""

import contextlib
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

NOT_SUPPORTED = "Ferro does not support"


def use_utc(spark: SparkSession) -> None:
    """Set both ends to UTC: `collect` gives timestamps in this process's zone."""
    os.environ["TZ"] = "UTC"
    time.tzset()
    spark.conf.set("spark.sql.session.timeZone", "UTC")


def is_ordered(sql: str) -> bool:
    """Whether ORDER BY appears outside all quotes and parentheses."""
    rest, found = re.sub(r"'(?:\\.|[^'\\])*'|\"[^\"]*\"|`[^`]*`", " ", sql), 1
    while found:
        rest, found = re.subn(r"\([^()]*\)", " ", rest)
    return re.search(r"\bORDER\s+BY\b", rest, re.IGNORECASE) is not None


def render(value: object) -> str:
    """Spell a collected value; strings are quoted and map entries sorted."""
    if isinstance(value, dict):
        entries = sorted(f"{render(k)}: {render(v)}" for k, v in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(map(render, value)) + "]"
    if isinstance(value, (bytes, bytearray)):
        return "0x" + value.hex()
    if value is None:
        return "NULL"
    return f"'{value}'" if isinstance(value, str) else str(value)


def condition(error: Exception) -> str:
    known = error.getCondition() if isinstance(error, PySparkException) else None
    # A classic session names some conditions only in the message.
    named = re.findall(r"\[([A-Z][A-Z_.]{5,})\]", str(error))
    return known or (named[0] if named else type(error).__name__)


@contextlib.contextmanager
def configured(spark: SparkSession, conf: Mapping[str, str]) -> Iterator[None]:
    before = {key: spark.conf.get(key) for key in conf}
    try:
        for key, value in conf.items():
            spark.conf.set(key, value)
        yield
    finally:
        for key, old in before.items():
            spark.conf.set(key, str(old))


def create_views(spark: SparkSession, cases: Path) -> None:
    """Run the statements of the `views.sql` beside a file of cases, if there is one."""
    for views in cases.parent.glob("views.sql"):
        for statement in views.read_text("utf-8").splitlines():
            spark.sql(statement)


def answer(spark: SparkSession, sql: str, before: Sequence[str] = ()) -> tuple[dict[str, object], str]:
    """Return what is compared, and the error message (which is not)."""
    try:
        for statement in before:
            spark.sql(statement)
        df = spark.sql(sql)
        rows = [[render(value) for value in row] for row in df.collect()]
        fields = df.schema.fields
    except Exception as error:
        return {"error": condition(error)}, str(error).strip().partition("\n")[0]
    return {
        "columns": [field.name for field in fields],
        "types": [field.dataType.simpleString() for field in fields],
        "nullable": [field.nullable for field in fields],
        "rows": rows if is_ordered(sql) else sorted(rows),
    }, ""
