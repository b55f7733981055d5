"""Asks Ferro and Spark about the same cases, and narrows each difference down to its smallest part."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import SparkSession

from conformance.answers import NOT_SUPPORTED, answer, configured
from conformance.fuzz.grammar import Case, Grammar

#: Spark takes about as long over one expression as over this many.
BATCH = 40
SETTINGS = [
    {"spark.sql.ansi.enabled": ansi, "spark.sql.session.timeZone": zone}
    for zone in ["UTC", "America/New_York"]
    for ansi in ["true", "false"]
]
Answer = dict[str, Any]
#: A fault inside Spark, which leaves no answer to compare with.
CRASH = re.compile(r"INTERNAL_ERROR|NullPointerException|NegativeArraySizeException|ClassCastException|MatchError")
CRASHED: Answer = {"error": "(crashed)"}
#: Spark takes all the results of `from_csv` for equal as it sorts, unless they are a column first.
SORTS_BY_CSV = re.compile(r"^SELECT id FROM t ORDER BY (.*from_csv.*) (ASC|DESC), id")


@dataclass
class Difference:
    case: Case
    statement: str
    conf: dict[str, str]
    spark: Answer
    ferro: Answer
    message: str

    def __str__(self) -> str:
        spark, ferro = (
            {key: value for key, value in mine.items() if other.get(key) != value}
            for mine, other in [(self.spark, self.ferro), (self.ferro, self.spark)]
        )
        return f"{self.case.sql}\n  {self.conf} {self.statement}\n  Spark {spark}\n  Ferro {ferro} {self.message}"


def shape(case: Case) -> str:
    """Cases of one shape can share a statement. DISTINCT reorders the rows of Spark's other aggregates."""
    if case.kind == "aggregate" and "DISTINCT" in case.sql:
        return "distinct"
    return case.kind if case.kind in ("aggregate", "window", "query", "table") else "scalar"


def statement(grammar: Grammar, cases: Sequence[Case]) -> str:
    # The client cannot collect an interval of months.
    items = ", ".join(f"string({case.sql})" if case.kind == "months" else case.sql for case in cases)
    items = SORTS_BY_CSV.sub(r"SELECT id FROM (SELECT id, \1 k FROM t) ORDER BY k \2, id", items)
    grouped = f"SELECT id % 2, {items} FROM t GROUP BY id % 2"
    forms = {"query": items, "table": f"SELECT * FROM {items}", "aggregate": grouped, "distinct": grouped}
    return f"{grammar.table(items)} {forms.get(shape(cases[0]), f'SELECT id, {items} FROM t')}"


def batches(cases: Sequence[Case]) -> Iterator[list[Case]]:
    for kind, group in itertools.groupby(sorted(cases, key=shape), key=shape):
        alike, size = list(group), 1 if kind in ("query", "table") else BATCH
        yield from (alike[start : start + size] for start in range(0, len(alike), size))


def ask_together(spark: SparkSession, grammar: Grammar, cases: Sequence[Case]) -> list[Answer]:
    """The answer that each case would get alone. A statement that fails is halved."""
    asked: tuple[Answer, str] = answer(spark, statement(grammar, cases))
    whole, message = asked
    if len(cases) == 1:
        return [CRASHED if CRASH.search(message) else whole]
    if "error" in whole:
        middle = len(cases) // 2
        return ask_together(spark, grammar, cases[:middle]) + ask_together(spark, grammar, cases[middle:])
    return [
        {key: [whole[key][0], whole[key][at]] for key in ["columns", "types", "nullable"]}
        | {"rows": [[row[0], row[at]] for row in whole["rows"]]}
        for at in range(1, len(cases) + 1)
    ]


