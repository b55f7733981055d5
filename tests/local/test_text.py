"""`spark.read.text`: every line once, wherever tasks cut the file."""

import bz2
import gzip
import random
import re

import pytest


@pytest.fixture
def read(spark):
    def read(path, task_bytes="128m"):
        spark.conf.set("spark.sql.files.maxPartitionBytes", task_bytes)
        return [row.value for row in spark.read.text(str(path)).collect()]

    yield read
    spark.conf.unset("spark.sql.files.maxPartitionBytes")


def test_random_files_give_their_lines_however_they_are_cut(read, tmp_path):
    rng = random.Random(1)
    for number in range(40):
        text = "".join(rng.choices(["\n", "\r\n", "\r", "a", "é", "a much longer stretch"], k=rng.randrange(1, 25)))
        (tmp_path / str(number)).write_bytes((rng.choice(["", "\ufeff"]) + text).encode())
        lines = re.split("\r\n|\r|\n", text)
        assert (
            read(tmp_path / str(number), rng.choice(["1", "2", "7", "1m"])) == lines[: len(lines) - (lines[-1] == "")]
        )


def test_a_line_may_be_longer_than_a_read(read, tmp_path):
    lines = ["x" * (2**20 - 1), "y" * 3_000_000, "z"]
    (tmp_path / "t").write_bytes("\r\n".join(lines).encode())
    assert read(tmp_path / "t", "700k") == lines


def test_compressed_files_are_read_whole_and_a_broken_one_is_named(read, spark, tmp_path):
    lines = [str(number) for number in range(20_000)]
    (tmp_path / "a.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    (tmp_path / "b.bz2").write_bytes(bz2.compress(b"last \xff\n"))
    assert read(tmp_path, "10k") == [*lines, "last \ufffd"]
    assert spark.read.text(str(tmp_path)).count() == 20_001
    (tmp_path / "c.gz").write_bytes((tmp_path / "a.gz").read_bytes()[:5000])
    with pytest.raises(Exception, match=r"FAILED_READ_FILE.*c\.gz"):
        read(tmp_path)
