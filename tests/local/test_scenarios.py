"""The scheduler's scenarios that turn on the driver around it. The others are in `driver/scheduler/tests`."""

from submitting import CLUSTER


def test_scenario_03_slow_planning_of_one_job_holds_up_no_other(submit):
    program = """
        import threading
        from pyspark import SparkContext

        sc, listing, other_job_done = SparkContext(), threading.Event(), threading.Event()
        slow = sc.textFile(__file__)
        count_partitions = slow._jrdd.size
        slow._jrdd.size = lambda: (listing.set(), other_job_done.wait(), count_partitions())[-1]
        thread = threading.Thread(target=lambda: print(len(slow.collect()) > 0))
        thread.start()
        listing.wait()
        print(sc.range(5).sum())
        other_job_done.set()
        thread.join()
    """
    assert submit.output(submit.write(program)) == ["10", "True"]


def test_scenario_09_accumulators_are_up_to_date_when_tasks_have_ended_and_count_each_once(submit):
    program = """
        from pyspark import SparkContext, TaskContext

        def count(number):
            seen.add(1)
            assert number != 99 or TaskContext.get().attemptNumber() > 0
            return number

        sc = SparkContext()
        seen = sc.accumulator(0)
        for _ in range(3):
            sc.range(100, numSlices=4).map(count).repartition(2).count()
            print(seen.value)
    """
    assert submit.output("--master", CLUSTER, submit.write(program)) == ["100", "200", "300"]


def test_scenario_22_round_robin_of_shuffled_rows_loses_and_doubles_none_when_an_executor_dies(submit):
    program = """
        import os, signal
        from pathlib import Path
        from pyspark import TaskContext
        from pyspark.sql import SparkSession, functions as F

        killed = Path("killed").resolve()

        def kill_executor_once(number):
            if TaskContext.get().partitionId() == 5 and not killed.exists():
                killed.touch()
                os.kill(int(Path(f"/proc/{os.getppid()}/stat").read_text().split()[3]), signal.SIGKILL)
            return number

        rows = SparkSession.builder.getOrCreate().range(0, 5000, 1, 8).repartition(6, "id").distinct().repartition(7)
        numbers = rows.select(F.udf(kill_executor_once, "long")("id").alias("n"))
        print(sorted(row.n for row in numbers.collect()) == list(range(5000)), killed.exists())
    """
    assert submit.output("--master", CLUSTER, submit.write(program)) == ["True True"]


def test_scenario_39_map_statuses_do_not_count_towards_the_result_size(submit):
    program = """
        from pyspark import SparkContext

        print(SparkContext().range(90_000, numSlices=100).map(lambda n: (n, n)).partitionBy(200).lookup(7))
    """
    assert submit.output("-c=spark.driver.maxResultSize=20k", submit.write(program)) == ["[7]"]
