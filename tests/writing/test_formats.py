"""Other programs read back what Ferro writes."""

import csv
import datetime
import decimal
import json
import random
import struct

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import UnsupportedOperationException

from conformance.answers import configured

SCALARS = "b boolean, i int, l long, d double, n decimal(9, 2), w decimal(38, 10), s string, day date"
VOIDS = "SELECT NULL a, array(NULL) b, struct(NULL d) c, map('k', NULL) e"
OTHERS = "x binary, t timestamp, a array<struct<v: date>>, m map<string, array<int>>"


def random_rows(seed, count=300):
    chance = random.Random(seed)

    def day():
        return datetime.date.fromordinal(chance.randrange(1, 3_652_059))

    def number(digits, scale):
        return decimal.Decimal(f"{chance.randrange(-(bound := 10 ** chance.randint(0, digits)) + 1, bound)}E-{scale}")

    makers = {
        "b": lambda: chance.random() < 0.5,
        "i": lambda: chance.getrandbits(32) - 2**31,
        "l": lambda: chance.getrandbits(64) - 2**63,
        "d": lambda: chance.choice([chance.uniform(-1e4, 1e4), struct.unpack("<d", chance.randbytes(7) + b"\x41")[0]]),
        "n": lambda: number(9, 2),
        "w": lambda: number(38, 10),
        "s": lambda: "<" + "".join(chance.choices('ab,"\\\n\t #é😀', k=chance.randrange(40))) + ">",
        "day": day,
        "x": lambda: chance.randbytes(chance.randrange(20)),
        "t": lambda: datetime.datetime.combine(day(), datetime.time(1, 2, 3, 456789), datetime.UTC),
        "a": lambda: [chance.choice([None, {"v": None}, {"v": day()}]) for _ in range(chance.randrange(3))],
        "m": lambda: {key: chance.choice([None, [], [1, None]]) for key in "pq"[: chance.randrange(3)]},
    }
    return [{name: make() if chance.random() < 0.9 else None for name, make in makers.items()} for _ in range(count)]


def frame(spark, rows, schema):
    types = spark.createDataFrame([], schema).toArrow().schema
    return spark.createDataFrame(pa.Table.from_pylist(rows, types)).coalesce(1)


def parts(folder):
    return sorted(folder.glob("part-*"))


@pytest.mark.parametrize("codec", ["snappy", "zstd", "gzip", "lz4_raw", "brotli"])
def test_pyarrow_and_ferro_read_parquet_back(spark, tmp_path, codec):
    df = frame(spark, random_rows(codec), f"{SCALARS}, {OTHERS}")
    df.write.option("maxRecordsPerFile", 70).parquet(str(tmp_path), "append", compression=codec)
    expected = df.toArrow().to_pylist()
    assert [row for file in parts(tmp_path) for row in pq.read_table(file).to_pylist()] == expected
    assert spark.read.parquet(*map(str, parts(tmp_path))).toArrow().to_pylist() == expected


@pytest.mark.parametrize("codec", ["uncompressed", "deflate", "bzip2", "xz"])
def test_fastavro_reads_avro_back(spark, tmp_path, codec):
    rows = random_rows(codec)
    writer = frame(spark, rows, f"{SCALARS}, {OTHERS}").write.options(maxRecordsPerFile=70, compression=codec)
    writer.save(str(tmp_path), "avro", "append")
    found = []
    for path in parts(tmp_path):
        with path.open("rb") as file:
            found += fastavro.reader(file)
    assert found == rows


@pytest.mark.parametrize("kind", ["parquet", "avro"])
def test_voids_are_read_back(spark, tmp_path, kind):
    frame = spark.sql(VOIDS)
    frame.write.save(f"{tmp_path}/out", kind)
    stored = spark.read.load(f"{tmp_path}/out", kind)
    assert (stored.dtypes, stored.collect()) == (frame.dtypes, frame.collect())


def test_a_void_is_avros_plain_null(spark, tmp_path):
    spark.sql(VOIDS).write.save(f"{tmp_path}/out", "avro", compression="deflate")
    with parts(tmp_path / "out")[0].open("rb") as file:
        reader = fastavro.reader(file)
        assert list(reader) == [{"a": None, "b": [None], "c": {"d": None}, "e": {"k": None}}]
    a, b, *_ = (field["type"] for field in reader.writer_schema["fields"])
    assert (a, b["items"]) == ("null", "null")


@pytest.mark.parametrize("seed", range(2))
def test_python_reads_csv_and_json_back(spark, tmp_path, seed):
    parsers = {"b": lambda cell: str(cell).lower() == "true", "i": int, "l": int, "d": float, "s": str}
    parsers |= {"n": decimal.Decimal, "w": decimal.Decimal, "day": datetime.date.fromisoformat}
    rows = [{name: row[name] for name in parsers} for row in random_rows(seed, 3000)]
    df = frame(spark, rows, SCALARS)
    df.write.csv(f"{tmp_path}/csv", header=True, escape='"')
    df.write.json(f"{tmp_path}/json")
    with parts(tmp_path / "csv")[0].open(newline="", encoding="utf-8") as file:
        from_csv = list(csv.DictReader(file))
    from_json = [json.loads(line, parse_float=str) for line in parts(tmp_path / "json")[0].read_bytes().splitlines()]
    for records in [from_csv, from_json]:
        parsed = [{n: None if r.get(n, "") == "" else parse(r[n]) for n, parse in parsers.items()} for r in records]
        assert parsed == rows


def test_parquet_options_and_the_data_shape_the_file(spark, tmp_path):
    df = spark.range(0, 40_000, 1, 1).selectExpr("id * 7919 AS distinct", "id % 100 AS repeated")
    df.write.options(**{"parquet.block.size": 100_000}).parquet(f"{tmp_path}/out", compression="none")
    footer = pq.read_metadata(parts(tmp_path / "out")[0])
    assert footer.num_row_groups > 1
    assert [footer.row_group(0).column(index).has_dictionary_page for index in range(2)] == [False, True]
    assert footer.row_group(0).column(1).statistics.max == 99


def test_floats_get_nothing_by_which_spark_would_skip_nan_or_a_negative_zero(spark, tmp_path):
    rows = "SELECT d, array(float(d)) FROM VALUES (-0D), (double('nan')) t(d)"
    spark.sql(rows).coalesce(1).write.parquet(f"{tmp_path}/out")
    group = pq.read_metadata(parts(tmp_path / "out")[0]).row_group(0)
    assert [group.column(leaf).is_stats_set for leaf in range(2)] == [False, False]
    assert not group.column(0).has_dictionary_page


@pytest.mark.parametrize(
    ("kind", "options", "conf", "feature"),
    [
        ("orc", {}, {}, "orc"),
        ("csv", {"compression": "snappy"}, {}, "snappy"),
        ("avro", {"avroSchema": "{}"}, {}, "avroSchema"),
        ("parquet", {"parquet.encryption.footer.key": "k"}, {}, "encryption"),
        ("parquet", {}, {"spark.sql.parquet.outputTimestampType": "INT96"}, "INT96"),
        ("parquet", {}, {"spark.sql.parquet.writeLegacyFormat": "true"}, "writeLegacyFormat"),
    ],
)
def test_what_is_missing_is_refused_by_name(spark, tmp_path, kind, options, conf, feature):
    with configured(spark, conf), pytest.raises(UnsupportedOperationException, match=feature):
        spark.sql("SELECT now() t, 1.5 n").write.options(**options).save(f"{tmp_path}/out", kind)
    assert not (tmp_path / "out").exists()