def agree(case: Case, spark: Answer, ferro: Answer) -> bool:
    if "error" in spark or "error" in ferro:
        # Spark's interpreter raises this without the condition that its generated code has.
        if (spark.get("error"), ferro.get("error")) == ("IllegalArgumentException", "_LEGACY_ERROR_TEMP_3243"):
            return True
        # Where several parts can fail, either engine may meet any of them first.
        return spark == ferro or (bool(case.parts) and "error" in spark and "error" in ferro)
    if spark == ferro or spark | {"rows": []} != ferro | {"rows": []} or len(spark["rows"]) != len(ferro["rows"]):
        return spark == ferro
    # The JVM's transcendental functions, and sums in another order, differ in their last digits.
    is_inexact = case.kind in ("value", "aggregate", "window") and spark["types"][1] == "double"
    return is_inexact and all(close(a[1], b[1]) for a, b in zip(spark["rows"], ferro["rows"], strict=True))


def fails_on_a_row(engine: SparkSession, sql: str, condition: str) -> bool:
    return answer(engine, sql)[0] == {"error": condition} and "rows" in answer(engine, f"{sql} WHERE false")[0]


def close(left: str, right: str) -> bool:
    are_finite = all(re.match(r"-?\d", text) for text in [left, right])
    return left == right or (are_finite and math.isclose(float(left), float(right), rel_tol=1e-12, abs_tol=1e-14))


@dataclass
class Comparison:
    spark: SparkSession
    ferro: SparkSession
    grammar: Grammar
    conf: dict[str, str]
    #: The cases that have no one right answer, each with the reason.
    excused: list[str] = field(default_factory=list)

    def differences(self, cases: Sequence[Case]) -> dict[Case, Difference]:
        """For each case that differs, the innermost part of it that differs alone, or else the case itself."""
        found = self.compare(cases)
        parts = list(dict.fromkeys(part for difference in found for part in difference.case.parts))
        inner = self.differences(parts) if parts else {}
        narrowed = {each.case: next((inner[part] for part in each.case.parts if part in inner), each) for each in found}
        unplanned = [case for case, each in narrowed.items() if each.case == case and self.depends_on_plan(each)]
        self.excused += [f"Only one plan reaches the part that fails in {case.sql}" for case in unplanned]
        return {case: each for case, each in narrowed.items() if case not in unplanned}

    def depends_on_plan(self, found: Difference) -> bool:
        """Whether a query fails on one engine only, as an expression in it does alone on both.

        SQL does not say for which rows a query computes an expression whose value it may not need.
        """
        errors = [each["error"] for each in [found.spark, found.ferro] if "error" in each]
        if shape(found.case) not in ("query", "table") or len(errors) != 1:
            return False
        alone = [statement(self.grammar, [part]) for part in found.case.descendants() if shape(part) == "scalar"]
        engines = [self.ferro, self.spark]
        with configured(self.ferro, self.conf), configured(self.spark, self.conf):
            return any(all(fails_on_a_row(engine, sql, errors[0]) for engine in engines) for sql in alone)

    def compare(self, cases: Sequence[Case]) -> list[Difference]:
        with configured(self.ferro, self.conf), configured(self.spark, self.conf):
            ferro = {case: answer(self.ferro, statement(self.grammar, [case])) for case in cases}
            # Ferro is quick to ask, and foretells which cases would fail a whole statement.
            failing = [case for case in ferro if "error" in ferro[case][0]]
            refused = {case for case in failing if NOT_SUPPORTED in ferro[case][1]}
            groups = [*batches([case for case in ferro if case not in failing])]
            groups += [[case] for case in failing if case not in refused]
            spark: dict[Case, Answer] = {case: {"error": "(not asked)"} for case in refused}
            for group in groups:
                spark.update(zip(group, ask_together(self.spark, self.grammar, group), strict=True))
        self.excused += [f"Spark crashed on {case.sql}" for case in ferro if spark[case] == CRASHED]
        return [
            Difference(case, statement(self.grammar, [case]), self.conf, spark[case], *ferro[case])
            for case in ferro
            if case in refused or not (spark[case] == CRASHED or agree(case, spark[case], ferro[case][0]))
        ]
