"""What is computed once and kept, and when it is let go."""

import gc
import os
import shutil
from operator import add
from pathlib import Path

import pytest
from ferro_spark.gateway import driver
from pyspark import SparkFiles, StorageLevel
from pyspark.errors import PySparkRuntimeError

from waiting import wait_until


@pytest.fixture
def counted(sc):
    """Ten rows, and an accumulator of how many have been computed."""
    computed = sc.accumulator(0)
    return sc.range(10, numSlices=2).map(lambda n: computed.add(1) or n), computed


def test_a_shuffle_is_reused(counted):
    rows, computed = counted
    sums = rows.keyBy(lambda n: n % 2).reduceByKey(add)
    assert (sums.count(), sums.values().sum(), sums.mapValues(str).lookup(1), computed.value) == (2, 45, ["25"], 10)


def test_a_cached_rdd_is_computed_once_until_it_is_unpersisted(counted):
    rows, computed = counted
    rows.persist(StorageLevel.DISK_ONLY)
    assert (rows.count(), rows.map(abs).sum(), rows.distinct().count(), computed.value) == (10, 45, 10, 10)
    assert rows.getStorageLevel().useDisk
    assert (rows.unpersist().count(), computed.value) == (10, 20)


def test_a_local_checkpoint_is_computed_once(counted):
    rows, computed = counted
    rows.localCheckpoint()
    assert not rows.isCheckpointed()
    assert (rows.count(), rows.sum(), computed.value, rows.isCheckpointed()) == (10, 45, 10, True)


def test_a_checkpoint_takes_the_place_of_the_lineage(sc, counted, tmp_path):
    rows, computed = counted
    with pytest.raises(PySparkRuntimeError, match="directory has not been set"):
        rows.checkpoint()
    sc.setCheckpointDir(str(tmp_path))
    pairs = rows.keyBy(str).partitionBy(3).cartesian(sc.parallelize("x", 1))
    pairs.checkpoint()
    assert (pairs.isCheckpointed(), pairs.keys().values().sum(), pairs.isCheckpointed()) == (False, 45, True)
    assert (sorted(pairs.collect())[3], pairs.getNumPartitions(), computed.value) == ((("3", 3), "x"), 3, 10)
    assert b"Shuffle" not in pairs.toDebugString()
    shutil.rmtree(pairs.getCheckpointFile().removeprefix("file:"))
    with pytest.raises(Exception, match="FILE_NOT_EXIST"):
        pairs.count()


def test_a_broadcast_lasts_as_long_as_something_may_read_it(sc):
    def on_executors():
        def count(_):
            folder = Path(SparkFiles.getRootDirectory()).with_name("broadcasts")
            return len(os.listdir(folder))

        gc.collect()
        return max(sc.range(4, numSlices=4).map(count).collect())

    def using(value):
        return sc.range(2).map(lambda n: value.value[n]).repartition(1).map(str.upper)

    rows = using(sc.broadcast("ab"))
    assert (on_executors(), rows.collect(), on_executors()) == (1, ["A", "B"], 1)
    del rows
    wait_until(lambda: on_executors() == 0)

    value = sc.broadcast("cd")
    value.unpersist()
    assert using(value).collect() == ["C", "D"]
    value.destroy()
    wait_until(lambda: on_executors() == 0)
    with pytest.raises(Exception, match="destroyed"):
        using(value).collect()


def test_the_driver_forgets_an_rdd_that_the_program_has_dropped(sc):
    shuffled = sc.range(10).distinct()
    shuffled.count()
    shuffle = next(node.definition.id for node in shuffled._jrdd.lineage() if node.kind == "shuffle")
    driver.call("persist", id=shuffle, on=False)
    del shuffled
    sc.range(1).count()
    with pytest.raises(Exception, match=str(shuffle)):
        driver.call("persist", id=shuffle, on=True)
