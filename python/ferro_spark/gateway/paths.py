"""The paths that a program gives, and the files that the driver finds there."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ferro_spark.gateway import driver
from ferro_spark.gateway.patching import refuse

SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*):(?=/)(//[^/]*)?")


class File(NamedTuple):
    path: str
    size: int
    # What the driver needs to read this very version of the file.
    listed: bytes


def is_on_s3(path: str) -> bool:
    return path.lower().startswith(("s3:/", "s3a:/"))


def absolute(path: "str | os.PathLike[str]") -> str:
    """With its scheme. The program may have another working folder than the driver and the executors."""
    path = os.fspath(path)
    if is_on_s3(path):
        return path
    if scheme := SCHEME.match(path):
        if scheme[1] not in ("file", "local"):
            refuse(f"files on {scheme[1]}:// yet")
        path = path[scheme.end() :]
    if not path:
        raise ValueError("A path cannot be empty.")
    return "file:/" + os.path.abspath(path).lstrip("/")


def patterns_in(paths: str) -> list[str]:
    """Cuts a list at the commas outside braces."""
    patterns, depth = [""], 0
    for character in os.fspath(paths):
        depth += (character == "{") - (character == "}")
        if character == "," and depth == 0:
            patterns.append("")
        else:
            patterns[-1] += character
    return [absolute(pattern) for pattern in patterns]


def list_files(patterns: list[str], skip_folders: bool) -> Iterator[File]:
    """A folder stands for the files in it."""
    for pattern in patterns:
        listing, frames = driver.call("list", pattern=pattern)
        if listing["missing"]:
            raise FileNotFoundError(f"Input path does not exist: {listing['missing']}")
        for (path, size, is_folder), listed in zip(listing["entries"], frames, strict=True):
            if not is_folder:
                yield File(path, size, listed)
            elif not skip_folders:
                advice = f"To read folders in folders, use {path.rpartition('/')[0]}/*."
                raise IsADirectoryError(f"Not a file: {path}. {advice}")
