"""Reading and saving files, and handing files to tasks."""

import bz2
import gzip
import os
import random
import shutil
import tarfile
from pathlib import Path

import pytest
from pyspark import SparkFiles, TaskContext
from pyspark.errors import IllegalArgumentException, PythonException
from pyspark.errors.exceptions.connect import SparkException

MIXED = "\ufeffone\r\n\r\ntwo é\rthree\n\n\r\ufefffour\x0c\u2028five\r\nlast".encode()
LINES = ["one", "", "two é", "three", "", "", "\ufefffour\x0c\u2028five", "last"]


@pytest.mark.parametrize("ending", [b"", b"\n", b"\r", b"\r\n"])
def test_every_line_is_read_once_wherever_the_splits_fall(sc, tmp_path, ending):
    (file := tmp_path / "mixed.txt").write_bytes(MIXED + ending)
    for partitions in [1, 2, 3, 7, 16, 100]:
        assert sc.textFile(str(file), partitions).collect() == LINES


def test_a_line_belongs_to_the_split_that_it_starts_in_or_just_after(sc, tmp_path):
    (file := tmp_path / "a.txt").write_text("a\nb\nc\nd\n")
    assert sc.textFile(str(file), 2).glom().collect() == [["a", "b", "c"], ["d"]]


def test_long_lines_and_invalid_bytes(sc, tmp_path):
    (file := tmp_path / "a.txt").write_bytes(b"x" * 300_000 + b"\r\n\xff\n")
    assert sc.textFile(str(file), 5).collect() == ["x" * 300_000, "\ufffd"]
    assert sc.textFile(str(file), use_unicode=False).collect()[1] == "\ufffd".encode()


