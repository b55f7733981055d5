"""Windows give what their definition says for any frame, and share their shuffles and sorts."""

import random

import pytest

FUNCTIONS = {
    "sum(v)": lambda values: sum(present(values)) if present(values) else None,
    "count(v)": lambda values: len(present(values)),
    "min(v)": lambda values: min(present(values), default=None),
    "last(v, true)": lambda values: (present(values) or [None])[-1],
    "nth_value(v, 3)": lambda values: values[2] if len(values) > 2 else None,
    "collect_list(v)": lambda values: present(values),
}


def present(values):
    return [value for value in values if value is not None]


def bound(offset, unbounded):
    return f"UNBOUNDED {unbounded}" if offset is None else f"{offset} FOLLOWING"


@pytest.mark.parametrize("seed", range(6))
def test_random_frames_match_their_definition(spark, seed):
    rng = random.Random(seed)
    rows = [(rng.randrange(3), o, rng.choice([None, rng.randrange(50)])) for o in rng.sample(range(400), 150)]
    table = spark.createDataFrame(rows, "k int, o int, v int").repartition(3)
    for units in ["ROWS", "RANGE"]:
        start, end = (None if rng.random() < 0.2 else offset for offset in sorted(rng.choices(range(-40, 40), k=2)))
        sign = rng.choice([1, -1])
        frame = f"{units} BETWEEN {bound(start, 'PRECEDING')} AND {bound(end, 'FOLLOWING')}"
        window = f"PARTITION BY k ORDER BY o {'ASC' if sign > 0 else 'DESC'} {frame}"
        found = table.selectExpr("o", *(f"{function} OVER ({window})" for function in FUNCTIONS)).collect()
        assert len(found) == len(rows)
        for o, *results in found:
            key = next(row[0] for row in rows if row[1] == o)
            places = sorted((sign * row[1], row[2]) for row in rows if row[0] == key)
            own = [place for place, _ in places].index(sign * o)
            distances = [(i - own if units == "ROWS" else place - sign * o, v) for i, (place, v) in enumerate(places)]
            values = [v for far, v in distances if (start is None or far >= start) and (end is None or far <= end)]
            assert results == [function(values) for function in FUNCTIONS.values()], window


def test_windows_share_a_shuffle_and_a_sort(spark):
    windows = (
        "sum(id) OVER (PARTITION BY k), rank() OVER (PARTITION BY k ORDER BY id), max(id) OVER (PARTITION BY k, m)"
    )
    plan = spark.sql(f"EXPLAIN SELECT {windows} FROM (SELECT id, id % 9 k, id % 4 m FROM range(0, 99, 1, 4))").first()[
        0
    ]
    assert [plan.count(operator) for operator in ["Window by", "Sort [", "Read stage"]] == [3, 2, 1], plan
