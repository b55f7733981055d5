"""Draws typed expressions from forms.txt and values.txt."""

import itertools
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HOLE = re.compile(r"\{(@?\w+)\}")
ROWS = 6
#: How often an argument is a bare NULL or of a kind that was not asked for, which tries the implicit casts.
STRAY = 0.03
#: Given bytes or an array, these print its address in the JVM.
PRINTS_ADDRESSES = re.compile("format_string|printf")
ELEMENTS = {"ints": "int", "doubles": "double", "strings": "string"}
INTEGERS = ["byte", "int", "long"]
NUMBERS = [*INTEGERS, "float", "double", "decimal", "wide"]
MOMENTS = ["date", "timestamp", "ntz"]
ORDERED = [*NUMBERS, *MOMENTS, *ELEMENTS, "bool", "string", "binary", "duration", "struct"]
KEYS = ["int", "long", "string", "binary"]
VARIABLES = {"K": KEYS, "T": ORDERED, "N": NUMBERS, "I": INTEGERS, "D": MOMENTS, "A": list(ELEMENTS)}


def entries(name: str) -> Iterator[tuple[str, str]]:
    for line in Path(__file__).with_name(name).read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            kind, _, items = line.partition(": ")
            yield from ((kind, item) for item in items.split(" ; "))


def spelled_out(form: str) -> list[str]:
    parts = [part.split() if index % 2 else [part] for index, part in enumerate(re.split("[«»]", form))]
    return ["".join(choice).replace("·", " ") for choice in itertools.product(*parts)]


FORMS = [(kind, form) for kind, forms in entries("forms.txt") for form in spelled_out(forms)]
VALUES: dict[str, list[str]] = {}
for _kind, _value in entries("values.txt"):
    VALUES.setdefault(_kind, []).append(_value)


@dataclass(frozen=True)
class Case:
    kind: str
    sql: str
    #: The expressions inside it that are more than a column or a constant.
    parts: tuple["Case", ...] = ()

    def descendants(self) -> list["Case"]:
        return [each for part in self.parts for each in [part, *part.descendants()]]


class Grammar:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.columns = {f"c_{kind}": self.column(values) for kind, values in VALUES.items() if kind[0] != "@"}

    def column(self, values: list[str]) -> list[str]:
        cells = self.random.sample(values * 2, min(ROWS - 1, len(values) * 2))
        # Most columns have a null, and the others show whether a result is rightly said to have none.
        cells += ["NULL" if self.random.random() < 0.8 else cell for cell in (cells * ROWS)[: ROWS - len(cells)]]
        return self.random.sample(cells, ROWS)

    def table(self, sql: str) -> str:
        """The table `t`, with an id and the columns that `sql` reads."""
        names = sorted(set(re.findall(r"\bc_[a-z]+\b", sql)))
        rows = (", ".join([str(row), *(self.columns[name][row] for name in names)]) for row in range(ROWS))
        return f"WITH t({', '.join(['id', *names])}) AS (VALUES ({'), ('.join(rows)}))"

    def cases(self, only: str = "") -> Iterator[Case]:
        """Every form that matches `only` in turn, without end."""
        forms = [(kind, form) for kind, form in FORMS if re.search(only, f"{kind}: {form}")]
        while forms:
            for kind, form in self.random.sample(forms, len(forms)):
                yield self.fill(kind, form, self.bindings(), self.random.choice([0, 1, 1, 2]) + ("{table}" in form))

    def bindings(self, **fixed: str) -> dict[str, str]:
        chosen = {variable: self.random.choice(kinds) for variable, kinds in VARIABLES.items()} | fixed
        if "E" in fixed:
            chosen["A"] = fixed["E"] + "s"
        return chosen | {"E": ELEMENTS[chosen["A"]]}

    def fill(self, kind: str, form: str, bindings: dict[str, str], depth: int) -> Case:
        parts = []

        def hole(match: re.Match[str]) -> str:
            wanted = bindings.get(match[1], match[1])
            if f"c_{wanted}" in self.columns and self.random.random() < STRAY and not PRINTS_ADDRESSES.match(form):
                wanted = self.random.choice([*ORDERED, *["null"] * 5])
            if wanted == "null":
                return "NULL"
            makers = [maker for maker in FORMS if wanted in self.kinds_of(maker[0])] if depth else []
            if makers and self.random.random() < (0.9 if wanted == "table" else 0.6):
                result, inner = self.random.choice(makers)
                parts.append(self.fill(result, inner, self.bindings(**{result: wanted}), depth - 1))
                return parts[-1].sql
            if wanted == "table":
                return "t"
            is_column = wanted[0] != "@" and self.random.random() < 0.65
            return f"c_{wanted}" if is_column else self.random.choice(VALUES[wanted])

        sql = HOLE.sub(hole, form)
        return Case(bindings.get(kind, kind), sql, tuple(parts))

    @staticmethod
    def kinds_of(result: str) -> list[str]:
        return list(ELEMENTS.values()) if result == "E" else VARIABLES.get(result, [result])