def test_paths_may_be_folders_lists_and_patterns(sc, tmp_path, monkeypatch):
    for name in ["x/a.txt", "x/b.log", "x/_meta", "x/.hidden", "y/c.txt", "_z/d.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "x/empty").touch()
    monkeypatch.chdir(tmp_path)
    assert sc.textFile("x").collect() == ["x/a.txt", "x/b.log"]
    assert sc.textFile(f"file://{tmp_path}/*").collect() == ["x/a.txt", "x/b.log", "y/c.txt"]
    assert sc.textFile("{x,y}/*.txt,x/[^a].???").collect() == ["x/a.txt", "y/c.txt", "x/b.log"]
    assert dict(sc.wholeTextFiles("x").collect())[f"file:{tmp_path}/x/empty"] == ""
    assert sc.binaryFiles("y").collect() == [(f"file:{tmp_path}/y/c.txt", b"y/c.txt")]
    missing = sc.textFile("x,nope")
    with pytest.raises(FileNotFoundError, match=f"Input path does not exist: file:{tmp_path}/nope"):
        missing.count()
    with pytest.raises(IsADirectoryError):
        sc.textFile(".").count()
    assert sc.wholeTextFiles(".").count() == 0


@pytest.mark.parametrize(("codec", "ending", "module"), [("GzipCodec", "gz", gzip), ("BZip2Codec", "bz2", bz2)])
def test_compressed_text_is_written_and_read(sc, tmp_path, codec, ending, module):
    sc.parallelize(["é", b"b", 3, None], 2).saveAsTextFile(f"{tmp_path}/out", f"org.apache.hadoop.io.compress.{codec}")
    assert module.decompress((tmp_path / f"out/part-00001.{ending}").read_bytes()) == b"3\nNone\n"
    assert sc.textFile(f"{tmp_path}/out", 9).glom().collect() == [["é", "b"], ["3", "None"]]


def test_damaged_files_fail_the_job(sc, tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(os.urandom(9999))[:-99])
    (tmp_path / "records").write_bytes(b"aabbc")
    sc.range(99, numSlices=1).saveAsPickleFile(f"{tmp_path}/pickles")
    assert sc.pickleFile(f"{tmp_path}/pickles").collect() == list(range(99))
    os.truncate(part := tmp_path / "pickles/part-00000", part.stat().st_size - 1)
    assert sc.binaryRecords(f"{tmp_path}/records", 5).collect() == [b"aabbc"]
    for rows in [sc.textFile(f"{tmp_path}/cut.gz"), sc.wholeTextFiles(f"{tmp_path}/cut.gz")]:
        with pytest.raises(SparkException, match=r"cut\.gz. It is damaged or cut short"):
            rows.count()
    for rows, message in [
        (sc.binaryRecords(f"{tmp_path}/records", 2), "middle of a record"),
        (sc.pickleFile(f"{tmp_path}/pickles"), "part-00000 ends in the middle of a batch"),
        (sc.pickleFile(f"{tmp_path}/records"), "Ferro did not write"),
    ]:
        with pytest.raises(PythonException, match=message):
            rows.count()


def test_a_save_keeps_one_attempt_of_each_task_and_never_overwrites(sc, tmp_path):
    def fail_late(n):
        if n % 50_000 == 49_999 and TaskContext.get().attemptNumber() == 0:
            raise OSError("flaky")
        return n

    out = tmp_path / "out"
    sc.range(100_000, numSlices=2).map(fail_late).saveAsTextFile(str(out))
    with pytest.raises(FileExistsError, match="already exists"):
        sc.range(1).saveAsTextFile(str(out))
    assert sorted(os.listdir(out)) == ["_SUCCESS", "part-00000", "part-00001"]
    assert sc.textFile(str(out)).map(int).collect() == list(range(100_000))


def test_a_failed_save_leaves_nothing(sc, tmp_path):
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        sc.range(4, numSlices=4).map(lambda n: 1 // (3 - n)).saveAsTextFile(f"{tmp_path}/out")
    assert not os.listdir(tmp_path)


def test_a_save_fails_where_the_executors_see_another_folder(sc, tmp_path):
    def hide(rows):
        for staging in list(tmp_path.rglob(".spark-staging-*")):
            shutil.rmtree(staging, ignore_errors=True)
        return rows

    with pytest.raises(SparkException, match=f"TASK_WRITE_FAILED.*file:{tmp_path}/out"):
        sc.range(1, numSlices=1).mapPartitions(hide).saveAsTextFile(f"{tmp_path}/out")
    assert not os.listdir(tmp_path)


def test_every_partition_gets_a_file_and_no_partition_none(sc, tmp_path):
    counter = sc.accumulator(0)
    sc.range(1, numSlices=3).map(lambda n: counter.add(1) or n).saveAsTextFile(f"{tmp_path}/sparse")
    assert [path.read_text() for path in sorted(tmp_path.glob("sparse/part-0000[012]"))] == ["", "", "0\n"]
    assert counter.value == 1
    sc.emptyRDD().saveAsTextFile(f"{tmp_path}/none")
    assert os.listdir(tmp_path / "none") == ["_SUCCESS"]


def test_rows_and_records_span_the_pieces_in_which_files_are_read(sc, tmp_path):
    (tmp_path / "records").write_bytes(data := random.Random(1).randbytes(999 * 3000))
    assert b"".join(sc.binaryRecords(f"{tmp_path}/records", 999).collect()) == data
    assert sc.binaryFiles(f"{tmp_path}/records").values().collect() == [data]
    sc.parallelize([data, b"", data], 1).saveAsPickleFile(f"{tmp_path}/pickles", 1)
    assert sc.pickleFile(f"{tmp_path}/pickles").collect() == [data, b"", data]


def test_added_files_folders_modules_and_archives_reach_tasks(sc, tmp_path):
    (tmp_path / "folder/deep").mkdir(parents=True)
    (tmp_path / "folder/deep/note.txt").write_text("note")
    (tmp_path / "added_later.py").write_text("WORD = 'module'")
    (tmp_path / "shout.sh").write_text("#!/bin/sh")
    with tarfile.open(tmp_path / "bundle.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "folder/deep", "inner")
    with pytest.raises(IllegalArgumentException, match="recursive"):
        sc.addFile(f"{tmp_path}/folder")
    sc.addFile(f"{tmp_path}/folder", recursive=True)
    sc.addFile(f"{tmp_path}/shout.sh")
    sc.addPyFile(f"{tmp_path}/added_later.py")
    sc.addArchive(f"{tmp_path}/bundle.tar.gz#unpacked")

    def look(_):
        texts = [Path(SparkFiles.get(name)).read_text() for name in ["folder/deep/note.txt", "unpacked/inner/note.txt"]]
        return [*texts, __import__("added_later").WORD]

    assert sc.range(4, numSlices=4).map(look).collect() == [look(0)] * 4 == [["note", "note", "module"]] * 4
    assert sc.range(1).map(lambda _: os.access(SparkFiles.get("shout.sh"), os.X_OK)).first()
    assert sc.listArchives == [f"file:{tmp_path}/bundle.tar.gz"]
    (tmp_path / "folder/shout.sh").touch()
    with pytest.raises(IllegalArgumentException, match="same name"):
        sc.addFile(f"{tmp_path}/folder/shout.sh")
