"""Reads the splits of files that the gateway has planned. Each function takes the splits of one partition."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any, NamedTuple

from ferro_spark.worker.rdd.formats import FRAMES_MARK, codec_of, open_file
from ferro_spark.worker.rdd.frames import read_frames

BLOCK = 1 << 16
LINE_END = re.compile(rb"\r\n?|\n")


class Split(NamedTuple):
    path: str
    start: int
    end: int


class Window(io.RawIOBase):
    """The next `length` bytes of a file."""

    def __init__(self, file: IO[bytes], length: int) -> None:
        self.file, self.left = file, length

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        data = self.file.read(self.left if size < 0 else min(size, self.left))
        self.left -= len(data)
        return data


def next_line_start(file: IO[bytes], offset: int) -> int:
    """Where one split's lines end and the next one's begin. Both find it in the same way."""
    file.seek(offset)
    while block := file.read(4096):
        if block.endswith(b"\r"):
            block += file.read(1)
        if end := LINE_END.search(block):
            return offset + end.end()
        offset += len(block)
    return offset


def blocks_of_lines(split: Split) -> Iterator[list[str]]:
    with open_file(split.path, "rb") as file:
        source: Any = file
        if not codec_of(split.path):
            start, end = split.start and next_line_start(file, split.start), next_line_start(file, split.end)
            file.seek(start)
            source = Window(file, end - start)
        text = io.TextIOWrapper(source, "utf-8" if split.start else "utf-8-sig", errors="replace")
        while block := text.read(BLOCK) + text.readline():
            yield block.removesuffix("\n").split("\n")


def lines(as_text: bool, splits: Iterable[Split]) -> Iterator[Any]:
    found = chain.from_iterable(block for split in splits for block in blocks_of_lines(split))
    return found if as_text else map(str.encode, found)


def whole_texts(as_text: bool, splits: Iterable[Split]) -> Iterator[tuple[Any, Any]]:
    for split in splits:
        with open_file(split.path, "rb") as file:
            name, text = f"file:{split.path}", file.read().decode(errors="replace")
        yield (name, text) if as_text else (name.encode(), text.encode())


def whole_binaries(splits: Iterable[Split]) -> Iterator[tuple[str, bytes]]:
    for split in splits:
        with open(split.path, "rb") as file:
            yield f"file:{split.path}", file.read()


def records(length: int, splits: Iterable[Split]) -> Iterator[bytes]:
    for split in splits:
        with open(split.path, "rb") as file:
            file.seek(split.start)
            for _ in range(split.start, split.end, length):
                if len(record := file.read(length)) < length:
                    raise OSError(f"{split.path} ends in the middle of a record of {length} bytes.")
                yield record


def frames(splits: Iterable[Split]) -> Iterator[bytes]:
    for split in splits:
        with open(split.path, "rb") as file:
            if file.read(len(FRAMES_MARK)) != FRAMES_MARK:
                raise OSError(f"Ferro did not write {split.path}. Spark's pickle files are Hadoop sequence files.")
            yield from read_frames(file)


def pickled_rows(serializer: Any, splits: Iterable[Split]) -> Iterator[Any]:
    return chain.from_iterable(serializer.loads(frame) for frame in frames(splits))
