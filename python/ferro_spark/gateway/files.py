"""Files that the program hands to its tasks: --files, --py-files, --archives, addFile, addPyFile and addArchive."""

import functools
import importlib
import os
import shutil
import sys
import tarfile
import tempfile
import threading
import urllib.parse
import zipfile
from collections.abc import Callable
from pathlib import Path

import pyspark
from pyspark.errors import IllegalArgumentException

from ferro_spark import download
from ferro_spark.gateway import driver
from ferro_spark.gateway.archives import unpack
from ferro_spark.gateway.paths import SCHEME, absolute, is_on_s3

IMPORTABLE_ARCHIVES = (".zip", ".egg", ".whl")
NOT_RECURSIVE = "Added file {} is a directory and recursive mode is not turned on."

# Where each name in `root()` came from.
origins: dict[str, str] = {}
shared: set[str] = set()
adding = threading.RLock()


@functools.cache
def scratch() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="ferro-program-", dir=os.environ.get("FERRO_SCRATCH"))


@functools.cache
def root() -> Path:
    """The program's own copies, which it finds through SparkFiles as its tasks do."""
    folder = Path(scratch().name, "files")
    folder.mkdir()
    sys.path.insert(1, str(folder))
    if hasattr(pyspark, "SparkFiles"):
        pyspark.SparkFiles._root_directory, pyspark.SparkFiles._is_running_on_worker = str(folder), True
    return folder


class AddedFiles:
    """Those of the application, or of one SparkContext, which withdraws its own when it stops."""

    def __init__(self) -> None:
        self.files: list[str] = []
        self.archives: list[str] = []
        self.names: list[str] = []
        self.sent: set[str] = set()

    def add_lists(self, files: str = "", python_files: str = "", archives: str = "") -> None:
        """Each is a comma-separated list, as in a setting."""
        adders: list[Callable[[str], object]] = [self.add_file, self.add_python_file, self.add_archive]
        for paths, add in zip([files, python_files, archives], adders, strict=True):
            for path in filter(None, map(str.strip, paths.split(","))):
                add(path)

    def add_file(self, path: str, recursive: bool = False) -> Path:
        origin, copy = locate(path)
        with adding:
            if is_new(origin, copy):
                fetch(origin, copy, recursive)
                self._share(origin, copy)
            if origin not in self.files:
                self.files.append(origin)
        return copy

    def add_python_file(self, path: str) -> None:
        copy = self.add_file(path)
        with adding:
            self._send(f"pyfiles/{copy.name}", copy)
        if copy.suffix.lower() in IMPORTABLE_ARCHIVES and str(copy) not in sys.path:
            sys.path.insert(1, str(copy))
        importlib.invalidate_caches()

    def add_archive(self, path: str) -> None:
        origin, folder = locate(path)
        with adding, tempfile.TemporaryDirectory(dir=scratch().name) as temporary:
            if is_new(origin, folder):
                fetch(origin, archive := Path(temporary, name_of(origin)), recursive=False)
                try:
                    unpack(archive, folder)
                except (tarfile.TarError, zipfile.BadZipFile, EOFError, shutil.ReadError) as error:
                    raise IllegalArgumentException(f"Cannot unpack {shown(origin)}: {error}") from None
                self._share(origin, folder)
                self.archives.append(origin)

    def withdraw(self) -> None:
        with adding:
            driver.unused_files.extend(self.sent)
            shared.difference_update(self.sent)
            for name in self.names:
                del origins[name]
                (shutil.rmtree if (root() / name).is_dir() else os.remove)(root() / name)

    def _share(self, origin: str, copy: Path) -> None:
        for file in filter(Path.is_file, [copy, *copy.rglob("*")]):
            self._send(f"files/{file.relative_to(root())}", file)
        origins[copy.name] = origin
        self.names.append(copy.name)

    def _send(self, name: str, file: Path) -> None:
        if name not in shared:
            driver.share(name, file)
            shared.add(name)
            self.sent.add(name)


def locate(path: str) -> tuple[str, Path]:
    """Where a file is, and where its copy goes. `#name` at the end names the copy."""
    path, _, name = os.fspath(path).partition("#")
    scheme = SCHEME.match(path)
    if is_on_s3(path) or (scheme and scheme[1].lower() in download.SCHEMES):
        origin = path
    else:
        origin = absolute(urllib.parse.unquote(path) if scheme else path)
    if (name := os.path.basename(name or name_of(origin))) in ("", ".", ".."):
        raise IllegalArgumentException(f"Cannot add {shown(origin)}: it needs a name. Put #NAME after it.")
    return origin, root() / name


def name_of(origin: str) -> str:
    is_plain = origin.startswith("file:") or is_on_s3(origin)
    return os.path.basename(origin.rstrip("/")) if is_plain else download.name_of(origin)


def shown(origin: str) -> str:
    return origin if origin.startswith("file:") else download.without_secrets(origin)


def is_new(origin: str, copy: Path) -> bool:
    if origins.get(copy.name, origin) != origin:
        other = shown(origins[copy.name])
        raise IllegalArgumentException(f"Cannot add {shown(origin)}: {other} was added under the same name.")
    return copy.name not in origins


def fetch(origin: str, copy: Path, recursive: bool) -> None:
    path = origin.removeprefix("file:")
    if is_on_s3(origin):
        fetch_through_driver(origin, copy, recursive)
    elif path == origin:
        download.download(origin, copy)
    elif not os.path.isdir(path):
        shutil.copy(path, copy)
    elif recursive:
        shutil.copytree(path, copy)
    else:
        raise IllegalArgumentException(NOT_RECURSIVE.format(origin))


def fetch_through_driver(origin: str, copy: Path, recursive: bool) -> None:
    within = driver.call("contents", path=origin)[0]["files"]
    if within is not None and not recursive:
        raise IllegalArgumentException(NOT_RECURSIVE.format(origin))
    for name in [""] if within is None else within:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        with (copy / name).open("wb") as file:
            for _, pieces in driver.stream({"call": "fetch", "path": f"{origin}/{name}"}):
                file.writelines(pieces)
