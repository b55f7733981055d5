"""Barrier stages, on two executors with one slot each."""

import os
import time

import pyarrow as pa
import pytest
from pyspark import BarrierTaskContext, TaskContext
from pyspark.errors import PythonException


def in_barrier(sc, function, rows=2):
    return sc.range(rows, numSlices=2).barrier().mapPartitions(function)


def test_tasks_wait_for_each_other_and_gather_in_order(sc, tmp_path):
    def meet(rows):
        context = BarrierTaskContext.get()
        time.sleep(0.2 * (1 - context.partitionId()))
        (tmp_path / str(context.partitionId())).touch()
        context.barrier()
        came = sorted(os.listdir(tmp_path))
        addresses = [task.address for task in context.getTaskInfos()]
        return [(came, context.allGather(f"é{context.partitionId()}"), len(set(addresses)), sum(rows))]

    # More input than a socket holds is on its way while the answers come.
    count = 600_000
    rows = sc.range(count, numSlices=2).repartition(2).map(int)
    found = rows.barrier().mapPartitions(meet).collect()
    assert [task[:3] for task in found] == [(["0", "1"], ["é0", "é1"], 2)] * 2
    assert sum(task[3] for task in found) == sum(range(count))


def test_a_worker_that_ran_a_barrier_task_is_an_ordinary_one_afterwards(sc):
    assert in_barrier(sc, lambda _: [isinstance(TaskContext.get(), BarrierTaskContext)]).collect() == [True, True]
    with pytest.raises(PythonException, match="NOT_IN_BARRIER_STAGE"):
        sc.range(2, numSlices=2).foreach(lambda _: BarrierTaskContext.get())


def test_one_failure_reruns_every_task_of_a_map_stage(sc, tmp_path):
    def fail_once(rows):
        context = BarrierTaskContext.get()
        with (tmp_path / "starts").open("a") as starts:
            print(context.partitionId(), file=starts)
        context.barrier()
        if context.partitionId() == 1 and not (tmp_path / "failed").exists():
            (tmp_path / "failed").touch()
            raise ValueError("once")
        context.barrier()
        return rows

    assert in_barrier(sc, fail_once, rows=100).repartition(3).sum() == sum(range(100))
    assert sorted((tmp_path / "starts").read_text().split()) == ["0", "0", "1", "1"]


@pytest.mark.parametrize(
    ("calls", "message"),
    [(["barrier", None], "has ended without reaching"), (["barrier", "allGather"], "others called")],
)
def test_tasks_that_cannot_meet_fail_instead_of_waiting(sc, calls, message):
    def call(rows):
        context = BarrierTaskContext.get()
        if method := calls[context.partitionId()]:
            getattr(context, method)()
        return rows

    with pytest.raises(Exception, match=message):
        in_barrier(sc, call).collect()


@pytest.mark.parametrize(
    "use",
    [
        lambda rdd: rdd.first(),
        lambda rdd: rdd.coalesce(1).collect(),
        lambda rdd: rdd.union(rdd).collect(),
        lambda rdd: rdd.zip(rdd).collect(),
    ],
)
def test_a_stage_whose_tasks_are_not_the_barriers_is_refused(sc, use):
    with pytest.raises(Exception, match=r"(?i)barrier"):
        use(in_barrier(sc, iter))


def test_a_dataframes_partitions_meet_too(spark):
    def share_counts(batches):
        counts = BarrierTaskContext.get().allGather(str(sum(batch.num_rows for batch in batches)))
        yield pa.record_batch({"counts": [",".join(counts)]})

    frame = spark.range(0, 5, 1, 2).mapInArrow(share_counts, "counts string", barrier=True)
    assert [row.counts for row in frame.collect()] == ["2,3"] * 2
    assert frame.first().counts == "2,3"
    gathered = in_barrier(spark.sparkContext, lambda _: [(len(BarrierTaskContext.get().allGather()),)])
    assert gathered.toDF("tasks int").first().tasks == 2
