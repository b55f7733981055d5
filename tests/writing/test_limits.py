"""Full disks, denied writes, paths that are not shared, and little memory."""

import os
import shlex
from collections import defaultdict

import pyarrow.parquet as pq
import pytest
from pyspark.errors.exceptions.connect import SparkException

from serving import serve


@pytest.fixture(scope="module")
def confined(ferro, tmp_path_factory):
    """A session whose processes may write no file over 1 MiB, and must obey permissions even as root."""
    launcher = tmp_path_factory.mktemp("confined") / "ferro"
    unprivileged = "setpriv --bounding-set=-dac_override" if os.geteuid() == 0 else ""
    launcher.write_text(f'#!/bin/sh\nulimit -f 2048\nexec {unprivileged} {shlex.quote(str(ferro))} "$@"\n')
    launcher.chmod(0o755)
    with serve(launcher, "local-cluster[2,1,512]") as server:
        yield server.spark


@pytest.mark.parametrize("kind", ["parquet", "csv", "avro"])
def test_a_full_disk_names_the_path_and_keeps_the_old_data(confined, on_disk, kind):
    confined.range(5).write.parquet(on_disk.url)
    before, wide = on_disk.files(), confined.range(0, 300, 1, 1).selectExpr("id", "repeat('x', 5000) || id AS text")
    with pytest.raises(SparkException, match=f"TASK_WRITE_FAILED.*{on_disk.path}.*File too large"):
        wide.write.option("compression", "uncompressed").save(on_disk.url, kind, "overwrite")
    assert on_disk.files() == before


def test_a_denied_write_names_the_path(confined, tmp_path):
    tmp_path.chmod(0o555)
    with pytest.raises(SparkException, match=f"{tmp_path}/out: Permission denied"):
        confined.range(5).write.parquet(f"{tmp_path}/out")


def test_old_data_that_cannot_be_removed_is_put_back(confined, on_disk):
    confined.range(6).selectExpr("id", "id k").write.parquet(on_disk.url, partitionBy="k")
    before = on_disk.files()
    os.chmod(f"{on_disk.path}/k=3", 0o555)
    with pytest.raises(SparkException, match=f"Cannot remove file:{on_disk.path}/k=3: Permission denied"):
        confined.sql("SELECT 9L id, 0 k").write.parquet(on_disk.url, "overwrite", "k")
    assert on_disk.files() == before


def test_a_path_that_only_the_driver_sees_is_an_error(server, tmp_path):
    drivers_own = f"/proc/self/task/{server.pid}/root{tmp_path}/out"
    with pytest.raises(SparkException, match=f"{drivers_own}.*the driver and all executors share"):
        server.spark.range(5).write.parquet(drivers_own)
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("few_until", [0, 50_000])
def test_many_partitions_in_little_memory_get_one_file_each_in_the_rows_order(ferro, tmp_path, few_until):
    count = 200_000
    with serve(ferro, "local-cluster[1,1,64]") as server:
        key = f"id % IF(id < {few_until}, 2, 100) k"
        rows = server.spark.range(0, count, 1, 1).selectExpr("-id n", "repeat('x', 200) || id s", key)
        rows.write.parquet(f"{tmp_path}/out", partitionBy="k")
    expected = defaultdict(list)
    for n in range(count):
        expected[n % (2 if n < few_until else 100)].append(-n)
    for key, numbers in expected.items():
        (file,) = (tmp_path / f"out/k={key}").iterdir()
        assert pq.read_table(file, columns=["n"])["n"].to_pylist() == numbers
