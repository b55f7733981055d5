"""Writes one partition to a file of its own. The gateway gives that file its final name once the job has succeeded."""

import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ferro_spark.worker import context
from ferro_spark.worker.rdd.formats import FRAMES_MARK, open_file
from ferro_spark.worker.rdd.frames import BatchSizer, dump_rows, with_lengths

Encode = Callable[[Iterable[Any]], Iterable[bytes]]
NOT_SHARED = "The driver and the executors do not see the same folder at {}. Save to a volume that all of them mount."


def write_attempt(staging: str, ending: str, encode: Encode, rows: Iterable[Any]) -> list[tuple[str, int]]:
    """Returns the file's path and size."""
    if not os.path.isdir(staging):
        raise OSError(NOT_SHARED.format(os.path.dirname(staging)))
    path = os.path.join(staging, uuid.uuid4().hex + ending)
    with open_file(path, "xb") as file:
        for data in encode(rows):
            file.write(data)
    context.claim_commit()
    return [(path, os.path.getsize(path))]


def as_lines(rows: Iterable[Any]) -> Iterator[bytes]:
    sizer = BatchSizer(1 << 16)
    for batch in sizer.batches(map(as_text, rows)):
        block = "\n".join([*batch, ""]).encode()
        sizer.measured(len(block))
        yield block


def as_text(row: object) -> str:
    if isinstance(row, str):
        return row
    return row.decode(errors="replace") if isinstance(row, bytes) else str(row)


def as_frames(serializer: Any, rows: Iterable[Any]) -> Iterator[bytes]:
    yield FRAMES_MARK
    yield from with_lengths(dump_rows(serializer, rows))
