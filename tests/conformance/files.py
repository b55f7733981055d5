"""What the programs that read files share: scratch folders, and seeded files as people really save them."""

import contextlib
import io
import json
import random
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from conformance.answers import condition, render

Files = str | bytes | Mapping[str, str | bytes]
Step = Callable[[DataFrame], DataFrame]


@contextlib.contextmanager
def folder(files: Files) -> Iterator[str]:
    """A folder with these files, or with one that has these contents."""
    with tempfile.TemporaryDirectory() as root:
        for name, contents in (files if isinstance(files, Mapping) else {"f": files}).items():
            path = Path(root, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        yield root


def parquet(columns: dict[str, Any], noted: dict[str, str] | None = None, **options: Any) -> bytes:
    out = io.BytesIO()
    pq.write_table(pa.table(columns).replace_schema_metadata(noted), out, **options)
    return out.getvalue()


def outcome(make: Callable[[], DataFrame]) -> str:
    """The columns and the sorted rows, or the error's condition, in one line of ASCII."""
    try:
        df = make()
        text = f"{df.schema.simpleString()} {' '.join(sorted(render(row) for row in df.collect()))}"
    except PySparkException as error:
        text = f"error {condition(error)}"
    return ascii(text)[1:-1]


def reader(spark: SparkSession, kind: str) -> Callable[..., None]:
    """A function that prints what some files give. `then` goes on from their DataFrame, and `path` picks among them."""

    def read(
        files: Files, schema: str | None = None, then: Step = lambda df: df, path: str = "", **options: Any
    ) -> None:
        with folder(files) as root:
            options = {name: str(value).replace("ROOT", root) for name, value in options.items()}
            source = spark.read.format(kind).options(**options)
            source = source.schema(schema) if schema else source
            print(outcome(lambda: then(source.load(f"{root}/{path}"))).replace(root, "ROOT"))

    return read


SPELLINGS = {
    "int": ["1", "-20", "+3", "007", " 4", "5 ", "3000000000", "1.0", "1,000", "1 000", "1e3", "x"],
    "double": ["1.5", "-.5", "2.", "1e-3", "1,5", "1.234,56", "NaN", "Inf", "-Infinity", "inf", "12%", "$1.50", " 2.5"],
    "decimal(6,2)": ["1.5", "-0.005", "1234.567", "12345.6", "1,234.5", "1e2", ".5", "(1.50)", " 1"],
    "date": ["2024-02-29", "2024-2-9", "2023-02-29", "29.02.2024", "02/29/2024", "2024-02-29 10:00", "2024", "Feb 29"],
    "timestamp": [
        "2024-02-29 01:02:03",
        "2024-02-29T01:02:03.456Z",
        "2024-02-29T01:02:03+02:00",
        "2024-02-29",
        "1/2/24",
    ],
    "boolean": ["true", "FALSE", "True", "yes", "0", "t"],
    "string": [
        "Ann",
        "Zoë",
        "東京",
        "a, b",
        "a;b",
        'say "hi"',
        "back\\slash",
        "two\nlines",
        " pad ",
        "#1",
        "it's",
        "😀",
    ],
}


def messy_csv(rng: random.Random) -> tuple[bytes, str | None, dict[str, object]]:
    """A file, perhaps a schema, and options that may or may not suit it."""
    types = rng.choices(list(SPELLINGS), k=rng.randint(2, 4))
    separator, line_break = rng.choice([",", ",", ";", "\t", "||"]), rng.choice(["\n", "\r\n", "\r\n", "\r"])
    escape, quotes_all = rng.choice(['"', '"', "\\"]), rng.random() < 0.2

    def cell(text: str) -> str:
        if quotes_all or any(special in text for special in [separator, '"', "\n"]):
            return '"' + text.replace('"', escape + '"').replace("\n", line_break) + '"'
        return text

    def row() -> str:
        mess = rng.choice([1, 2, 20])
        cells = [rng.choice(["", "NA"] if rng.random() < 0.15 else SPELLINGS[kind][:mess]) for kind in types]
        cells = rng.choice([cells] * 8 + [cells[:-1], [*cells, "extra"]])
        odd = ["", " ", separator * (len(types) - 1), "# note"]
        return rng.choice(odd) if rng.random() < 0.15 else separator.join(map(cell, cells))

    names = separator.join(cell(rng.choice([f"c{n}", f"Größe {n}", "same", ""])) for n in range(len(types)))
    title = rng.choice([[]] * 4 + [["Report 2024", ""], [""], [f"sep={separator}"]])
    text = line_break.join([*title, names, *(row() for _ in range(rng.randint(1, 7)))]) + rng.choice(["", line_break])
    encoding = rng.choice(["utf-8", "utf-8", "utf-8", "utf-8-sig", "iso-8859-1"])
    choices = {
        "header": (0.8, True),
        "sep": (0.9, separator),
        "escape": (0.6, escape),
        "multiLine": (0.5, True),
        "nullValue": (0.3, "NA"),
        "comment": (0.2, "#"),
        "ignoreLeadingWhiteSpace": (0.2, True),
        "ignoreTrailingWhiteSpace": (0.2, True),
        "dateFormat": (0.15, "dd.MM.yyyy"),
        "mode": (0.15, "DROPMALFORMED"),
        "inferSchema": (0.9, True),
    }
    options: dict[str, object] = {name: value for name, (chance, value) in choices.items() if rng.random() < chance}
    options |= {"encoding": encoding} if encoding == "iso-8859-1" else {}
    schema = ", ".join([*(f"c{n} {kind}" for n, kind in enumerate(types)), "_corrupt_record string"])
    return text.encode(encoding, "replace"), rng.choice([schema, None]), options


JSON_FIELDS = {
    "id": ("bigint", [1, 22, -3, 2**63, 1.5, "7", None]),
    "price": ("double", [1.5, 2, -1e-7, "NaN", "1.5", True]),
    "name": ("string", ["Ann", "Zoë 😀", 'a"b\\c\n', "", 5, [1, {"k": 2.50}]]),
    "day": ("date", ["2024-02-29", "2024-2-9", "29.02.2024", "", 19782]),
    "tags": ("array<int>", [[1, 2], [], [None, 3], [1, "x", 2], [[1]], 4]),
    "at": ("struct<x: int, y: array<string>>", [{"x": 1, "y": ["a"]}, {}, {"x": "no", "y": []}, {"z": {"x": 1}}, [1]]),
    "counts": ("map<string, int>", [{"a": 1, "b": 2}, {}, {"a": None}, {"a": "x", "b": 1}]),
}


def messy_json(rng: random.Random) -> tuple[bytes, str | None, dict[str, object]]:
    """The same for JSON, with a record to a line. Some records have lost or gained a character."""

    def record() -> str:
        mess = rng.choice([1, 3, 20])
        members = [(name, rng.choice(values[:mess])) for name, (_, values) in JSON_FIELDS.items() if rng.random() < 0.6]
        value = dict(rng.sample(members, len(members)) if rng.random() < 0.3 else members)
        style: dict[str, Any] = {
            "ensure_ascii": rng.random() < 0.5,
            "separators": rng.choice([(",", ":"), (", ", ": ")]),
        }
        text = json.dumps(rng.choice([value] * 9 + [[value, value]]), **style)
        at = rng.randrange(len(text))
        damaged = [text[:at], text[:at] + text[at + 1 :], text[:at] + rng.choice(',:"]}x ') + text[at:]]
        odd = ["", "  ", text + ",", text.replace('"', "'"), "null", "// note", *damaged * 3]
        return rng.choice(odd) if rng.random() < 0.4 else text

    text = rng.choice(["\n", "\r\n"]).join(record() for _ in range(rng.randint(2, 8))) + rng.choice(["", "\n"])
    choices = {"mode": "DROPMALFORMED", "primitivesAsString": True, "prefersDecimal": True, "dropFieldIfAllNull": True}
    options: dict[str, object] = {name: value for name, value in choices.items() if rng.random() < 0.1}
    fields = [f"{name} {kind}" for name, (kind, _) in JSON_FIELDS.items() if name == "id" or rng.random() < 0.8]
    schema = ", ".join([*fields, "_corrupt_record string"])
    return text.encode(rng.choice(["utf-8", "utf-8", "utf-8-sig"])), rng.choice([schema, schema, None]), options
