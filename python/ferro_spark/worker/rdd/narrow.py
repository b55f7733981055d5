"""Row-by-row transformations.

PySpark wraps each call of a user's function, to keep a stray StopIteration from ending the partition quietly. That
costs more than most functions do. A generator gives the same protection for nothing: Python turns it into an error.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

Rows = Iterable[Any]
Function = Callable[[Any], Any]


def map_rows(function: Function, _partition: int, rows: Rows) -> Iterator[Any]:
    return (function(row) for row in rows)


def flat_map(function: Function, _partition: int, rows: Rows) -> Iterator[Any]:
    return chain.from_iterable(function(row) for row in rows)


def filter_rows(function: Function, _partition: int, rows: Rows) -> Iterator[Any]:
    return (row for row in rows if function(row))


def key_by(function: Function, _partition: int, rows: Rows) -> Iterator[Any]:
    return ((function(row), row) for row in rows)


def map_values(function: Function, _partition: int, rows: Rows) -> Iterator[Any]:
    return ((row[0], function(row[1])) for row in rows)


def flat_map_values(function: Function, _partition: int, rows: Rows) -> Iterator[Any]:
    return ((row[0], value) for row in rows for value in function(row[1]))


def pick(index: int, _partition: int, rows: Rows) -> Iterator[Any]:
    return (row[index] for row in rows)


def count(_partition: int, rows: Rows) -> list[int]:
    last = deque(enumerate(rows, 1), maxlen=1)
    return [last[0][0] if last else 0]
