"""What the readers and the writers of files agree on."""

import bz2
import gzip
import os
from collections.abc import Callable
from typing import IO, Any

# By a file's ending.
CODECS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}
# Starts a pickle file or a checkpoint. Frames follow.
FRAMES_MARK = b"Ferro frames 1\n"


def codec_of(path: str) -> Callable[..., Any] | None:
    return CODECS.get(os.path.splitext(path)[1])


def open_file(path: str, mode: str) -> IO[bytes]:
    """Compresses or decompresses, if the name calls for it."""
    file: IO[bytes] = (codec_of(path) or open)(path, mode)
    return file
