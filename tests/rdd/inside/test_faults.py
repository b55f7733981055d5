"""Tasks, workers and executors that fail."""

import os
import signal
from operator import add
from pathlib import Path

import pytest
from pyspark import AccumulatorParam, TaskContext


def test_accumulators_count_a_retried_task_once(sc):
    class Lists(AccumulatorParam):
        def zero(self, _):
            return []

        def addInPlace(self, left, right):
            return left + right

    mapped, reduced = sc.accumulator(0), sc.accumulator([], Lists())

    def flaky(rows):
        yield from rows
        if TaskContext.get().attemptNumber() < 2:
            raise OSError("flaky")

    keys = sc.range(100, numSlices=4).map(lambda n: mapped.add(1) or (n % 3, 1)).mapPartitions(flaky)
    keys.reduceByKey(add, 2).map(lambda pair: reduced.add([pair])).mapPartitions(flaky).count()
    assert (mapped.value, sorted(reduced.value)) == (100, [(0, 34), (1, 33), (2, 33)])


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGSEGV, None])
def test_a_worker_that_dies_fails_only_its_task(sc, death):
    def die(n, attempts):
        attempt = TaskContext.get().attemptNumber()
        if n == 2 and attempt < attempts:
            os.kill(os.getpid(), death) if death else os._exit(0)
        return attempt

    assert sc.range(4, numSlices=4).map(lambda n: die(n, 1)).collect() == [0, 0, 1, 0]
    with pytest.raises(Exception, match="worker"):
        sc.range(4, numSlices=4).map(lambda n: die(n, 99)).collect()
    assert sc.range(4).sum() == 6


def test_what_a_dead_executor_held_is_computed_again(sc):
    def with_executor(n):
        parent = Path(f"/proc/{os.getppid()}/stat").read_text()
        return n, int(parent.rpartition(")")[2].split()[1])

    cached = sc.range(40, numSlices=8).map(with_executor).cache()
    shuffled = cached.repartition(3).keys()
    assert sorted(shuffled.collect()) == list(range(40))
    before = dict(cached.collect())
    os.kill(victim := before[0], signal.SIGKILL)

    assert sorted(shuffled.collect()) == list(range(40))
    after = dict(cached.collect())
    assert list(after) == list(range(40))
    assert victim not in after.values()
    assert all(after[n] == executor for n, executor in before.items() if executor != victim)
