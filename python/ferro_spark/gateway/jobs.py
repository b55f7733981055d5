"""Runs jobs, and keeps track of them so that they can be cancelled and looked up."""

import itertools
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from pyspark import accumulators
from pyspark.errors import PySparkException
from pyspark.errors.exceptions.connect import SparkException

from ferro_spark.gateway import driver
from ferro_spark.gateway.lineage import Node
from ferro_spark.gateway.properties import GROUP, LocalProperties

REMEMBERED_JOBS = 1000

updating_accumulators = threading.Lock()


@dataclass(eq=False)
class Job:
    id: int
    group: str | None
    tags: set[str]
    status: str = "RUNNING"
    # Names by id.
    stages: dict[int, str] = field(default_factory=dict)
    cancelled_because: str | None = None
    abort: Callable[[], object] | None = None

    def started(self, abort: Callable[[], object]) -> None:
        self.abort = abort
        if self.cancelled_because:
            raise self.cancellation()

    def cancel(self, reason: str) -> None:
        self.cancelled_because = reason
        if abort := self.abort:
            abort()

    def cancellation(self) -> Exception:
        return SparkException(f"[SPARK_JOB_CANCELLED] Job {self.id} cancelled {self.cancelled_because}.")


class Jobs:
    def __init__(self) -> None:
        self.properties = LocalProperties()
        self.running: set[Job] = set()
        self.ended: deque[Job] = deque(maxlen=REMEMBERED_JOBS)
        self.ids = itertools.count()

    def all(self) -> list[Job]:
        """The newest first."""
        return sorted({*self.running.copy(), *self.ended.copy()}, key=lambda job: -job.id)

    def cancel(self, chosen: Callable[[Job], bool], reason: str) -> None:
        for job in filter(chosen, self.running.copy()):
            job.cancel(reason)

    @contextmanager
    def track(self) -> Iterator[Job]:
        """A job of the calling thread."""
        driver.release_unused()
        job = Job(next(self.ids), self.properties.getLocalProperty(GROUP), self.properties.getJobTags())
        self.running.add(job)
        try:
            yield job
            job.status = "SUCCEEDED"
        except Exception:
            with suppress(PySparkException):  # the job's own error says more
                fetch_accumulators()
            if job.cancelled_because:
                raise job.cancellation() from None
            raise
        finally:
            if job.status == "RUNNING":
                job.status = "FAILED"
            job.abort = None
            self.ended.append(job)
            self.running.remove(job)

    def run(self, node: Node, partitions: Iterable[int]) -> Iterator[bytes]:
        """The frames of these partitions, in this order."""
        partitions = list(partitions)
        if outside := [partition for partition in partitions if not 0 <= partition < node.size()]:
            raise ValueError(f"The RDD has {node.size()} partitions, so there is no partition {outside[0]}.")
        if not partitions:
            return
        with self.track() as job:
            definition, stage = node.define(), driver.fresh_id()
            job.stages = {
                ancestor.definition.id: ancestor.toString()
                for ancestor in node.lineage()
                if ancestor.definition and (ancestor.kind == "shuffle" or ancestor.is_persisted)
            } | {stage: node.toString()}
            request = {"id": definition.id, "partitions": partitions, "stage": stage}
            request |= {"call": "run", "properties": self.properties.values}
            for header, frames in driver.stream(request, started=job.started):
                if "partition" in header:
                    yield from frames
                else:
                    add_to_accumulators(frames)


def fetch_accumulators() -> None:
    """Takes in the updates that came with no RDD job's result: those of UDFs, and of failed jobs' finished tasks."""
    if accumulators._accumulatorRegistry:
        add_to_accumulators(driver.call("accumulators")[1])


def add_to_accumulators(tasks: list[bytes]) -> None:
    with updating_accumulators:
        for task in tasks:
            for accumulator, update in pickle.loads(task):
                accumulators._accumulatorRegistry[accumulator].add(update)
