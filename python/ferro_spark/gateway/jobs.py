"""Runs jobs, and takes in what their tasks add to accumulators."""

import pickle
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress

from pyspark import accumulators
from pyspark.errors import PySparkException

from ferro_spark.gateway import driver
from ferro_spark.gateway.lineage import Node
from ferro_spark.gateway.properties import local_properties

updating_accumulators = threading.Lock()


@contextmanager
def action() -> Iterator[None]:
    """Goes around whatever may run jobs."""
    driver.release_unused()
    try:
        yield
    except Exception:
        with suppress(PySparkException):  # the job's own error says more
            fetch_accumulators()
        raise


def run(node: Node, partitions: Iterable[int]) -> Generator[bytes, None, None]:
    """The frames of these partitions, in this order."""
    partitions = list(partitions)
    if outside := [partition for partition in partitions if not 0 <= partition < node.size()]:
        raise ValueError(f"The RDD has {node.size()} partitions, so there is no partition {outside[0]}.")
    if not partitions:
        return
    with action():
        request = {"call": "run", "id": node.define().id, "partitions": partitions}
        for header, frames in driver.stream(request | {"properties": local_properties.for_job()}):
            if "partition" in header:
                yield from frames
            else:
                add_to_accumulators(frames)


def save(node: Node, folder: str, codec: str | None) -> None:
    """Writes each partition's frames to a file, one behind the other."""
    with action():
        fields = {"id": node.define().id, "path": folder, "codec": codec, "properties": local_properties.for_job()}
        add_to_accumulators(driver.call("save", **fields)[1])


def cancel(jobs: str | dict[str, str]) -> None:
    """`"all"`, `{"group": name}` or `{"tag": name}`."""
    driver.call("cancel", jobs=jobs)


def fetch_accumulators() -> None:
    """Takes in the updates that came with no RDD job's result: those of UDFs, and of failed jobs' finished tasks."""
    if accumulators._accumulatorRegistry:
        add_to_accumulators(driver.call("accumulators")[1])


def add_to_accumulators(tasks: list[bytes]) -> None:
    with updating_accumulators:
        for task in tasks:
            for accumulator, update in pickle.loads(task):
                accumulators._accumulatorRegistry[accumulator].add(update)
