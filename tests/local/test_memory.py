"""Operators whose input is larger than the memory budget give the answers that they give with room."""

import pytest

from serving import serve

TIGHT = {"spark.executor.memory": "40m", "spark.sql.autoBroadcastJoinThreshold": "-1"}


@pytest.fixture(scope="module")
def sessions(ferro):
    """With two tasks sharing a budget of 24 MiB, and with plenty."""
    with serve(ferro, "local[2]", TIGHT) as tight, serve(ferro, "local[2]") as roomy:
        yield tight.spark, roomy.spark


def digest(spark, query):
    return tuple(spark.sql(f"SELECT count(*), bit_xor(xxhash64(*)), sum(hash(*)) FROM ({query})").first())


def stages(spark, query):
    return spark.sql(f"EXPLAIN {query}").first()[0]


@pytest.mark.parametrize("kind", ["INNER", "LEFT", "FULL", "LEFT SEMI", "LEFT ANTI"])
@pytest.mark.parametrize("condition", ["a.key = b.key", "a.key <=> b.key AND a.id % 3 < b.id % 4"])
def test_a_join_whose_sides_do_not_fit_is_merged(sessions, kind, condition):
    def side(rows, step):
        return f"(SELECT id, nullif(id * {step} DIV 4, 9) AS key, lpad(id, 20, 'x') AS text FROM range({rows}))"

    query = f"SELECT * FROM {side(120_000, 3)} a {kind} JOIN {side(130_000, 5)} b ON {condition}"
    tight, roomy = sessions
    tight.conf.set("spark.sql.shuffle.partitions", 1)
    try:
        is_thinned = kind in ("LEFT SEMI", "LEFT ANTI") and "<" not in condition
        assert is_thinned or "SortMergeJoin" in stages(tight, query)
        assert digest(tight, query) == digest(roomy, query)
    finally:
        tight.conf.unset("spark.sql.shuffle.partitions")


@pytest.mark.parametrize("kind", ["INNER", "LEFT", "FULL", "LEFT ANTI"])
def test_a_join_with_most_rows_on_one_key_is_right(sessions, kind):
    facts = "(SELECT id, IF(id % 10 > 0, 7, id) AS key FROM range(0, 400000, 1, 6))"
    joined = f"{facts} a {kind} JOIN (SELECT id * 7 AS other FROM range(20000)) ON key = other"
    query = f"SELECT key, count(*), sum(id) FROM {joined} GROUP BY key"
    tight, roomy = sessions
    assert digest(tight, query) == digest(roomy, query)


def test_the_rows_of_a_skewed_key_are_shared_between_tasks(sessions):
    facts = "(SELECT id, IF(id % 10 > 0, 7, id) AS key FROM range(0, 400000, 1, 6))"
    joined = sessions[0].sql(f"SELECT *, spark_partition_id() AS task FROM {facts} JOIN range(20000) b ON key = b.id")
    assert joined.where("key = 7").select("task").distinct().count() > 1


def test_repeated_keys_on_both_sides_of_a_semi_join_cost_no_pairs(sessions):
    # The pairs would number 10¹¹.
    query = "SELECT id % 2 FROM range(500000) INTERSECT SELECT id % 3 FROM range(600000)"
    assert sorted(row[0] for row in sessions[0].sql(query).collect()) == [0, 1]


@pytest.mark.parametrize(
    "calls",
    [
        "row_number() OVER unique, ntile(7) OVER unique, lag(value, 3, -1) OVER unique, lead(text, 9000) OVER unique",
        "rank() OVER ties, dense_rank() OVER ties, percent_rank() OVER ties, cume_dist() OVER ties",
        "sum(value) OVER ties, count(value) OVER ties, max(text) OVER ties, avg(value * 1.5) OVER ties",
        "sum(value) FILTER (WHERE id % 3 = 0) OVER unique, last(value, true) OVER unique, first(value) OVER unique",
        "sum(value) OVER whole, count(*) OVER whole, min(text) OVER whole, bit_xor(id) OVER whole",
        "collect_list(value) OVER (PARTITION BY part ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING)",
    ],
)
def test_a_window_partition_that_does_not_fit_is_computed_in_pieces(sessions, calls):
    query = f"""
        SELECT id, {calls}
        FROM (SELECT id, CASE WHEN id < 50 THEN -id WHEN id > 259000 THEN id % 9 + 1 ELSE 0 END AS part,
                     IF(id % 20000 < 9000, NULL, id % 1013) AS value, lpad(id * 7 % 9973, 20, 'x') AS text
              FROM range(260000))
        WINDOW whole AS (PARTITION BY part), unique AS (PARTITION BY part ORDER BY id),
               ties AS (PARTITION BY part ORDER BY IF(id < 20000, 0, id DIV 70))"""
    tight, roomy = sessions
    assert digest(tight, query) == digest(roomy, query)


@pytest.mark.parametrize("seed", range(3))
def test_a_sort_is_right_and_stable_in_memory_and_on_disk(sessions, seed):
    text = f"IF(id % 17 = 0, NULL, concat(repeat('the start ', id % 4), left(md5(string(id % 5000 + {seed})), id % 3)))"
    for spark in sessions:
        rows = spark.range(0, 150_000, 1, 1).selectExpr("id", f"{text} AS text", f"hash(id, {seed}) % 9 AS number")
        order = [("text", "descending"), ("number", "ascending")]
        assert rows.orderBy(rows.text.desc(), "number").toArrow() == rows.toArrow().sort_by(order)


def test_a_window_that_needs_a_whole_partition_says_when_it_does_not_fit(sessions):
    with pytest.raises(Exception, match="UNABLE_TO_ACQUIRE_MEMORY"):
        digest(sessions[0], "SELECT median(id) OVER () FROM range(1000000)")
