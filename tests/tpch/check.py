"""Runs the TPC-H or TPC-DS queries and compares rows, row order, column names and types with Spark's.

    ferro submit check.py FOLDER

FOLDER holds data/<table>.parquet, queries/qN.sql and answers.json. With --record this writes answers.json instead.
It needs nothing but PySpark, so that the one file can be shipped to a cluster.
"""

import argparse
import json
import re
import sys
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import TypedDict

from pyspark.errors import ArithmeticException
from pyspark.sql import SparkSession

Row = list[str | int | float | None]


class Answer(TypedDict):
    columns: list[list[str]]  # name and type
    rows: list[Row]


def run(spark: SparkSession, query: str) -> Answer:
    frame = spark.sql(query)
    try:
        rows = frame.collect()
    except ArithmeticException as error:
        # At a small scale some queries divide by zero, and that is then their answer.
        return {"columns": [["error", str(error.getCondition())]], "rows": []}
    return {
        "columns": [[field.name, field.dataType.simpleString()] for field in frame.schema],
        # Decimals and dates become text, so that they are compared to the last digit. The last digits of a
        # double depend on the order in which its rows were added.
        "rows": json.loads(json.dumps(rows, default=str), parse_float=lambda x: float(f"{float(x):.10g}")),
    }


def sort_columns(query: str, names: list[str]) -> list[int]:
    """The positions of the output columns that the query's own ORDER BY names. Its other keys cannot be seen."""
    found = 1
    while found:
        query, found = re.subn(r"\([^()]*\)", "@", query)
    clause = re.search(r"\border\s+by\b(.*?)(\blimit\b|$)", query.lower(), flags=re.DOTALL)
    terms = re.findall(r"(?:^|,)\s*(?:\w+\.)?(\w+)(?:\s+(?:asc|desc))?\s*(?=,|$)", clause[1]) if clause else []
    names = [name.lower() for name in names]
    return [int(term) - 1 if term.isdigit() else names.index(term) for term in terms if term.isdigit() or term in names]


def difference(query: str, expected: Answer, actual: Answer) -> str | None:
    """What is wrong with `actual`, if anything. Only rows that tie under the query's ORDER BY may swap."""
    if actual["columns"] != expected["columns"]:
        return f"expected the columns {expected['columns']}, got {actual['columns']}"
    if len(actual["rows"]) != len(expected["rows"]):
        return f"expected {len(expected['rows'])} rows, got {len(actual['rows'])}"
    keys = sort_columns(query, [name for name, _ in expected["columns"]])
    start = 0
    for _, group in groupby(expected["rows"], key=lambda row: [row[key] for key in keys]):
        wanted = Counter(map(repr, group))
        found = Counter(map(repr, actual["rows"][start : start + wanted.total()]))
        if found != wanted:
            return f"from row {start + 1}: expected {min(wanted - found)}, got {min(found - wanted)}"
        start += wanted.total()
    return None


def check(spark: SparkSession, queries: dict[str, str], answers: dict[str, Answer]) -> int:
    """Prints a line for each query that fails and a total, and returns how many failed."""
    failed = 0
    for name, query in queries.items():
        try:
            problem = difference(query, answers[name], run(spark, query))
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
        if problem:
            print(f"{name} failed: {problem}", flush=True)
            failed += 1
    print(f"{len(queries) - failed} passed, {failed} failed")
    return failed


def format_answers(answers: dict[str, Answer]) -> str:
    """JSON with one row to a line."""

    def entry(name: str, answer: Answer) -> str:
        rows = ",\n".join(json.dumps(row, separators=(",", ":")) for row in answer["rows"])
        return f'"{name}": {{"columns": {json.dumps(answer["columns"])}, "rows": [\n{rows}\n]}}'

    return "{\n" + ",\n".join(entry(name, answer) for name, answer in answers.items()) + "\n}\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--record", action="store_true")
    arguments = parser.parse_args()
    folder: Path = arguments.folder.resolve()

    paths = sorted(folder.glob("queries/*.sql"), key=lambda path: (int(re.sub(r"\D", "", path.stem)), path.stem))
    queries = {path.stem: path.read_text().strip().rstrip(";") for path in paths}
    spark = SparkSession.builder.appName("tpc").getOrCreate()
    for table in sorted(folder.glob("data/*.parquet")):
        spark.read.parquet(str(table)).createOrReplaceTempView(table.stem)
    answers = folder / "answers.json"
    if arguments.record:
        answers.write_text(format_answers({name: run(spark, query) for name, query in queries.items()}))
        return 0
    return 1 if check(spark, queries, json.loads(answers.read_text())) else 0


if __name__ == "__main__":
    sys.exit(main())
