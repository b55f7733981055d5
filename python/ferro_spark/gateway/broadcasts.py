"""Broadcast variables: files that every executor has, for as long as something may read them."""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pyspark.errors import PySparkRuntimeError

from ferro_spark.gateway import driver


class SharedValue:
    """A Broadcast's `_jbroadcast`."""

    def __init__(self, path: str) -> None:
        self.number = driver.fresh_id()
        name = f"broadcasts/{self.number}"
        driver.share(name, Path(path))
        self.release = weakref.finalize(self, driver.unused_files.append, name)
        weakref.finalize(self, Path(path).unlink, missing_ok=True)

    def id(self) -> int:
        if not self.release.alive:
            raise PySparkRuntimeError(f"Attempted to use Broadcast({self.number}) after it was destroyed.")
        return self.number

    def unpersist(self, _blocking: bool) -> None:
        """The value must stay usable, and executors cannot ask for it again, so they keep their files."""

    def destroy(self, _blocking: bool) -> None:
        self.release()
        driver.release_unused()


class Broadcasts:
    """A context's broadcasts. PySpark calls `add` whenever it pickles one."""

    def __init__(self) -> None:
        self.all: weakref.WeakSet[SharedValue] = weakref.WeakSet()
        # There is no telling how long a view or a registered function needs what a UDF refers to.
        self.used_by_udfs: set[SharedValue] = set()
        self.thread = threading.local()

    def create(self, path: str) -> SharedValue:
        self.all.add(value := SharedValue(path))
        return value

    def add(self, broadcast: Any) -> None:
        getattr(self.thread, "found", self.used_by_udfs).add(broadcast._jbroadcast)

    @contextmanager
    def pickled(self) -> Iterator[set[SharedValue]]:
        """Gathers those that this thread pickles meanwhile."""
        found = self.thread.found = set[SharedValue]()
        try:
            yield found
        finally:
            del self.thread.found
