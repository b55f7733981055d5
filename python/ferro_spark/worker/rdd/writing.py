"""Makes the bytes of the file that one partition is saved to."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ferro_spark.worker.rdd.frames import BatchSizer, dump_rows, with_lengths

Encode = Callable[[Iterable[Any]], Iterable[bytes]]
# Starts a pickle file or a checkpoint. Frames follow.
FRAMES_MARK = b"Ferro frames 1\n"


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
