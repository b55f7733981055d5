"""Finds the files that a path names, by Hadoop's rules."""

import glob
import os
import re
from collections.abc import Iterator

from ferro_spark.gateway.patching import refuse

SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*):(?=/)(//[^/]*)?")
ALTERNATIVES = re.compile(r"\{([^{}]*)\}")


def is_on_s3(path: str) -> bool:
    return path.lower().startswith(("s3:/", "s3a:/"))


def local_path(path: "str | os.PathLike[str]") -> str:
    """An absolute path, since executors have a working folder of their own."""
    path = os.fspath(path)
    if scheme := SCHEME.match(path):
        if scheme[1] not in ("file", "local"):
            refuse(f"files on {scheme[1]}:// yet")
        path = path[scheme.end() :]
    if not path:
        raise ValueError("A path cannot be empty.")
    return os.path.abspath(path)


def patterns_in(paths: str) -> list[str]:
    """Cuts a list at the commas outside braces."""
    patterns, depth = [""], 0
    for character in os.fspath(paths):
        depth += (character == "{") - (character == "}")
        if character == "," and depth == 0:
            patterns.append("")
        else:
            patterns[-1] += character
    return [local_path(pattern) for pattern in patterns]


def list_files(patterns: list[str], skip_folders: bool) -> Iterator[tuple[str, int]]:
    """Paths and sizes. A folder stands for the files in it."""
    for pattern in patterns:
        matches = sorted({path for plain in without_braces(pattern) for path in glob.glob(in_python_syntax(plain))})
        if not (matches := list(filter(is_visible, matches))):
            raise FileNotFoundError(f"Input path does not exist: file:{pattern}")
        for match in matches:
            inside = [os.path.join(match, name) for name in os.listdir(match)] if os.path.isdir(match) else [match]
            for path in sorted(filter(is_visible, inside)):
                if not os.path.isdir(path):
                    yield path, os.path.getsize(path)
                elif not skip_folders:
                    raise IsADirectoryError(f"Not a file: file:{path}. To read folders in folders, use {match}/*.")


def without_braces(pattern: str) -> list[str]:
    if not (group := ALTERNATIVES.search(pattern)):
        return [pattern]
    before, after = pattern[: group.start()], pattern[group.end() :]
    return [plain for choice in group[1].split(",") for plain in without_braces(before + choice + after)]


def in_python_syntax(pattern: str) -> str:
    return re.sub(r"\\(.)|\[\^", lambda found: glob.escape(found[1]) if found[1] else "[!", pattern)


def is_visible(path: str) -> bool:
    return not os.path.basename(path).startswith(("_", "."))
