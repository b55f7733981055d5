"""Which files a path names, and how their columns are read."""

import datetime
import math
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import AnalysisException


def write(path, columns, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, **options)
    return str(path)


def rows(frame):
    return [tuple(row) for row in frame.collect()]


def test_a_folder_gives_its_visible_files_and_a_glob_its_matches(spark, tmp_path):
    folder = tmp_path / "a b%20#é"
    for number, name in enumerate(["x1.parquet", "x2.parquet", "y", "_hidden", ".x3.crc", "_temporary/x4"]):
        write(folder / name, {"n": [number]})
    (folder / "_SUCCESS").touch()
    assert rows(spark.read.parquet(str(folder))) == [(0,), (1,), (2,)]
    assert rows(spark.read.parquet(f"file://{folder}/x*")) == [(0,), (1,)]
    assert rows(spark.read.parquet(f"file:{folder}/y", f"{folder}/x[2-9].parquet")) == [(2,), (1,)]


def test_files_of_one_table_may_differ_in_order_case_width_and_columns(spark, tmp_path):
    write(tmp_path / "1", {"id": pa.array([1], pa.int64()), "name": ["a"]})
    write(tmp_path / "2", {"extra": [0.5], "NAME": ["b"], "id": pa.array([2], pa.int32())})
    write(tmp_path / "3", {"id": pa.array([3], pa.int64())})
    table = spark.read.parquet(str(tmp_path))
    assert rows(table) == [(1, "a"), (2, "b"), (3, None)]
    assert rows(table.where("name IS NULL")) == [(3, None)]
    assert rows(table.where("name = 'b' AND id > 1")) == [(2, "b")]
    assert rows(spark.read.schema("gone INT").parquet(str(tmp_path))) == [(None,)] * 3


@pytest.mark.parametrize("options", [{}, {"use_deprecated_int96_timestamps": True}, {"store_decimal_as_integer": True}])
@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "zstd", "lz4"])
def test_every_type_is_read_back(spark, tmp_path, options, compression):
    instant = datetime.datetime(2500, 1, 2, 3, 4, 5, 678000, datetime.timezone.utc)
    long_text = "longer than twelve bytes"
    columns = {
        "tinyint": pa.array([-1, None], pa.int8()),
        "bigint": pa.array([2**32 - 1, None], pa.uint32()),
        "float": pa.array([0.5, None], pa.float32()),
        "decimal(9,2)": pa.array([Decimal("-1.25"), None], pa.decimal128(9, 2)),
        "decimal(30,2)": pa.array([Decimal("-1.25"), None], pa.decimal128(30, 2)),
        "string": pa.array([long_text, None]).dictionary_encode(),
        "binary": pa.array([b"\xff", None]),
        "date": pa.array([instant.date(), None]),
        "timestamp": pa.array([instant, None], pa.timestamp("ms", "UTC")),
        "array<string>": pa.array([[long_text, None], None]),
        "map<string,int>": pa.array([[(long_text, 1)], None], pa.map_(pa.string(), pa.int32())),
        "struct<a:array<bigint>>": pa.array([{"a": [1]}, None]),
    }
    path = write(tmp_path / "t", columns, compression=compression, **options)
    table = spark.read.parquet(path).repartition(1)
    assert table.dtypes == [(name, name) for name in columns]
    assert table.toArrow().to_pylist() == pa.table(columns).to_pylist()


def test_statistics_never_hide_a_row(spark, tmp_path):
    columns = {
        "x": [1.0, math.nan, 2.0, 3.0],
        "s": ["a", "é", None, None],
        "u": pa.array([1, 2**31, 3, 4], pa.uint32()),
    }
    table = spark.read.parquet(write(tmp_path / "t", columns, row_group_size=2))
    counts = {"x > 100": 1, "s > 'z'": 1, "s IS NULL": 2, "NOT (s <=> 'a')": 3, "u > 100": 1}
    assert {test: table.where(test).count() for test in counts} == counts


def test_row_groups_that_statistics_rule_out_are_not_read(spark, tmp_path):
    path = write(tmp_path / "t", {"pad": range(2000), "n": range(2000)}, row_group_size=1000)
    with open(path, "r+b") as file:
        file.seek(pq.read_metadata(path).row_group(0).column(1).dictionary_page_offset)
        file.write(b"\xff" * 64)
    table = spark.read.parquet(path).select("n")
    assert table.where("n >= 1500").count() == 500
    assert table.join(spark.range(1990, 1995), table.n == "1992").count() == 5
    assert table.join(spark.range(1990, 1995).toDF("n"), "n").count() == 5
    with pytest.raises(Exception, match=f"FAILED_READ_FILE.*{path}"):
        table.collect()


def test_a_file_that_changed_or_went_is_an_error_until_it_is_read_again(spark, tmp_path):
    path = write(tmp_path / "t", {"n": [1]})
    spark.read.parquet(path).createOrReplaceTempView("listed")
    write(tmp_path / "t", {"n": [2]})
    with pytest.raises(Exception, match="has changed since it was listed"):
        spark.table("listed").collect()
    assert rows(spark.read.parquet(path)) == [(2,)]
    (tmp_path / "t").unlink()
    with pytest.raises(Exception, match="FILE_NOT_EXIST"):
        spark.table("listed").collect()


def test_unreadable_input_is_refused_by_name(spark, tmp_path):
    path = write(tmp_path / "t", {"n": [1]})
    (tmp_path / "text").write_text("n\n1\n")
    (tmp_path / "nothing").mkdir()
    with pytest.raises(AnalysisException, match="UNABLE_TO_INFER_SCHEMA"):
        spark.read.parquet(str(tmp_path / "nothing")).collect()
    for frame, message in [
        (spark.read.parquet(str(tmp_path / "text")), "CANNOT_READ_FILE_FOOTER.*/text"),
        (spark.read.schema("n INT").parquet(path), "`n` should be int, but the file has bigint"),
        (spark.read.orc(path), "does not support the data source `orc`"),
        (spark.read.option("locale", "de-DE").csv(path), "does not support the option locale=de-DE"),
    ]:
        with pytest.raises(Exception, match=message):
            frame.collect()


def test_a_dictionary_offset_of_zero_means_none(spark, tmp_path):
    path = tmp_path / "file"
    write(path, {"n": [7, 7, 8]}, compression="none")
    # In Thrift's compact form: the offset of the data page, then that of the dictionary, which is 4.
    first_page = pq.read_metadata(path).row_group(0).column(0).data_page_offset
    data, dictionary = b"\x26" + bytes([first_page * 2]), b"\x26\x08"
    assert path.read_bytes().count(data + dictionary) == 1
    path.write_bytes(path.read_bytes().replace(data + dictionary, b"\x26\x08\x26\x00"))
    assert rows(spark.read.parquet(str(path))) == [(7,), (7,), (8,)]


def test_a_column_of_no_type_is_an_int(spark, tmp_path):
    table = spark.read.parquet(write(tmp_path / "file", {"flat": [None], "nested": [[None]]}))
    assert (table.dtypes, rows(table)) == ([("flat", "int"), ("nested", "array<int>")], [(None, [None])])
    assert table.where("flat IS NULL").count() == 1
