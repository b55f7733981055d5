"""The scheduler's policies, on real executors."""

from collections import Counter

import pytest

from submitting import CLUSTER

POOLS = """<?xml version="1.0"?>
<allocations>
  <pool name="heavy"><weight>3</weight></pool>
  <pool name="light"><weight>1</weight></pool>
</allocations>
"""

# Both jobs are queued behind a gate. Then each task notes its pool as it starts.
TWO_JOBS = """
    import sys, threading, time
    from pathlib import Path
    from pyspark import SparkConf, SparkContext, TaskContext
    from pyspark.sql import SparkSession, functions as F

    settings = dict(setting.split("=") for setting in sys.argv[2:])
    if sys.argv[1] == "context":
        SparkContext(conf=SparkConf().setAll(settings.items()))
    spark = SparkSession.builder.config(map={} if sys.argv[1] == "context" else settings).getOrCreate()
    sc, log, gate = spark.sparkContext, Path("log").resolve(), Path("gate").resolve()

    def task(_):
        with log.open("a") as file:
            print(TaskContext.get().getLocalProperty("spark.scheduler.pool"), file=file)
        while not gate.exists():
            time.sleep(0.01)
        time.sleep(0.05)

    def in_pool(pool, job):
        thread = threading.Thread(target=lambda: (sc.setLocalProperty("spark.scheduler.pool", pool), job()))
        thread.start()
        return thread

    first = in_pool("light", lambda: spark.range(0, 100, 1, 100).select(F.udf(task)("id")).collect())
    while not log.exists():
        time.sleep(0.01)
    second = in_pool("heavy", lambda: sc.range(100, numSlices=100).foreach(task))
    while len(sc.statusTracker().getActiveStageIds()) < 2:
        time.sleep(0.01)
    gate.touch()
    first.join(), second.join()
    print(log.read_text(), end="")
"""
FAIR = ["spark.scheduler.mode=FAIR", "spark.scheduler.allocation.file=pools.xml"]


@pytest.mark.parametrize("given_to", ["command", "session", "context"])
def test_fair_pools_share_slots_by_weight(submit, given_to):
    submit.write("\ufeff" + POOLS.replace("\n", "\r\n"), "pools.xml")
    flags, settings = ([f"--conf={setting}" for setting in FAIR], []) if given_to == "command" else ([], FAIR)
    starts = submit.output("--master", "local[4]", *flags, submit.write(TWO_JOBS), given_to, *settings)
    assert Counter(starts) == {"heavy": 100, "light": 100}
    # The pool of the older job would otherwise take every slot.
    assert 54 <= starts[20:100].count("heavy") <= 66


def test_a_minimum_share_is_served_before_any_weight(submit):
    pools = POOLS.replace("<weight>3</weight>", "<weight>1</weight><minShare>3</minShare>")
    submit.write(pools.replace('"light"><weight>1', '"light"><weight>100'), "pools.xml")
    starts = submit.output("--master", "local[4]", submit.write(TWO_JOBS), "session", *FAIR)
    assert 54 <= starts[20:100].count("heavy") <= 66


def test_fifo_serves_the_older_job_first(submit):
    starts = submit.output("--master", "local[4]", submit.write(TWO_JOBS), "session")
    assert starts[:90] == ["light"] * 90


@pytest.mark.parametrize(("contents", "cause"), [(None, "No such file"), ("<allocations><pool", "pools.xml")])
def test_an_unusable_pool_file_stops_the_application(submit, contents, cause):
    if contents:
        submit.write(contents, "pools.xml")
    done = submit(*(f"--conf={setting}" for setting in FAIR), submit.write("print('ran')"))
    assert (done.returncode, done.stdout) == (1, "")
    assert "Cannot use the pools in pools.xml" in done.stderr
    assert cause in done.stderr


def test_tasks_go_to_the_executor_that_caches_their_partition(submit):
    program = """
        import os, random, time
        from pyspark import SparkContext

        def executor(_):
            time.sleep(random.random() / 50)
            return os.getppid()

        cached = SparkContext().range(40, numSlices=40).map(executor).cache()
        pairs = cached.map(lambda holder: (holder, executor(0))).collect()
        print(len(set(pairs)), all(holder == reader for holder, reader in pairs))
    """
    assert submit.output("--master", CLUSTER, submit.write(program)) == ["2 True"]


@pytest.mark.parametrize("setting", ["spark.excludeOnFailure.enabled", "spark.blacklist.enabled"])
def test_an_executor_on_which_tasks_fail_is_excluded_from_later_jobs(submit, setting):
    program = """
        import os, time
        from pyspark import SparkContext

        def executor(_):
            time.sleep(0.02)
            return os.getppid()

        def fail_on_one(_):
            assert executor(0) != broken

        tasks, executors = SparkContext().range(20, numSlices=20), set()
        while len(executors) < 2:
            executors = set(tasks.map(executor).collect())
        broken = min(executors)
        tasks.foreach(fail_on_one)
        print(set(tasks.map(executor).collect()) == {max(executors)})
    """
    assert submit.output("--master", CLUSTER, f"--conf={setting}=true", submit.write(program)) == ["True"]


def test_rows_shuffled_by_a_random_key_are_neither_lost_nor_doubled_when_an_executor_dies(submit):
    program = """
        import os, random, signal
        from pathlib import Path
        from pyspark import TaskContext
        from pyspark.sql import SparkSession, functions as F

        killed = Path("killed").resolve()

        def kill_executor_once(number):
            if TaskContext.get().partitionId() == 6 and not killed.exists():
                killed.touch()
                executor = int(Path(f"/proc/{os.getppid()}/stat").read_text().split()[3])
                os.kill(executor, signal.SIGKILL)
            return number

        spark = SparkSession.builder.getOrCreate()
        key = F.udf(lambda: random.randrange(1000), "int").asNondeterministic()
        rows = spark.range(0, 5000, 1, 40).withColumn("key", key()).repartition(8, "key")
        numbers = rows.select(F.udf(kill_executor_once, "long")("id").alias("n"))
        print(*numbers.agg(F.count("n"), F.sum("n")).first(), killed.exists())
    """
    assert submit.output("--master", CLUSTER, submit.write(program)) == [f"5000 {sum(range(5000))} True"]
