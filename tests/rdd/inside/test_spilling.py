"""Partitions many times larger than a worker's limit give the same rows, in the same order, in bounded memory."""

from operator import add
from pathlib import Path

import pytest

ROWS, WIDTH = 100_000, 1500  # 150 MB


@pytest.fixture
def little_memory(sc):
    sc._conf.set("spark.python.worker.memory", "8m")
    yield
    sc._conf.set("spark.python.worker.memory", "512m")


def results(sc):
    keys = sc.range(150_000, numSlices=2).map(lambda n: (None if n % 9 == 0 else (n * 7919 % 100_003, "k"), n))
    return [
        keys.reduceByKey(add, 1).collect(),
        keys.groupByKey(1).mapValues(list).collect(),
        keys.sortBy(lambda pair: pair[1] % 1000, ascending=False, numPartitions=1).collect(),
    ]


@pytest.mark.parametrize("operation", ["sort", "group", "one group", "reduce"])
def test_memory_stays_bounded(sc, little_memory, operation):
    rows = sc.range(ROWS, numSlices=4).map(lambda n: (n * 7919 % ROWS, str(n).ljust(WIDTH)))
    sizes = {
        "sort": lambda: rows.sortByKey(numPartitions=1).values().map(len),
        "group": lambda: rows.groupByKey(1).values().map(lambda texts: sum(map(len, texts))),
        "one group": lambda: rows.values().groupBy(len, 1).values().map(lambda texts: sum(map(len, texts))),
        "reduce": lambda: rows.reduceByKey(add, 1).values().map(len),
    }[operation]()

    def total_and_peak(found):
        total = sum(found)
        yield total, int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) >> 10

    [(total, peak_mib)] = sizes.mapPartitions(total_and_peak).collect()
    assert total == ROWS * WIDTH
    assert peak_mib < 130


def test_spilling_changes_neither_rows_nor_their_order(sc, request):
    in_memory = results(sc)
    request.getfixturevalue("little_memory")
    assert results(sc) == in_memory
