"""Statements that grow with a number."""

from collections.abc import Callable

Shape = Callable[[int], str]


def nested(before: str, core: str, after: str = "") -> Shape:
    return lambda n: before * n + core + after * n


def expression(before: str, core: str, after: str = "") -> Shape:
    """Its value for the one row, whose `id` is 1."""
    return lambda n: f"SELECT {nested(before, core, after)(n)} AS r FROM range(1, 2)"


def listed(start: str, item: str, separator: str = ", ", end: str = "") -> Shape:
    """In an item, `{i}` counts from 1 and `{h}` from 0."""
    return lambda n: start + separator.join(item.format(i=i, h=i - 1) for i in range(1, n + 1)) + end


def common_tables(body: str, last: str = "SELECT * FROM {t}") -> Shape:
    """Each reads the one before as `{t}`. The first has one row, whose `x` is 1."""
    tables = listed("WITH t0 AS (SELECT id x FROM range(1, 2)), ", "t{i} AS (" + body.format(t="t{h}") + ")")
    return lambda n: f"{tables(n)} {last.format(t=f't{n}')}"


PARENTHESES = expression("(", "id", ")")
CALLS = expression("abs(", "id", ")")
CASES = expression("CASE WHEN id = 0 THEN 0 ELSE ", "id", " END")
NEGATIONS = expression("NOT ", "id = 1")
DERIVED_TABLES = nested("SELECT * FROM (", "SELECT 1", ")")
SUM = expression("", "id", " + id")
ALTERNATIVES = listed("SELECT count(*) FROM range(5) WHERE ", "id = {i}", " OR ")
IN_LIST = listed("SELECT count(*) FROM range(5) WHERE id IN (", "{i}", ",", ")")
UNIONS = listed("SELECT count(*) FROM (", "SELECT {i}", " UNION ALL ", ")")
JOINS = listed("SELECT count(*) FROM range(2) t0 ", "LEFT JOIN range(2) t{i} ON t{i}.id = t{h}.id", " ")
CHAINED_TABLES = common_tables("SELECT x + 1 x FROM {t}")
DOUBLED_TABLES = common_tables("SELECT * FROM {t} UNION ALL SELECT * FROM {t}", "SELECT count(*) FROM {t}")
SUBQUERIES = nested("SELECT id FROM range(2) WHERE id IN (", "SELECT 1", ")")
LAMBDAS = expression("transform(array(id), x -> ", "x", ")[0]")
NULLIFS = expression("nullif(", "id", ", 0)")
CASE_OPERANDS = expression("CASE ", "id", " WHEN 1 THEN 1 WHEN 2 THEN 2 END")
ARRAYS = expression("array(", "id", ")")
STRUCTS = expression("struct(", "id", ")")
MAPS = expression("map(1, ", "id", ")")
