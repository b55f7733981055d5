"""However a query is cut into stages, its answer is that of DuckDB on the same rows."""

import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SIZES = {"tiny": 6, "small": 90, "mid": 700, "big": 4000, "empty": 0}
SCHEMA = pa.schema([("k", pa.int64()), ("j", pa.int32()), ("far", pa.int64()), ("v", pa.int64()), ("s", pa.string())])
MANY_TASKS = {"spark.sql.files.maxPartitionBytes": "16k", "spark.sql.adaptive.advisoryPartitionSizeInBytes": "16k"}
STRATEGIES = {
    "defaults": {},
    "broadcasts to many tasks": MANY_TASKS,
    "shuffles only": MANY_TASKS | {"spark.sql.autoBroadcastJoinThreshold": "-1", "spark.sql.shuffle.partitions": "7"},
    "mixed": MANY_TASKS | {"spark.sql.autoBroadcastJoinThreshold": "2k"},
}


def make_row(rng, size):
    key = rng.randrange(-5, max(size // 2, 8))
    row = [key, rng.randrange(12), key * 10**15 // 7, rng.randrange(100), "long enough to leave the view"[: key % 30]]
    return [None if rng.random() < 0.08 else value for value in row]


@pytest.fixture(scope="module")
def oracle(spark, tmp_path_factory):
    rng, folder, database = random.Random(1), tmp_path_factory.mktemp("tables"), duckdb.connect(config={"threads": 1})
    for name, size in SIZES.items():
        # Sorted by key, so that row groups can be ruled out.
        rows = sorted((make_row(rng, size) for _ in range(size)), key=lambda row: row[0] or 0)
        table = pa.Table.from_pylist([dict(zip(SCHEMA.names, row, strict=True)) for row in rows], SCHEMA)
        pq.write_table(table, folder / name, row_group_size=250)
        spark.read.parquet(str(folder / name)).createOrReplaceTempView(name)
        database.register(name, table)
    return database


def relation(rng, tables=("tiny", "small", "small", "mid", "mid", "big", "empty")):
    table, other = rng.choice(tables), rng.choice(tables)
    return rng.choice(
        [
            table,
            table,
            f"(SELECT * FROM {table} WHERE v < {rng.choice([2, 10, 60])})",
            f"(SELECT * FROM {table} WHERE k BETWEEN 3 AND {rng.choice([4, 30, 300])} AND j <> 3)",
            f"(SELECT k, max(j) j, min(far) far, count(*) v, max(s) s FROM {table} GROUP BY k)",
            f"(SELECT * FROM {table} WHERE j < 4 UNION ALL SELECT * FROM {other} WHERE v > 80)",
            f"(SELECT * FROM {table} ORDER BY v NULLS LAST, k NULLS LAST, j NULLS LAST, far NULLS LAST, s NULLS LAST "
            "LIMIT 40)",
        ]
    )


def condition(rng, left, right):
    key = rng.choice(["k", "k", "far"])
    extra = rng.choice(
        [
            "",
            "",
            f" AND {left}.j = {right}.j",
            f" AND {left}.s = {right}.s",
            f" AND {left}.v < {right}.v",
            f" AND {left}.j + 1 = {right}.j",
            f" AND ({left}.j = 1 AND {right}.v < 50 OR {left}.j > 6 AND {right}.v > 20)",
        ]
    )
    return f"{left}.{key} = {right}.{key}{extra}"


def subquery_test(rng):
    inner, few = relation(rng), relation(rng, ("tiny", "small", "empty"))
    return rng.choice(
        [
            "1 = 1",
            "1 = 1",
            f"EXISTS (SELECT 1 FROM {inner} x WHERE {condition(rng, 't0', 'x')})",
            f"NOT EXISTS (SELECT 1 FROM {inner} x WHERE {condition(rng, 't0', 'x')})",
            f"t0.k IN (SELECT k FROM {inner} x)",
            f"t0.k NOT IN (SELECT k FROM {few} x)",
            f"t0.k NOT IN (SELECT k FROM {inner} x WHERE k IS NOT NULL)",
            f"(t0.j = 2 OR t0.k NOT IN (SELECT k FROM {few} x))",
            f"(t0.j = 2 OR EXISTS (SELECT 1 FROM {inner} x WHERE x.k = t0.k))",
            f"t0.v > (SELECT min(v) FROM {inner} x)",
            f"t0.j >= (SELECT count(*) FROM {inner} x WHERE x.k = t0.k)",
        ]
    )


def random_query(rng):
    """The query, and whether its order counts."""
    source, count = f"{relation(rng)} t0", rng.randrange(1, 5)
    for index in range(1, count):
        kind, alias = rng.choice(["", "", "", "LEFT", "RIGHT", "FULL"]), f"t{index}"
        if rng.random() < 0.15:
            source += f" {kind} JOIN tiny {alias} ON t0.v < {alias}.j"
        else:
            source += f" {kind} JOIN {relation(rng)} {alias} ON {condition(rng, f't{rng.randrange(index)}', alias)}"
    body, last = f"FROM {source} WHERE {subquery_test(rng)}", f"t{count - 1}"
    ordered = f"SELECT t0.k, {last}.s, {last}.v {body} ORDER BY 2 DESC NULLS FIRST, 1 NULLS LAST, 3 NULLS LAST"
    return rng.choice(
        [
            (f"SELECT count(*), sum(t0.v), min({last}.s), count(DISTINCT {last}.j) {body}", False),
            (f"SELECT t0.k, count(*), sum({last}.v) {body} GROUP BY t0.k", False),
            (f"SELECT {last}.k, t0.j, count(DISTINCT t0.s) {body} GROUP BY 1, 2", False),
            (f"SELECT DISTINCT t0.s, {last}.j {body}", False),
            (ordered, True),
            (f"{ordered} LIMIT 30 OFFSET 5", True),
        ]
    )


@pytest.fixture(params=STRATEGIES)
def strategy(request, spark):
    for key, value in STRATEGIES[request.param].items():
        spark.conf.set(key, value)
    yield request.param
    for key in STRATEGIES[request.param]:
        spark.conf.unset(key)


def test_random_queries(spark, oracle, strategy):
    rng, answered = random.Random(strategy), 0
    for _ in range(100):
        query, ordered = random_query(rng)
        arrange = list if ordered else lambda rows: sorted(rows, key=repr)
        expected = oracle.execute(query).fetchall()
        assert arrange(map(tuple, spark.sql(query).collect())) == arrange(expected), query
        answered += len(expected) > 1
    assert answered > 30


def test_a_subquery_with_two_rows_in_different_tasks_is_an_error(spark):
    with pytest.raises(Exception, match="SCALAR_SUBQUERY_TOO_MANY_ROWS"):
        spark.sql("SELECT (SELECT id FROM range(0, 2, 1, 2))").collect()


def test_a_limit_takes_the_first_rows_and_runs_no_more_tasks_than_it_needs(spark):
    # The last partition would divide by zero.
    rows = spark.range(0, 1000, 1, 100).selectExpr("id", "1 / (999 - id)").offset(3).limit(25).collect()
    assert [row.id for row in rows] == list(range(3, 28))


def partitions(frame):
    rows = frame.selectExpr("spark_partition_id() AS p", "id").collect()
    return [[row.id for row in rows if row.p == partition] for partition in sorted({row.p for row in rows})]


def test_partitions_are_as_asked(spark):
    numbers = spark.range(0, 10, 1, 4)
    assert partitions(numbers) == [[0, 1], [2, 3, 4], [5, 6], [7, 8, 9]]
    assert partitions(numbers.coalesce(2)) == [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9]]
    assert partitions(numbers.coalesce(2).sortWithinPartitions("id", ascending=False))[0] == [4, 3, 2, 1, 0]
    assert [len(ids) for ids in partitions(spark.range(0, 90, 1, 2).distinct().coalesce(1).repartition(3))] == [30] * 3
    by_key = partitions(spark.range(1000).selectExpr("id % 50 AS id").repartition(5, "id"))
    assert len(by_key) == 5
    assert sorted(key for ids in by_key for key in set(ids)) == list(range(50))


def test_a_range_reaches_both_ends_of_the_longs(spark):
    ids = [row.id for row in spark.range(2**63 - 1, -(2**63), -(2**62), 3).collect()]
    assert ids == list(range(2**63 - 1, -(2**63), -(2**62)))


def test_too_many_partitions_are_refused(spark):
    with pytest.raises(Exception, match="between 1 and 1000000 partitions"):
        spark.range(10).repartition(2_000_000).count()


def test_explain_shows_the_stages_and_runs_nothing(spark, oracle, capsys):
    spark.sql("SELECT big.j, sum(1 / (big.v - big.v)) FROM big JOIN tiny USING (k) GROUP BY 1").explain()
    plan = capsys.readouterr().out
    assert plan.startswith("== Physical Plan ==\nResult stage: ")
    for part in ("BroadcastHashJoin Inner", "k among the keys of stage 0", "Stage 0: 1 task", "HashAggregate"):
        assert part in plan


@pytest.mark.parametrize("call", ["sum(q.id)", "avg(q.id)", "try_sum(q.id)", "count(*)", "max(q.id)"])
def test_a_correlated_aggregate_is_one_join(spark, call):
    query = f"SELECT id FROM range(9) r WHERE id > (SELECT {call} FROM range(9) q WHERE q.id = r.id)"
    assert spark.sql(f"EXPLAIN {query}").first()[0].count("Join ") == 1
