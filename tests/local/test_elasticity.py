"""Executors that come and go in good order."""

import pytest

PREAMBLE = """
    import os, signal, threading, time
    from operator import add
    from pathlib import Path
    from pyspark import SparkContext

    sc, log = SparkContext(), Path("log").resolve()
    tracker = sc.statusTracker()

    def executor(_=None):
        return int(Path(f"/proc/{os.getppid()}/stat").read_text().split()[3])

    def logged(rows):
        with log.open("a") as file:
            print(executor(), file=file)
        time.sleep(0.02)
        return rows

    def wait_until(condition):
        while not condition():
            time.sleep(0.02)

    def executors():
        return len(tracker.getExecutorInfos()) - 1  # the driver is one

    def has_gone(pid):
        return not Path(f"/proc/{pid}").exists()
"""


@pytest.mark.parametrize("executors", [1, 2])
def test_an_executor_that_gets_sigterm_finishes_its_task_and_hands_over_its_blocks(submit, executors):
    program = """
    numbers = sc.range(3000, numSlices=8).mapPartitions(logged)
    shuffled, cached = numbers.repartition(5), numbers.map(str).cache()
    before = shuffled.glom().collect(), cached.collect()
    victim, sent = int(log.read_text().split()[0]), Path("sent").resolve()

    def terminate_once(rows):
        if executor() == victim and not sent.exists():
            sent.touch()
            os.kill(victim, signal.SIGTERM)
            time.sleep(0.5)
        return rows

    while not sent.exists():
        assert shuffled.mapPartitions(terminate_once).glom().collect() == before[0]
    wait_until(lambda: has_gone(victim))
    print((shuffled.glom().collect(), cached.collect()) == before, len(log.read_text().split()))
    stages = [stage for job in tracker.getJobIdsForGroup() for stage in tracker.getJobInfo(job).stageIds]
    print(sum(tracker.getStageInfo(stage).numFailedTasks for stage in stages))
    """
    master = f"local-cluster[{executors},1,512]"
    assert submit.output("--master", master, submit.write(PREAMBLE + program)) == ["True 16", "0"]


def test_a_task_that_outlasts_the_grace_period_runs_elsewhere_and_is_not_blamed(submit):
    program = """
    def endless_at_first(number):
        if not log.exists():
            log.touch()
            os.kill(executor(), signal.SIGTERM)
            time.sleep(3600)
        return number

    print(sc.parallelize([7], 1).map(endless_at_first).collect())
    """
    flags = ["-c=spark.kubernetes.executor.terminationGracePeriodSeconds=2", "-c=spark.task.maxFailures=1"]
    assert submit.output("--master", "local-cluster[2,1,512]", *flags, submit.write(PREAMBLE + program)) == ["[7]"]


def test_executors_are_started_for_a_backlog_kept_for_a_shuffle_and_ended_when_idle(submit):
    program = """
    print(executors())
    def together(rows):
        logged(rows)
        wait_until(lambda: len(set(log.read_text().split())) == 3)
        return rows

    shuffled = sc.range(600, numSlices=6).mapPartitions(together).repartition(2)
    print(shuffled.sum())
    time.sleep(2)
    print(executors(), shuffled.sum(), len(log.read_text().split()))
    del shuffled
    import gc; gc.collect()
    sc.emptyRDD().cleanShuffleDependencies()
    wait_until(lambda: all(map(has_gone, log.read_text().split())))
    print(executors(), sc.range(5).sum())
    """
    settings = {"enabled": "true", "executorIdleTimeout": "1s"}
    flags = [f"-c=spark.dynamicAllocation.{key}={value}" for key, value in settings.items()]
    lines = submit.output("--master", "local-cluster[3,1,512]", *flags, submit.write(PREAMBLE + program))
    assert lines == ["0", "179700", "3 179700 6", "0 10"]


def test_local_mode_keeps_its_executor_whatever_the_settings(submit):
    flags = ["-c=spark.dynamicAllocation.enabled=true", "-c=spark.dynamicAllocation.executorIdleTimeout=0s"]
    assert submit.output(*flags, submit.write(PREAMBLE + "    time.sleep(0.5); print(sc.range(5).sum())")) == ["10"]
