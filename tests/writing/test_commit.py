"""A write's output appears whole or not at all, on a file system and on S3."""

import itertools
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pyspark.errors import AnalysisException
from pyspark.errors.exceptions.connect import SparkException

from waiting import wait_until


def rows(spark, start, end, tasks=2):
    return spark.range(start, end, 1, tasks).selectExpr("id", "id % 3 AS k")


def test_each_mode_keeps_what_it_should(spark, target):
    def save(start, end, mode, **options):
        rows(spark, start, end).write.partitionBy("k").options(**options).parquet(target.url, mode)
        assert target.is_tidy()
        assert "_SUCCESS" in target.files()
        return target.ids()

    assert save(0, 3, "ignore") == [0, 1, 2]
    assert save(3, 5, "append") == [0, 1, 2, 3, 4]
    assert save(5, 9, "ignore") == [0, 1, 2, 3, 4]
    with pytest.raises(AnalysisException, match=f"PATH_ALREADY_EXISTS.*{target.path}"):
        save(5, 9, "error")
    assert save(6, 7, "overwrite", partitionOverwriteMode="dynamic") == [1, 2, 4, 6]
    assert save(7, 8, "overwrite") == [7]
    assert {name.partition("/")[0] for name in target.files()} == {"_SUCCESS", "k=1"}


def test_an_overwrite_spares_neighbours_whose_names_start_alike(spark, target):
    spark.range(10, 12).selectExpr("id", "id k").write.partitionBy("k").parquet(target.url)
    spark.range(5).write.parquet(f"{target.url}/k=100")
    dynamic = spark.sql("SELECT 7L id, 10 k").write.option("partitionOverwriteMode", "dynamic")
    dynamic.parquet(target.url, "overwrite", "k")
    spark.range(8, 9).write.parquet(f"{target.url}/k=1", "overwrite")
    assert target.ids() == [0, 1, 2, 3, 4, 7, 8, 11]


def test_a_file_can_be_overwritten_but_not_appended_to(spark, target):
    if not target.proxy:
        Path(target.path).parent.mkdir()
    target.fs.open_output_stream(target.path).close()
    with pytest.raises(SparkException, match=f"{target.path}: it is a file"):
        spark.range(2).write.parquet(target.url, "append")
    spark.range(2).write.parquet(target.url, "overwrite")
    assert target.ids() == [0, 1]


def test_a_query_may_overwrite_what_it_reads(spark, target):
    rows(spark, 0, 100, 4).write.parquet(target.url)
    spark.read.parquet(target.url).selectExpr("id + 100 AS id").write.parquet(target.url, "overwrite")
    assert target.ids() == list(range(100, 200))


def test_concurrent_appends_all_survive(spark, target):
    def append(start):
        rows(spark, start, start + 10).write.parquet(target.url, "append", "k")

    with ThreadPoolExecutor() as threads:
        list(threads.map(append, range(0, 60, 10)))
    assert target.ids() == list(range(60))
    assert target.is_tidy()


@pytest.mark.parametrize("existing", [False, True])
def test_a_failed_job_changes_nothing(spark, target, existing):
    if existing:
        rows(spark, 0, 5).write.parquet(target.url)
    before = target.files()
    with pytest.raises(Exception, match="DIVIDE_BY_ZERO"):
        spark.range(0, 40_000, 1, 4).selectExpr("1 / (39999 - id) AS id").write.parquet(target.url, "overwrite")
    assert target.is_tidy()
    assert target.files() == before
    assert existing or not os.path.exists(os.path.dirname(target.url))


@pytest.mark.parametrize("mode", ["append", "overwrite"])
def test_a_commit_that_fails_halfway_on_disk_is_rolled_back(spark, on_disk, mode):
    rows(spark, 0, 1).write.parquet(on_disk.url, partitionBy="k")
    os.symlink("nowhere", f"{on_disk.path}/k=2")
    before = on_disk.files(), set(os.listdir(on_disk.path))
    with pytest.raises(SparkException, match=f"Cannot create file:{on_disk.path}/k=2/part-"):
        rows(spark, 3, 9).write.parquet(on_disk.url, mode, "k")
    assert (on_disk.files(), set(os.listdir(on_disk.path))) == before


def test_an_overwrite_removes_links_but_not_what_they_point_to(spark, on_disk, tmp_path):
    rows(spark, 0, 1).write.parquet(on_disk.url, partitionBy="k")
    spark.range(5).write.parquet(f"{tmp_path}/elsewhere")
    os.symlink(tmp_path / "elsewhere", f"{on_disk.path}/k=2")
    rows(spark, 1, 2).write.parquet(on_disk.url, "overwrite", "k")
    assert sorted(os.listdir(on_disk.path)) == ["_SUCCESS", "k=1"]
    assert spark.read.parquet(f"{tmp_path}/elsewhere").count() == 5


