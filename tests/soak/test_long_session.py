"""Over 10,000 queries in one session, memory, open files and scratch space stay flat."""

import time
from pathlib import Path

import pytest
from pyspark.errors import AnalysisException, ArithmeticException
from pyspark.sql import functions as F

from local.processes import descendants, files_in, status_mib, thread_names
from serving import serve
from waiting import wait_until

QUERIES = 10_000
SPILL_EVERY = 100
MEASURE_EVERY = 2000


def aggregate(spark, n, _):
    assert len(spark.sql(f"SELECT id % 7 AS k{n}, sum(id + {n}) FROM range(2000) GROUP BY 1").collect()) == 7


def join(spark, n, _):
    assert spark.range(n, n + 3000).join(spark.range(n + 1000), "id").count() == 1000


def patterns(spark, n, _):
    text = f"regexp_replace(date_format(date_add(DATE '2020-01-01', int(id)), \"y '{n}'\"), ' {n}$', '')"
    assert spark.sql(f"SELECT max({text}) FROM range(400)").first()[0] == "2021"


def view(spark, n, _):
    spark.createDataFrame([(n, "a"), (n + 1, "b")], "id long, name string").createOrReplaceTempView("pair")
    assert spark.sql("SELECT rank() OVER (ORDER BY id DESC) FROM pair ORDER BY name").first()[0] == 2


def cache(spark, n, _):
    rows = spark.range(n, n + 5000).cache()
    assert rows.count() == 5000
    rows.unpersist()


def python(spark, n, _):
    assert spark.range(10).select(F.max(F.udf(lambda id: id + n, "long")("id"))).first()[0] == n + 9


def files(spark, n, folder):
    spark.range(n, n + 100).write.parquet(str(folder), mode="overwrite")
    assert spark.read.parquet(str(folder)).agg(F.min("id")).first()[0] == n


def failing(spark, n, _):
    with pytest.raises(ArithmeticException):
        spark.sql(f"SELECT {n} DIV (count(*) - 100) FROM range(1000) GROUP BY id % 10").collect()


def unresolved(spark, n, _):
    with pytest.raises(AnalysisException):
        spark.sql(f"SELECT missing{n} FROM range(1)").collect()


def abandoned(spark, n, _):
    rows = spark.range(n, n + 50_000).repartition(4).toLocalIterator()
    assert next(rows).id >= n
    rows.close()


def spilling(spark, n, _):
    rows = spark.range(n, n + 400_000).selectExpr("id", "lpad(id, 100, 'x') AS text")
    assert rows.repartition(4, "id").sortWithinPartitions("text").agg(F.count("text")).first()[0] == 400_000


KINDS = [aggregate, join, patterns, view, cache, python, files, failing, unresolved, abandoned]


def at_rest(server):
    """The MiB and the open files of all processes, once the allocator has given back what is free."""
    processes = [server.pid, *descendants(server.pid)]
    wait_until(lambda: not any("task" in thread_names(pid) for pid in processes))
    time.sleep(3)
    memory = sum(status_mib(pid, "RssAnon") for pid in processes)
    return round(memory), sum(len(list(Path(f"/proc/{pid}/fd").iterdir())) for pid in processes)


@pytest.mark.parametrize("master", ["local[2]", "local-cluster[2,1,48]"])
def test_nothing_grows(ferro, tmp_path, master):
    scratch = tmp_path / "scratch"
    samples, spilled = [], False
    with serve(ferro, master, {"spark.local.dir": str(scratch), "spark.executor.memory": "48m"}) as server:
        for n in range(1, QUERIES + 1):
            KINDS[n % len(KINDS)](server.spark, n, tmp_path / "table")
            if n % MEASURE_EVERY == 0:
                samples.append(at_rest(server))
            if n % SPILL_EVERY == 0:
                wait_until(lambda: not files_in(scratch, "shuffle-*") and not files_in(scratch, ".tmp*"))
                held = server.spark.range(400_000).selectExpr("lpad(id, 200, 'x')").cache()
                spilled = held.count() and files_in(scratch, "shuffle-*")
                held.unpersist()
                spilling(server.spark, n, None)
        assert spilled, "nothing went to disk, so nothing could have been left there"

    memory, descriptors = zip(*samples, strict=True)
    print(f"MiB: {memory}\nopen files: {descriptors}")
    # The UI's history is full by the first sample.
    assert memory[-1] <= memory[0] + 30
    assert descriptors[-1] <= descriptors[0]
