"""Damaged statements, patterns, schemas, blocks and plans get an answer or a named error.

FERRO_FUZZ_ROUNDS asks for more of them.
"""

import json
import os
import random
import re
from pathlib import Path

import grpc
import pyarrow as pa
import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F
from pyspark.sql.connect import proto

from limits.capped import Refused

ROUNDS = range(int(os.environ.get("FERRO_FUZZ_ROUNDS", "1")))
CASES = Path(__file__).parents[1] / "conformance/cases"
TOKEN = re.compile(r"'(?:[^'\\]|\\.)*'|\w+|\S")
ODD_TOKENS = [*"()[],.;:*'\"`\\?é\0", "''", "``", "|>", "::", "->", "=>", "/*+", "*/", "--", "${", "}", "NULL"]
ODD_TOKENS += ["0", "-1", "2147483647", "-2147483648", "9223372036854775807", "1e400", "9" * 40, "'\\u12'", "X'F'"]
PATTERN_PIECES = [*"GyYuMLdDEeFQqwWahHkKmsSnNAVvzZOXxBp'[]{}#-:/. é😀", "''", "'T'", "yyyy", "MMM", "SSSSSS", "XXX"]
TEXT_PIECES = ["2024", "02", "29", "-", "+", ":", " ", "T", "Z", "Feb", "PM", "+01:00", "UTC", "0", "9" * 20, "é", "."]


@pytest.fixture(scope="module")
def statements():
    """The recorded ones, by kind. None names a file or a store, so no mutation can."""
    kinds = []
    for path in sorted(CASES.glob("*.jsonl")):
        cases = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        texts = sorted({text for case in cases for text in [case["sql"], *case.get("before", [])]})
        kinds.append([TOKEN.findall(text) for text in texts if not re.search(r"://|s3|\.`", text)])
    return [kind for kind in kinds if kind]


def mutated(rng, tokens, other):
    tokens = list(tokens)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at, start = rng.randrange(len(tokens) + 1), rng.randrange(len(other) + 1)
        pieces = [[], [rng.choice(ODD_TOKENS)], other[start : start + rng.randint(1, 4)], tokens[at : at + 3] * 2]
        tokens[at : at + rng.choice([0, 1, 1, 1, 2, len(tokens)])] = rng.choice(pieces)
    # Signs stay together, as in `|>` and `1.5`.
    return re.sub(r"(?<=[^\w']) (?=[^\w'])|(?<=\d) (?=\.)|(?<=\.) ", "", " ".join(tokens))


def assert_survives(attempt, inputs):
    faults, answered = [], 0
    for text in inputs:
        try:
            attempt(text)
            answered += 1
        except Refused as refusal:
            if not re.match(r"\[(?!INTERNAL_ERROR)[\w.]+\]", str(refusal)):
                faults.append(f"{text!r}: {refusal}")
        except grpc.RpcError as error:
            pytest.fail(f"{text!r}: {error.details()}")
    assert not faults, "\n".join(faults)
    assert 0 < answered < len(inputs), "the inputs should be neither all right nor all wrong"


@pytest.mark.parametrize("seed", ROUNDS)
def test_statements(server, statements, seed):
    rng = random.Random(seed)
    kinds = rng.choices(statements, k=1500)
    assert_survives(server.resolve, [mutated(rng, rng.choice(kind), rng.choice(kind)) for kind in kinds])


@pytest.mark.parametrize("seed", ROUNDS)
@pytest.mark.parametrize("policy", ["LEGACY", "CORRECTED"])
def test_date_patterns(server, seed, policy):
    rng = random.Random(seed)
    moments = "VALUES (timestamp'2024-02-29 23:59:59.999999'), (timestamp_micros(-9000000000000000000)) v(t)"

    def query():
        pattern = "".join(rng.choice(PATTERN_PIECES) * rng.choice([1, 1, 1, 2, 2, 3, 5, 30]) for _ in range(3))
        text = "".join(rng.choices(TEXT_PIECES, k=rng.randint(0, 5)))
        formatted = f'date_format(t, "{pattern}")'
        parsed = [f'try_to_timestamp({source}, "{pattern}")' for source in (formatted, f"'{text}'")]
        return f"SELECT string({rng.choice([formatted, *parsed])}) FROM {moments}"

    server.run(f"SET spark.sql.legacy.timeParserPolicy={policy}")
    assert_survives(server.rows, [query() for _ in range(150)])
    server.run("RESET")


@pytest.mark.parametrize("seed", ROUNDS)
def test_schemas(server, seed):
    rng = random.Random(seed)
    as_ddl = "a ARRAY<STRUCT<`b c`: DECIMAL(10, 2) NOT NULL COMMENT 'x'>>, m MAP<STRING, INT>, v VARCHAR(3)"
    array = {"type": "array", "elementType": "decimal(10,2)", "containsNull": True}
    as_json = json.dumps({"type": "struct", "fields": [{"name": "a", "type": array, "nullable": True, "metadata": {}}]})
    schemas = [re.findall(r"\"[^\"]*\"|`[^`]*`|'[^']*'|\w+|\S", text) for text in (as_ddl, as_json)]
    texts = [mutated(rng, rng.choice(schemas), rng.choice(schemas)).encode().hex() for _ in range(300)]
    assert_survives(server.resolve, [f"SELECT from_json('{{}}', string(X'{text}'))" for text in texts])


def damaged(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(data))
        new = rng.choice([rng.randbytes(1), bytes([data[at] ^ 1 << rng.randrange(8)]), b"\0", b"\xff\xff\xff\x7f"])
        data[at : at + len(new)] = new
    return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.05 else data)


@pytest.mark.parametrize("seed", ROUNDS)
@pytest.mark.parametrize("compression", [None, "lz4"])
def test_blocks(server, seed, compression):
    """A client's rows have the format of shuffle blocks, and the same decoder."""
    texts = pa.array(["a string that is too long to be inlined", None, "é"], pa.string_view())
    table = pa.table({"n": [1, None, 3], "s": texts, "l": [[1.5], [], None], "t": [{"b": True}, None, {"b": None}]})
    rng, sink = random.Random(seed), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write(table)
    block = sink.getvalue().to_pybytes()
    plans = (proto.Plan(root={"local_relation": {"data": damaged(rng, block)}}) for _ in range(500))
    assert_survives(server.analyze, [plan.SerializeToString() for plan in plans])


@pytest.mark.parametrize("seed", ROUNDS)
def test_plans(server, seed):
    with server.session() as spark:
        left = spark.range(0, 9, 1, 2).select("id", F.array(F.lit(1.5)).cast("array<decimal(5,1)>").alias("a"))
        ranked = left.withColumn(
            "r", F.sum("id").over(Window.partitionBy("a").orderBy("id").rowsBetween(-1, 1))
        ).sample(0.5, 1)
        frame = ranked.join(left.limit(3), "id", "left").fillna(0).cube("r").count().repartition(2).sort("r")
        plan, rng = frame._plan.to_proto(spark.client), random.Random(seed)
    plan = without_origins(plan).SerializeToString()
    assert_survives(server.analyze, [damaged(rng, plan) for _ in range(500)])


def without_origins(message):
    """They hold this file's path, which would make the mutations differ between machines."""
    for descriptor, value in message.ListFields():
        if descriptor.name == "origin":
            message.ClearField("origin")
        elif descriptor.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                without_origins(part)
    return message