@pytest.mark.parametrize(
    ("action", "allowed", "mode"),
    [
        ("open", 2, "append"),
        ("part", 2, "overwrite"),
        ("complete", 3, "append"),
        ("complete", 3, "overwrite"),
        ("put", 0, "append"),
        ("delete", 0, "overwrite"),
    ],
)
def test_a_request_that_s3_denies_names_the_path_and_changes_nothing(spark, on_s3, action, allowed, mode):
    rows(spark, 0, 5).write.parquet(on_s3.url, partitionBy="k")
    before, count = on_s3.files(), itertools.count()
    on_s3.proxy.refuses = lambda asked, _: asked == action and next(count) >= allowed
    with pytest.raises(SparkException, match=on_s3.url):
        rows(spark, 10, 22).write.parquet(on_s3.url, mode, "k")
    assert on_s3.files() == before
    assert on_s3.is_tidy()


def test_a_completion_whose_answer_is_lost_counts(spark, on_s3):
    count = itertools.count()
    on_s3.proxy.loses_answer = lambda action: action == "complete" and next(count) == 0
    rows(spark, 0, 5, 1).write.parquet(on_s3.url)
    assert (on_s3.ids(), on_s3.proxy.actions.count("complete")) == ([0, 1, 2, 3, 4], 2)


def test_keys_that_s3_fails_to_delete_are_tried_again(spark, on_s3):
    rows(spark, 0, 5).write.parquet(on_s3.url)
    # The first request removes only the marker.
    count = itertools.count()
    on_s3.proxy.fails_keys = lambda: next(count) == 1
    rows(spark, 5, 7).write.parquet(on_s3.url, "overwrite")
    assert (on_s3.ids(), on_s3.proxy.actions.count("delete")) == ([5, 6], 3)


def test_the_read_timeout_does_not_limit_an_upload(spark, on_s3):
    on_s3.proxy.refuses = lambda action, _: action == "part" and time.sleep(3)
    rows(spark, 0, 5, 1).write.option("fs.s3a.connection.timeout", "2s").parquet(on_s3.url)
    assert (on_s3.ids(), on_s3.proxy.actions.count("part")) == ([0, 1, 2, 3, 4], 1)


def test_a_write_that_is_cancelled_during_its_commit_is_rolled_back(spark, on_s3):
    rows(spark, 0, 5).write.parquet(on_s3.url)
    before, reached, resume = on_s3.files(), threading.Event(), threading.Event()
    on_s3.proxy.refuses = lambda action, _: action == "complete" and (reached.set() or not resume.wait())
    with ThreadPoolExecutor() as threads:
        job = threads.submit(rows(spark, 5, 9).write.parquet, on_s3.url, "overwrite")
        try:
            assert reached.wait(60)
            spark.interruptAll()
            with pytest.raises(Exception, match="OPERATION_CANCELED"):
                job.result(60)
        finally:
            resume.set()
    wait_until(lambda: on_s3.is_tidy() and on_s3.files() == before)


def test_a_large_file_goes_up_in_parts_and_is_never_copied(spark, on_s3):
    spark.range(0, 12_000, 1, 1).selectExpr("lpad(string(id), 1000, 'x')").write.text(on_s3.url)
    assert [on_s3.proxy.actions.count(action) for action in ["open", "part", "complete", "copy"]] == [1, 3, 1, 0]
    (name,) = on_s3.files() - {"_SUCCESS"}
    with on_s3.fs.open_input_stream(f"{on_s3.path}/{name}") as file:
        assert file.read().decode().splitlines() == [str(n).rjust(1000, "x") for n in range(12_000)]


def test_more_partitions_than_can_be_open_reach_s3(spark, on_s3):
    spark.range(0, 80, 1, 1).selectExpr("id", "id % 40 k").write.parquet(on_s3.url, partitionBy="k")
    assert len(on_s3.files() - {"_SUCCESS"}) == 40
    assert on_s3.ids() == list(range(80))


def test_empty_files_and_odd_partition_names_reach_s3(spark, on_s3):
    spark.sql("SELECT 'a' WHERE false").write.text(f"{on_s3.url}/empty")
    spark.sql("SELECT 1 id, 'a b/é:%+?' k").write.parquet(f"{on_s3.url}/odd", partitionBy="k")
    folders = {name.rpartition("/part-")[0] for name in on_s3.files()}
    assert folders == {"", "empty", "odd/k=a b%2Fé%3A%25+%3F"}
