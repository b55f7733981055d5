"""Looks at the processes that a test has started."""

import fnmatch
import os
import time
from contextlib import suppress
from pathlib import Path


def children(pid: int) -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
            if int(parent) == pid and state != "Z":
                found.append(int(stat.parent.name))
    return sorted(found)


def descendants(pid: int) -> list[int]:
    return [found for child in children(pid) for found in (child, *descendants(child))]


def files_in(folder: Path, pattern: str = "*") -> list[str]:
    """At any depth. Unlike `rglob`, it puts up with folders that vanish while it looks."""
    return [name for _, _, names in os.walk(folder) for name in fnmatch.filter(names, pattern)]


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def status_mib(pid: int, field: str) -> float:
    """A figure of the process's memory, such as RssAnon."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024


def thread_names(pid: int) -> list[str]:
    names = []
    for name in Path(f"/proc/{pid}/task").glob("*/comm"):
        with suppress(OSError):
            names.append(name.read_text().strip())
    return names


def cpu_ticks(pid: int) -> int:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))


def is_idle(pid: int) -> bool:
    before = cpu_ticks(pid)
    time.sleep(0.3)
    return cpu_ticks(pid) - before <= 1
