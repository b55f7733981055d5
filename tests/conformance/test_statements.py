"""Each recorded statement gets Spark's answer, or is listed as not supported and says so."""

import json
from pathlib import Path

import pytest

from conformance.answers import NOT_SUPPORTED, answer, configured, create_views, use_utc
from serving import closing_session

HERE = Path(__file__).parent
FILES = sorted(HERE.glob("cases/*.jsonl"))
ROUNDS = sorted(HERE.glob("rounds/*.jsonl"))
REFUSED = set((HERE / "not_supported.txt").read_text("utf-8").splitlines())
EXPLAINED = HERE / "differences.jsonl"
DIFFERENT = set((HERE / "differences.txt").read_text("utf-8").splitlines())


def cases(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def mismatch(spark, sql, conf=None, before=(), **expected):
    with configured(spark, conf or {}):
        actual, message = answer(spark, sql, before)
    if sql in REFUSED:
        return None if NOT_SUPPORTED in message else f"{sql}\n  is in not_supported.txt, but gave {actual} {message}"
    if "nullable" not in expected:
        actual.pop("nullable", None)
    if sql in DIFFERENT:
        return None if actual != expected else f"{sql}\n  is in differences.txt, but Ferro agrees with Spark"
    if actual == expected:
        return None
    spark_only, ferro_only = (
        {k: v for k, v in a.items() if b.get(k) != v} for a, b in [(expected, actual), (actual, expected)]
    )
    return f"{sql}\n  Spark {spark_only}\n  Ferro {ferro_only} {message}"


def check(spark, path):
    mismatches = [problem for case in cases(path) if (problem := mismatch(spark, **case))]
    if mismatches:
        pytest.fail("\n".join(mismatches), pytrace=False)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_statements_get_sparks_answers(spark, path):
    check(spark, path)


@pytest.mark.parametrize("path", ROUNDS, ids=lambda path: path.stem)
def test_queries_on_the_sample_views_get_sparks_answers(server, path):
    with closing_session(server.url) as spark:
        use_utc(spark)
        create_views(spark, path)
        check(spark, path)


def test_every_listed_statement_is_a_recorded_one():
    assert not (REFUSED | DIFFERENT) - {case["sql"] for path in FILES + ROUNDS for case in cases(path)}
