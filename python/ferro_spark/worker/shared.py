"""Makes the files that the driver has shared visible to a task: modules, SparkFiles and broadcasts."""

import importlib
import os
import sys
from pathlib import Path
from typing import Any

try:
    from pyspark.core import broadcast, files
except ImportError:
    HAS_CORE = False  # pyspark-client runs UDFs, but has neither
else:
    HAS_CORE = True

ARCHIVES = (".zip", ".egg", ".whl", ".jar")
known_modules: list[str] = []


class Broadcasts(dict[int, Any]):
    """Finds a broadcast when a function names it. Its value stays loaded until the driver removes the file."""

    folder = Path()

    def __contains__(self, number: object) -> bool:
        return (self.folder / str(number)).exists()

    def __missing__(self, number: int) -> Any:
        return self.setdefault(number, broadcast.Broadcast(path=str(self.folder / str(number))))

    def forget_removed(self) -> None:
        for number in [number for number in self.keys() if number not in self]:
            del self[number]


broadcasts = Broadcasts()


def expose(root: Path) -> None:
    add_modules(root / "pyfiles")
    if HAS_CORE:
        files.SparkFiles._root_directory, files.SparkFiles._is_running_on_worker = str(root / "files"), True
        broadcast._broadcastRegistry, broadcasts.folder = broadcasts, root / "broadcasts"
        broadcasts.forget_removed()


def add_modules(folder: Path) -> None:
    names = sorted(os.listdir(folder)) if folder.is_dir() else []
    if names != known_modules:
        known_modules[:] = names
        paths = [str(folder), *(str(folder / name) for name in names if name.endswith(ARCHIVES))]
        sys.path[1:1] = [path for path in paths if path not in sys.path]
        importlib.invalidate_caches()
