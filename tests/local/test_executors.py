"""Executors that die, freeze or run short of memory."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from local.processes import children, cpu_ticks, files_in, is_idle, is_running, thread_names
from serving import serve
from waiting import wait_until

ROWS = 2_000_000
TOTALS = (ROWS, ROWS * (ROWS - 1) // 2)


def shuffled_totals(spark):
    """Every row goes through three shuffles, so one that is lost or doubled shows."""
    rows = spark.range(0, ROWS, 1, 8).repartition(7).repartition(5, "id").groupBy("id").count().repartition(6)
    return tuple(rows.selectExpr("sum(count)", "sum(id)").first())


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_job_survives_an_executor_that_dies_or_freezes(ferro, tmp_path, fault):
    settings = {"spark.executor.heartbeatInterval": "500ms", "spark.local.dir": tmp_path}
    with serve(ferro, "local-cluster[2,1,512]", settings) as server, ThreadPoolExecutor() as threads:
        wait_until(lambda: len(children(server.pid)) == 2)
        victim = children(server.pid)[0]
        assert shuffled_totals(server.spark) == TOTALS
        one_run = cpu_ticks(victim)
        job = threads.submit(shuffled_totals, server.spark)
        wait_until(lambda: cpu_ticks(victim) >= one_run * 1.2)
        os.kill(victim, fault)
        assert not job.done()
        assert job.result(120) == TOTALS
        wait_until(lambda: not is_running(victim) and len(children(server.pid)) == 2)


def test_shuffles_sorts_and_groups_larger_than_memory_spill_and_leave_nothing(ferro, tmp_path):
    settings = {"spark.local.dir": tmp_path, "spark.sql.adaptive.advisoryPartitionSizeInBytes": "1g"}
    with serve(ferro, "local-cluster[2,1,48]", settings) as server, ThreadPoolExecutor() as threads:
        job = threads.submit(shuffled_totals, server.spark)
        wait_until(lambda: files_in(tmp_path, "shuffle-*"))
        assert job.result(120) == TOTALS
        scattered = server.spark.range(ROWS).selectExpr(f"id * 7919 % {ROWS} AS n", "id AS a", "-id AS b")
        assert scattered.orderBy("n").toArrow()["n"].to_pylist() == list(range(ROWS))
        wait_until(lambda: not files_in(tmp_path))


def test_quick_tasks_do_not_add_threads_that_each_keep_memory(ferro):
    with serve(ferro, "local-cluster[1,2,512]") as server:
        assert len(server.spark.range(0, 3000, 1, 3000).collect()) == 3000
        assert thread_names(children(server.pid)[0]).count("task") == 2


def test_a_result_past_the_limit_is_refused(ferro):
    with serve(ferro, "local[2]", {"spark.driver.maxResultSize": "1m"}) as server:
        for partitions in (1, 40):
            with pytest.raises(Exception, match=r"bigger than spark\.driver\.maxResultSize"):
                server.spark.range(0, 10**6, 1, partitions).toArrow()
        assert server.spark.range(10**4).toArrow().num_rows == 10**4


def test_an_interrupted_query_stops_its_tasks(ferro):
    with serve(ferro, "local[2]") as server, ThreadPoolExecutor() as threads:
        job = threads.submit(server.spark.range(10**15).where("id % 7 = 9").count)
        wait_until(lambda: cpu_ticks(server.pid) > 50)
        assert len(server.spark.interruptAll()) == 1
        with pytest.raises(Exception, match="OPERATION_CANCELED"):
            job.result(30)
        wait_until(lambda: is_idle(server.pid))
        assert server.spark.range(5).count() == 5


@pytest.mark.parametrize("master", ["local[1]", "local-cluster[2,1,512]"])
def test_an_application_that_ends_while_its_python_workers_start_leaves_nothing(submit, master):
    program = submit.write("import sys, time, pyspark\npyspark.SparkContext()\ntime.sleep(float(sys.argv[1]))")
    for delay in (0, 0.01, 0.05, 0.2):
        submit.output("--master", master, "-c=spark.local.dir=scratch", program, delay)
        assert list(submit.folder.glob("scratch/*")) == []
