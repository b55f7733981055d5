"""Aggregating before a join or before grouping sets changes no answer."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SALES = 150_000


@pytest.fixture(scope="module")
def shop(spark, tmp_path_factory):
    """Item 3 is listed twice and item 0 not at all. Only item 0 has sales of no units."""
    items = [*range(1, 40), 3, None]
    tables = {
        "sales": {
            "item": [None if sale % 101 == 0 else sale % 50 for sale in range(SALES)],
            "store": [sale % 7 for sale in range(SALES)],
            "units": [None if sale % 50 == 9 else sale % 50 * (1 + sale % 3) for sale in range(SALES)],
        },
        "items": {"item": items, "name": [item and f"item {item % 30}" for item in items]},
        "stores": {"store": range(6), "city": ["a", "b", None] * 2},
    }
    for name, columns in tables.items():
        path = str(tmp_path_factory.mktemp("shop") / name)
        pq.write_table(pa.table({name: list(values) for name, values in columns.items()}), path)
        spark.read.parquet(path).createOrReplaceTempView(name)
    return spark


@pytest.mark.parametrize("keys", ["name", "upper(name), city", "name, sales.store % 2", "city, name WITH ROLLUP"])
def test_an_early_aggregate_gives_the_late_one_s_answer(shop, keys):
    def query(more):
        calls = "count(*), count(units), sum(600 DIV units), avg(units * 1.5), max(units) FILTER (WHERE units < 30)"
        joined = "sales JOIN items ON sales.item = items.item JOIN stores ON sales.store = stores.store"
        return f"SELECT {keys.removesuffix('WITH ROLLUP')}, {calls} {more} FROM {joined} GROUP BY {keys}"

    def is_early(text):
        return "early" in shop.sql(f"EXPLAIN {text}").first()[0]

    early, late = query(""), query(", bit_or(units)")
    assert is_early(early)
    assert not is_early(late)
    expected = [row[:-1] for row in shop.sql(late).collect()]
    assert sorted(map(tuple, shop.sql(early).collect()), key=repr) == sorted(expected, key=repr)
