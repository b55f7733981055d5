"""Each recorded statement gets Spark's answer, or is listed as not supported and says so."""

import json
from pathlib import Path

import pytest

from conformance.answers import NOT_SUPPORTED, answer, configured

HERE = Path(__file__).parent
FILES = sorted(HERE.glob("cases/*.jsonl"))
REFUSED = set((HERE / "not_supported.txt").read_text("utf-8").splitlines())


def cases(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def mismatch(spark, sql, conf=None, **expected):
    with configured(spark, conf or {}):
        actual, message = answer(spark, sql)
    if sql in REFUSED:
        return None if NOT_SUPPORTED in message else f"{sql}\n  is in not_supported.txt, but gave {actual} {message}"
    if "nullable" not in expected:
        actual.pop("nullable", None)
    if actual == expected:
        return None
    spark_only, ferro_only = (
        {k: v for k, v in a.items() if b.get(k) != v} for a, b in [(expected, actual), (actual, expected)]
    )
    return f"{sql}\n  Spark {spark_only}\n  Ferro {ferro_only} {message}"


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_statements_get_sparks_answers(spark, path):
    mismatches = [problem for case in cases(path) if (problem := mismatch(spark, **case))]
    if mismatches:
        pytest.fail("\n".join(mismatches), pytrace=False)


def test_every_refused_statement_is_a_recorded_one():
    assert not REFUSED - {case["sql"] for path in FILES for case in cases(path)}
