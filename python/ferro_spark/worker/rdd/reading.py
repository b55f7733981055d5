"""Makes rows of what the engine reads from files. Each function takes the frames of one partition."""

import io
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO, Any

from ferro_spark.worker.rdd.frames import read_frames
from ferro_spark.worker.rdd.writing import FRAMES_MARK


def lines(as_text: bool, blocks: Iterable[bytes]) -> Iterator[Any]:
    found = chain.from_iterable(map(lines_in, filter(None, blocks)))
    return found if as_text else map(str.encode, found)


def lines_in(block: bytes) -> list[str]:
    text = block.decode(errors="replace")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removesuffix("\n").split("\n")


def files(frames: Iterable[bytes]) -> Iterator[tuple[str, Iterator[bytes]]]:
    """A file comes as its name, its pieces, and an empty frame. Its pieces must be taken before the next file."""
    frames = iter(frames)
    for name in frames:
        yield name.decode(), iter(frames.__next__, b"")


class Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self.pieces, self.piece = pieces, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        if not (count := self.piece.readinto(buffer)):
            self.piece = io.BytesIO(next(self.pieces, b""))
        return count or self.piece.readinto(buffer)


def opened(frames: Iterable[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    return ((name, io.BufferedReader(Pieces(pieces))) for name, pieces in files(frames))


def whole_binaries(frames: Iterable[bytes]) -> Iterator[tuple[str, bytes]]:
    return ((name, b"".join(pieces)) for name, pieces in files(frames))


def whole_texts(as_text: bool, frames: Iterable[bytes]) -> Iterator[tuple[Any, Any]]:
    for name, contents in whole_binaries(frames):
        text = contents.decode(errors="replace")
        yield (name, text) if as_text else (name.encode(), text.encode())


def records(length: int, frames: Iterable[bytes]) -> Iterator[bytes]:
    for name, file in opened(frames):
        for record in iter(partial(file.read, length), b""):
            if len(record) < length:
                raise OSError(f"{name} ends in the middle of a record of {length} bytes.")
            yield record


def saved_frames(frames: Iterable[bytes]) -> Iterator[bytes]:
    for name, file in opened(frames):
        if file.read(len(FRAMES_MARK)) != FRAMES_MARK:
            raise OSError(f"Ferro did not write {name}. Spark's pickle files are Hadoop sequence files.")
        yield from read_frames(file, name)


def pickled_rows(serializer: Any, frames: Iterable[bytes]) -> Iterator[Any]:
    return chain.from_iterable(map(serializer.loads, saved_frames(frames)))
