"""Within a limit a statement gives its rows. Past it, the refusal names the limit, and the server lives on."""

import re
from pathlib import Path

import pytest

from limits import shapes as s
from limits.capped import Refused
from limits.shapes import common_tables, expression, listed, nested

ROOT = Path(__file__).parents[2]
NESTING, CLAUSES, DEPTH = "1000 levels of brackets", "10000 joins, set operators", "3000 levels of operators"
PLAN_DEPTH, PLAN_SIZE, COPIES = "5000 operations on top", "50000 operations in a plan", "250000 copies"
TYPE_DEPTH, PLAN_COLUMNS = "40 levels of arrays", "5000000 columns in all"


def json_schema(n):
    schema = nested('{"type": "array", "containsNull": true, "elementType": ', '"integer"', "}")(n)
    return f"SELECT from_json('[]', '{schema}')"


WITHIN = {
    "parentheses": (s.PARENTHESES, 999, 1),
    "CASE": (s.CASES, 200, 1),
    "NOT": (s.NEGATIONS, 1000, True),
    "derived tables": (s.DERIVED_TABLES, 1000, 1),
    "a sum": (s.SUM, 300, 301),
    "OR": (s.ALTERNATIVES, 2000, 4),
    "IN": (s.IN_LIST, 20_000, 4),
    "unions": (s.UNIONS, 500, 500),
    "joins": (s.JOINS, 50, 2),
    "common tables": (s.CHAINED_TABLES, 500, 501),
    "tables that double": (s.DOUBLED_TABLES, 7, 128),
    "subqueries": (s.SUBQUERIES, 10, 1),
    "lambdas": (s.LAMBDAS, 15, 1),
    "nullif": (s.NULLIFS, 8, 1),
    "CASE of CASE": (s.CASE_OPERANDS, 8, 1),
    "a filter that doubles": (common_tables("SELECT x * x x FROM {t}", "SELECT x FROM {t} WHERE x > 0"), 40, 1),
    "shuffle partitions": (lambda n: f"SELECT count(*) FROM (SELECT /*+ repartition({n}) */ * FROM range(9))", 999, 9),
}
PAST = {
    "parentheses": (s.PARENTHESES, 1001, NESTING),
    "a million parentheses": (s.PARENTHESES, 1_000_000, NESTING),
    "calls": (s.CALLS, 1001, NESTING),
    "CASE": (s.CASES, 1001, NESTING),
    "NOT": (s.NEGATIONS, 1001, NESTING),
    "derived tables": (s.DERIVED_TABLES, 1001, NESTING),
    "signs": (expression("- ", "id"), 10_000, DEPTH),
    "a sum": (s.SUM, 3000, DEPTH),
    "a long sum": (s.SUM, 50_000, DEPTH),
    "casts": (expression("", "id", "::int"), 50_000, DEPTH),
    "subscripts": (expression("", "NULL", "[0]"), 20_000, DEPTH),
    "OR": (s.ALTERNATIVES, 10_001, "10000 conditions"),
    "unions": (s.UNIONS, 5001, PLAN_DEPTH),
    "more unions": (s.UNIONS, 20_000, CLAUSES),
    "joins": (s.JOINS, 501, "500 joins"),
    "commas": (listed("SELECT 1 FROM ", "t"), 10_001, CLAUSES),
    "pipes": (listed("FROM range(1) ", "|> LIMIT 1", " "), 10_001, CLAUSES),
    "common tables": (s.CHAINED_TABLES, 2500, PLAN_DEPTH),
    "tables that double": (s.DOUBLED_TABLES, 60, PLAN_SIZE),
    "columns that double": (common_tables("SELECT *, * FROM {t}"), 60, "50000 columns"),
    "columns": (listed("SELECT ", "1"), 50_001, "50000 columns"),
    "lateral aliases": (listed("SELECT id a0, ", "a{h} + 1 a{i}", end=" FROM range(1)"), 10_000, PLAN_COLUMNS),
    "windows": (listed("SELECT ", "max(id) OVER (ORDER BY id + {i})", end=" FROM range(1)"), 1600, PLAN_COLUMNS),
    "subqueries": (s.SUBQUERIES, 21, "20 levels of scalar"),
    "subqueries in common tables": (common_tables("SELECT (SELECT x FROM {t}) x"), 21, "20 levels of scalar"),
    "lambdas": (s.LAMBDAS, 26, "25 levels of lambda"),
    "nullif": (s.NULLIFS, 60, COPIES),
    "BETWEEN": (expression("(", "id = 1", " BETWEEN false AND true)"), 60, COPIES),
    "CASE of CASE": (s.CASE_OPERANDS, 60, COPIES),
    "arrays": (s.ARRAYS, 41, TYPE_DEPTH),
    "structs": (s.STRUCTS, 41, TYPE_DEPTH),
    "maps": (s.MAPS, 21, TYPE_DEPTH),
    "a cast": (lambda n: f"SELECT NULL::{nested('array<', 'int', '>')(n)}", 5000, TYPE_DEPTH),
    "a schema in JSON": (json_schema, 5000, TYPE_DEPTH),
    "structs that double": (common_tables("SELECT struct(x a, x b) x FROM {t}"), 39, "200000 fields"),
}


@pytest.mark.parametrize(("shape", "size", "value"), WITHIN.values(), ids=WITHIN)
def test_within_a_limit(server, shape, size, value):
    assert server.rows(shape(size)) == [(value,)]


@pytest.mark.parametrize(("shape", "size", "limit"), PAST.values(), ids=PAST)
def test_past_a_limit(server, shape, size, limit):
    with pytest.raises(Refused, match=rf"^\[(LIMIT_EXCEEDED|FAILED_TO_PARSE_TOO_COMPLEX)\] Ferro's limit is {limit}"):
        server.rows(shape(size))


@pytest.mark.parametrize(("shape", "depth"), [(s.ARRAYS, 40), (s.STRUCTS, 40), (s.MAPS, 20)], ids=["[]", "{}", "map"])
def test_the_deepest_types_go_through_a_shuffle(server, shape, depth):
    shuffled = f"SELECT /*+ repartition(2) */ * FROM ({shape(depth)})"
    [(text,)] = server.rows(f"SELECT to_json(r) FROM ({shuffled})")
    assert len(re.findall(r"[\[{]", text)) == depth


def test_variables_cannot_swell_a_statement_without_end(server):
    server.run("SET piece=" + "x" * 1_000_000)
    with pytest.raises(Refused, match="limit is 134217728 bytes"):
        server.rows("SELECT '" + "${piece}" * 100_000 + "'")
    server.run("RESET")


@pytest.mark.parametrize("function", ["schema_of_json", "parse_json"])
def test_deep_json_is_an_error(server, function):
    with pytest.raises(Refused, match=r"INVALID_JSON|MALFORMED_RECORD"):
        server.rows(f"SELECT {function}('{nested('[', '', ']')(100_000)}')")


def test_the_page_states_every_limit():
    source, page = (ROOT / "driver/sql/src/limits.rs").read_text(), (ROOT / "docs/limits.md").read_text()
    limits = re.findall(r"Limit::(?:new|of_text)\(\s*([\d_]+),\s*\"(.+?)\"", source)
    assert len(limits) == source.count("pub const")
    assert [what for most, what in limits if f"| {int(most):,} | {what} |" not in page.replace("`", "")] == []
