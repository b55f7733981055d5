"""Seeded documents survive a trip through variants and XML, and damaged ones are refused, never a crash."""

import json
import random
import xml.etree.ElementTree as ET

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F
from pyspark.sql.types import VariantVal

from conformance.answers import NOT_SUPPORTED

LETTERS = "ab <>&\"'\\é😀"


def text(rng):
    return "".join(rng.choices(LETTERS, k=rng.choice([0, 1, 3, 70])))


def document(rng, depth=3):
    match rng.randrange(6 if depth else 4):
        case 0:
            return rng.choice([None, True, False])
        case 1:
            return rng.randrange(-(2 ** rng.randrange(1, 90)), 2 ** rng.randrange(1, 90))
        case 2 | 3:
            return text(rng)
        case 4:
            return [document(rng, depth - 1) for _ in range(rng.choice([0, 2, 5] if depth > 1 else [1, 300]))]
    return {text(rng): document(rng, depth - 1) for _ in range(rng.randrange(5))}


def damaged(rng, data):
    at = rng.randrange(len(data))
    return data[:at] + rng.choice([b"", bytes([rng.randrange(256)]), data[at // 2 : at]]) + data[at + 1 :]


def test_json_comes_back_from_a_variant(spark):
    rng = random.Random(1)
    documents = [document(rng) for _ in range(200)]
    df = spark.createDataFrame([(at, json.dumps(each)) for at, each in enumerate(documents)], "id int, j string")
    rows = df.select("id", F.parse_json("j").alias("v")).repartition(3).select("*", F.to_json("v").alias("j")).collect()
    assert [json.loads(row.j) for row in sorted(rows)] == documents
    assert [row.v.toPython() for row in sorted(rows)] == documents


def test_a_damaged_variant_is_invalid_or_can_be_read(spark):
    rng = random.Random(2)
    sound = [VariantVal.parseJson(json.dumps({"k": document(rng, 2), "n": [1.5]})) for _ in range(500)]
    rows = [(VariantVal(damaged(rng, each.value), each.metadata),) for each in sound]
    rows += [(VariantVal(each.value, damaged(rng, each.metadata)),) for each in sound]
    df = spark.createDataFrame(rows, "v variant")
    valid = df.select(F.when(F.is_valid_variant("v"), F.try_variant_get("v", "$.n", "variant")).alias("n"))
    assert 0 < valid.where("is_valid_variant(n)").count() < len(rows)


def test_a_variant_that_is_too_deep_is_refused(spark):
    assert spark.sql("SELECT length(to_json(parse_json(repeat('[', 128) || repeat(']', 128))))").first()[0] == 256
    with pytest.raises(PySparkException, match=NOT_SUPPORTED):
        spark.sql("SELECT parse_json(repeat('[', 129) || repeat(']', 129))").collect()


def test_text_stays_text_in_xml(spark):
    rng = random.Random(3)
    df = spark.createDataFrame([(text(rng), text(rng)) for _ in range(200)], "_k string, t string")
    df = df.withColumn("x", F.to_xml(F.struct("*")))
    back = F.from_xml("x", "_k string, t string", {"ignoreSurroundingSpaces": "false"})
    for k, t, written, read, found in df.select("*", back, F.xpath_string("x", F.lit("/ROW/t"))).collect():
        root = ET.fromstring(written)
        assert (root.get("k"), root.findtext("t")) == tuple(read) == (k, found) == (k, t)


def test_damaged_xml_is_corrupt_or_can_be_read(spark):
    rng = random.Random(4)
    sound = b'<r k="1"><!-- c --><a>1</a><s><a>2</a><b>&amp;<![CDATA[x]]></b></s><a>3</a></r>'
    texts = [damaged(rng, damaged(rng, sound)).decode(errors="replace") for _ in range(1000)]
    schema = "_k int, a array<int>, s struct<a: int, b: string>, _corrupt_record string"
    rows = spark.createDataFrame(texts, "string").select("value", F.from_xml("value", schema)).collect()
    assert {record._corrupt_record == value for value, record in rows} == {True, False}


def test_xml_entities_are_never_expanded(spark):
    xml = '<!DOCTYPE a [<!ENTITY e SYSTEM "e.txt">]><a>&e;</a>'
    with pytest.raises(PySparkException, match=NOT_SUPPORTED):
        spark.range(1).select(F.xpath_string(F.lit(xml), F.lit("a"))).collect()


def test_shredded_variants_are_put_together(spark, tmp_path):
    def part(typed):
        return pa.struct([("value", pa.binary()), ("typed_value", typed)])

    rest, word, null = (VariantVal.parseJson(text) for text in ['{"z": true}', '"x"', "null"])
    fields = pa.struct([("a", part(pa.int16())), ("b", part(pa.list_(part(pa.string()))))])
    elements = [{"typed_value": "s"}, {"value": null.value}]
    rows = [
        {"value": rest.value, "typed_value": {"a": {"typed_value": 1}, "b": {"typed_value": elements}}},
        {"typed_value": {"a": {"value": word.value}, "b": {}}},
        {"value": word.value},
    ]
    stored = pa.struct([("metadata", pa.binary()), *part(fields)])
    column = pa.array([row | {"metadata": rest.metadata} for row in rows] + [None], stored)
    pq.write_table(pa.table({"v": column}), tmp_path / "v.parquet")
    read = spark.read.schema("v variant").parquet(str(tmp_path)).select(F.to_json("v")).collect()
    assert [text for (text,) in read] == ['{"a":1,"b":["s",null],"z":true}', '{"a":"x"}', '"x"', None]
