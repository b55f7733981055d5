"""Prints the files that a write leaves, without what differs from one run to the next."""

import bz2
import gzip
import re
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path

from pyspark.errors import PySparkException
from pyspark.sql import DataFrameWriter

DECOMPRESS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".deflate": zlib.decompress,
    ".parquet": lambda contents: contents[:4],
}


def report_files(folder: Path) -> None:
    lines = []
    for file in folder.rglob("*"):
        if file.is_file() and file.suffix != ".crc":
            name = re.sub(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "ID", str(file.relative_to(folder)))
            lines.append(f"  {name} {DECOMPRESS.get(file.suffix, bytes)(file.read_bytes())!r}")
    print("files:", *sorted(lines), sep="\n")


def report_writes(*writers: DataFrameWriter) -> None:
    """Saves each in turn to one new path."""
    with tempfile.TemporaryDirectory() as parent:
        for writer in writers:
            try:
                writer.save(f"{parent}/out")
            except PySparkException as error:
                print(type(error).__name__, error.getCondition())
        report_files(Path(parent, "out"))
