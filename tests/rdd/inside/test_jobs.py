"""Local properties, cancellation and the status tracker."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyspark import InheritableThread, TaskContext, inheritable_thread_target
from pyspark.errors import IllegalArgumentException

from waiting import wait_until


def test_local_properties_reach_tasks_and_only_threads_that_inherit(sc):
    def in_task():
        return sc.range(1).map(lambda _: TaskContext.get().getLocalProperty("team")).first()

    sc.setLocalProperty("team", "red")
    seen = []
    thread = InheritableThread(lambda: seen.append(in_task()))
    thread.start()
    thread.join()
    with ThreadPoolExecutor(1) as pool:
        seen += [pool.submit(in_task).result(), pool.submit(inheritable_thread_target(in_task)).result()]
    assert [in_task(), *seen] == ["red", "red", None, "red"]
    with pytest.raises(IllegalArgumentException):
        sc.addJobTag("a,b")


@pytest.mark.parametrize("api", ["rdd", "dataframe"])
@pytest.mark.parametrize(
    ("method", "arguments"), [("cancelJobGroup", ["slow"]), ("cancelJobsWithTag", ["tag"]), ("cancelAllJobs", [])]
)
def test_a_cancelled_job_fails_and_frees_its_slots(spark, sc, api, method, arguments):
    def endless():
        sc.setJobGroup("slow", "never ends")
        sc.addJobTag("tag")
        if api == "rdd":
            sc.range(4, numSlices=4).foreach(lambda _: time.sleep(600))
        spark.range(10**15).where("id % 7 = 9").count()

    tracker = sc.statusTracker()
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(endless)
        wait_until(tracker.getActiveStageIds if api == "rdd" else tracker.getActiveJobsIds)
        sc.cancelJobGroup("other")
        sc.cancelJobsWithTag("other")
        time.sleep(0.1)
        assert tracker.getActiveJobsIds() == tracker.getJobIdsForGroup("slow")[:1]
        getattr(sc, method)(*arguments)
        assert "cancelled" in str(job.exception(30))
    assert tracker.getJobInfo(tracker.getJobIdsForGroup("slow")[0]).status == "FAILED"
    assert sc.range(4, numSlices=4).count() == 4


def test_the_tracker_counts_the_tasks_of_each_stage(sc, stages_of):
    stages = stages_of(sc.range(9, numSlices=3).distinct(2).count)
    assert [(stage.numTasks, stage.numCompletedTasks, stage.numActiveTasks) for stage in stages] == [
        (3, 3, 0),
        (2, 2, 0),
    ]
    assert [stage.name.partition(":")[0] for stage in stages] == ["distinct at test_jobs.py", "count at conftest.py"]
    assert sc.statusTracker().getJobInfo(10**6) is None
