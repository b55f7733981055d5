"""Files give the same rows however they are split, packed, compressed or stored, and a damaged one is named."""

import bz2
import csv
import gzip
import io
import json
import random
import struct
import zlib

import fastavro
import pyarrow as pa
import pytest
from pyspark.sql import functions as F

from conformance.files import messy_csv, messy_json, outcome, parquet

UUID = "00000000-0000-0000-0000-000000000005"
TASK_BYTES = "spark.sql.files.maxPartitionBytes"
PEOPLE = [(number, f'a "long", {number}\nname é' * (number % 3)) for number in range(30_000)]


@pytest.fixture
def cut(spark):
    yield lambda task_bytes: spark.conf.set(TASK_BYTES, task_bytes)
    spark.conf.unset(TASK_BYTES)


def rows(frame):
    return list(zip(*(column.to_pylist() for column in frame.toArrow().columns), strict=True))


@pytest.mark.parametrize(("kind", "make"), [("csv", messy_csv), ("json", messy_json)])
def test_messy_files_give_the_same_rows_however_they_are_cut(spark, cut, tmp_path, kind, make):
    rng = random.Random(3)
    for number in range(8):
        contents, schema, options = make(rng)
        (tmp_path / str(number)).write_bytes(contents)
        source = spark.read.format(kind).options(**options)
        cut("1m")
        # Inference may see values in another order, as in Spark, so the schema is that of the whole file.
        source = source.schema(schema or source.load(str(tmp_path / str(number))).schema)
        answers = set()
        for task_bytes in [1 << 20, len(contents) // 2 + 1, rng.randint(7, 30)]:
            cut(task_bytes)
            answers.add(outcome(lambda source=source, number=number: source.load(str(tmp_path / str(number)))))
        assert len(answers) == 1, (contents, options)


@pytest.mark.parametrize("separator", ["|", "<>", "aa", "é"])
def test_any_line_separator_gives_each_line_once(spark, cut, tmp_path, separator):
    text = "".join(random.Random(5).choices([separator, "a", "<", "b\n"], k=40)) + "z"
    (tmp_path / "t").write_text(text, "utf-8")
    cut(3)
    assert [line for (line,) in rows(spark.read.text(str(tmp_path), lineSep=separator))] == text.split(separator)


def test_large_files_are_split_unless_their_cells_may_span_lines(spark, cut, tmp_path):
    with open(tmp_path / "a.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "name"), *PEOPLE])
    (tmp_path / "a.json").write_text("\n".join(json.dumps({"id": id, "name": name or None}) for id, name in PEOPLE))
    cut("500k")
    spanning = spark.read.csv(str(tmp_path / "a.csv"), header=True, inferSchema=True, multiLine=True, escape='"')
    for frame, is_split in [(spanning, False), (spark.read.json(str(tmp_path / "a.json")), True)]:
        assert rows(frame) == [(id, name or None) for id, name in PEOPLE]
        assert (frame.select(F.spark_partition_id()).distinct().count() > 1) == is_split


def test_small_files_share_a_few_tasks_and_keep_their_names(spark, tmp_path):
    for number in range(600):
        (tmp_path / f"{number}.csv").write_text(f"n\n{number}\n")
    frame = spark.read.csv(str(tmp_path), header=True).select("n", F.input_file_name(), F.spark_partition_id())
    numbers, names, tasks = zip(*rows(frame), strict=True)
    assert sorted(map(int, numbers)) == list(range(600))
    assert list(names) == [f"file://{tmp_path}/{number}.csv" for number in numbers]
    assert 2 <= len(set(tasks)) <= 4


def hadoop_blocks(codec):
    def compress(data):
        blocks = [data[start : start + 50_000] for start in range(0, len(data), 50_000)]
        parts = [(len(block), pa.compress(block, codec, asbytes=True)) for block in blocks]
        return b"".join(struct.pack(">II", length, len(part)) + part for length, part in parts)

    return compress


CODECS = {
    "gz": lambda data: gzip.compress(data[:1000]) + gzip.compress(data[1000:]),
    "bz2": bz2.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "deflate": zlib.compress,
    "snappy": hadoop_blocks("snappy"),
    "lz4": hadoop_blocks("lz4_raw"),
}


@pytest.mark.parametrize("extension", CODECS)
def test_compressed_files_are_read_and_a_truncated_one_is_named_or_ignored(spark, tmp_path, extension):
    whole = CODECS[extension]("".join(f"{number},{number**2}\n" for number in range(25_000)).encode())
    (tmp_path / f"a.csv.{extension}").write_bytes(whole)
    source = spark.read.schema("n long, square long")
    assert rows(source.csv(str(tmp_path))) == [(number, number**2) for number in range(25_000)]
    (tmp_path / f"b.csv.{extension}").write_bytes(whole[: len(whole) * 3 // 4])
    with pytest.raises(Exception, match=rf"FAILED_READ_FILE.*b\.csv\.{extension}"):
        source.csv(str(tmp_path)).count()
    kept = rows(source.option("ignoreCorruptFiles", True).csv(str(tmp_path)))
    assert 25_000 <= len(kept) < 50_000
    assert all(square == number**2 for number, square in kept)


def test_pruned_partitions_are_never_opened(spark, tmp_path):
    for day in range(10):
        (tmp_path / f"day={day}").mkdir()
        (tmp_path / f"day={day}" / "f").write_bytes(parquet({"n": range(1000)}) if day < 2 else b"damaged")
    table = spark.read.parquet(str(tmp_path))
    assert table.where("day = 0 AND n < 5 OR day = 1 AND n < 2").count() == 7
    assert table.join(spark.range(2).selectExpr("int(id) AS day"), "day").count() == 2000
    with pytest.raises(Exception, match=r"CANNOT_READ_FILE_FOOTER.*day=2"):
        table.where("day < 3").count()


def test_ignoring_corrupt_files_hides_no_error_of_the_query(spark, tmp_path):
    (tmp_path / "f").write_bytes(parquet({"s": ["x"]}))
    with pytest.raises(Exception, match="CAST_INVALID_INPUT"):
        spark.read.option("ignoreCorruptFiles", True).parquet(str(tmp_path)).where("int(s) > 0").count()


def avro(fields, blocks):
    """An Avro file of whole numbers and strings, written here so as not to share code with the reader."""

    def encode(value):
        if not isinstance(value, int):
            return encode(len(value)) + value
        rest, out = (value << 1) ^ (value >> 63), io.BytesIO()
        while rest > 127:
            out.write(bytes([rest & 127 | 128]))
            rest >>= 7
        return out.getvalue() + bytes([rest])

    marker, fields = bytes(range(16)), [{"name": name, "type": kind} for name, kind in fields.items()]
    schema = json.dumps({"type": "record", "name": "r", "fields": fields}).encode()
    parts = [b"Obj\x01" + b"".join(map(encode, [1, b"avro.schema", schema, 0]))]
    parts += [encode(len(block)) + encode(b"".join(encode(v) for row in block for v in row)) for block in blocks]
    return marker.join([*parts, b""])


def test_avro_is_split_evolves_and_names_a_truncated_file(spark, cut, tmp_path):
    blocks = [[(number, b"x" * number) for number in range(start, start + 3)] for start in range(0, 30, 3)]
    whole = avro({"id": "long", "name": "string"}, blocks)
    (tmp_path / "a.avro").write_bytes(whole)
    (tmp_path / "b.avro").write_bytes(avro({"extra": "string", "ID": "int"}, [[(b"e", -1)]]))
    for task_bytes in ["1m", 100, 23]:
        cut(task_bytes)
        table = spark.read.format("avro").load(str(tmp_path))
        assert rows(table) == [*((number, "x" * number) for number in range(30)), (-1, None)]
    assert (table.dtypes, table.count()) == ([("id", "bigint"), ("name", "string")], 31)
    cut("1m")
    (tmp_path / "c.avro").write_bytes(whole[:-20])
    with pytest.raises(Exception, match=r"FAILED_READ_FILE.*c\.avro"):
        spark.read.format("avro").load(str(tmp_path)).count()


def logical(base, kind):
    return {"type": base, "logicalType": kind}


@pytest.mark.parametrize(
    ("stored", "values", "data_type", "shown"),
    [
        (logical("string", "uuid"), [UUID], "string", [UUID]),
        (logical("int", "time-millis"), [1234], "int", ["1234"]),
        (logical("long", "timestamp-nanos"), [1234567], "bigint", ["1234567"]),
        (["int"], [1], "int", ["1"]),
        (["long", "int"], [("int", 1), 2**40], "bigint", ["1", "1099511627776"]),
        (["null", "float", "double"], [("float", 1.5), None, 0.1], "double", ["1.5", None, "0.1"]),
        (
            {"type": "array", "items": ["null", "int", "string"]},
            [[1, "a", None]],
            "array<struct<member0:int,member1:string>>",
            ["[{1, null}, {null, a}, null]"],
        ),
        (
            {"type": "int", "spark.sql.catalyst.type": "interval year to month"},
            [14],
            "interval year to month",
            ["INTERVAL '1-2' YEAR TO MONTH"],
        ),
        (
            ["null", {"type": "long", "spark.sql.catalyst.type": "interval hour"}],
            [7_200_000_000, None],
            "interval hour",
            ["INTERVAL '02' HOUR", None],
        ),
    ],
)
def test_avro_types_are_read_as_spark_reads_them(spark, tmp_path, stored, values, data_type, shown):
    schema = {"type": "record", "name": "row", "fields": [{"name": "a", "type": stored}]}
    with (tmp_path / "file.avro").open("wb") as file:
        fastavro.writer(file, schema, [{"a": value} for value in values], "deflate")
    table = spark.read.format("avro").load(str(tmp_path))
    assert table.dtypes == [("a", data_type)]
    assert [row[0] for row in table.selectExpr("string(a)").collect()] == shown


def test_avro_with_a_union_of_null_and_null_is_read(spark, tmp_path):
    """Ferro 0.1.0 wrote a void so."""
    (tmp_path / "file.avro").write_bytes(avro({"nothing": ["null", "null"], "id": "int"}, [[(0, 7)]]))
    assert rows(spark.read.format("avro").load(str(tmp_path))) == [(None, 7)]


def test_avro_rows_that_take_no_bytes_are_refused_rather_than_lost(spark, tmp_path):
    (tmp_path / "file.avro").write_bytes(avro({"nothing": "null"}, [[(), ()]]))
    with pytest.raises(Exception, match="all of the type null"):
        spark.read.format("avro").load(str(tmp_path)).count()


def test_files_on_s3_are_split_and_packed_with_the_keys_in_the_readers_options(spark, cut, s3):
    bucket = s3.bucket()
    files = {f"p={number % 2}/{number}.csv": f"n,pad\n{number},x\n" for number in range(50)}
    files["p=2/large.csv"] = "n,pad\n" + "".join(f"{number},{'x' * 2000}\n" for number in range(50, 6000))
    for name, text in files.items():
        with s3.fs.open_output_stream(f"{bucket}/t/{name}") as file:
            file.write(text.encode())
    options = {key.removeprefix("spark.hadoop."): value for key, value in s3.settings.items()}
    cut("7m")
    table = spark.read.options(**options).csv(f"s3a://{bucket}/t", header=True, inferSchema=True)
    assert sorted(rows(table.select("n", "p"))) == [(n, n % 2 if n < 50 else 2) for n in range(6000)]
