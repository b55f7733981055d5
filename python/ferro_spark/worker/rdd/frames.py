"""Converts between rows and frames, the opaque byte strings that the engine moves."""

import struct
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

from pyspark.serializers import AutoBatchedSerializer, BatchedSerializer

LENGTH = struct.Struct("!I")


def with_lengths(frames: Iterable[bytes]) -> Iterator[bytes]:
    for frame in frames:
        yield LENGTH.pack(len(frame))
        yield frame


def read_frames(file: IO[bytes], name: str = "The data") -> Iterator[bytes]:
    """The inverse of `with_lengths`."""
    while prefix := file.read(LENGTH.size):
        (length,) = LENGTH.unpack(prefix.ljust(LENGTH.size))
        frame = file.read(length) if len(prefix) == LENGTH.size else b""
        if len(frame) < length:
            raise OSError(f"{name} ends in the middle of a batch of rows.")
        yield frame


class FrameStream:
    """A file for PySpark's serializers, which read a length and then that many bytes. It copies nothing."""

    def __init__(self, frames: Iterable[bytes]) -> None:
        self.pieces = with_lengths(frames)

    def read(self, _size: int) -> bytes:
        return next(self.pieces, b"")


def load_rows(deserializer: Any, frames: Iterable[bytes]) -> Iterator[Any]:
    rows: Iterator[Any] = deserializer.load_stream(FrameStream(frames))
    return rows


def dump_rows(serializer: Any, rows: Iterable[Any]) -> Iterator[bytes]:
    if isinstance(serializer, AutoBatchedSerializer):
        sizer = BatchSizer(serializer.bestSize * 4)
        for batch in sizer.batches(rows):
            frame = serializer.serializer.dumps(batch)
            sizer.measured(len(frame))
            yield frame
    elif isinstance(serializer, BatchedSerializer):
        yield from map(serializer.serializer.dumps, serializer._batched(rows))
    else:
        yield from map(serializer.dumps, rows)


class BatchSizer:
    """Cuts rows of unknown size into batches of about `target` bytes, going by the size of the batch before."""

    MOST_GROWTH = 8

    def __init__(self, target: int, first: int = 1) -> None:
        self.target, self.rows = target, first

    def batches(self, rows: Iterable[Any]) -> Iterator[list[Any]]:
        rows = iter(rows)
        while batch := list(islice(rows, self.rows)):
            yield batch

    def measured(self, size: int) -> None:
        self.rows = max(1, int(self.rows * min(self.MOST_GROWTH, self.target / max(size, 1))))


def join_pieces(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Restores frames that were too large to send whole. An empty piece ends each."""
    pieces = iter(pieces)
    for first in pieces:
        yield b"".join([first, *iter(pieces.__next__, b"")])
