"""A random query's answer does not depend on its partitions, its joins' strategy, or whether it spills."""

import json
import random

import pytest

from serving import serve

QUERIES = 12
TABLES = {"big": 40_000, "mid": 3_000, "tiny": 9}
NO_BROADCASTS = {"spark.sql.autoBroadcastJoinThreshold": "-1"}
SMALL_TASKS = {"spark.sql.adaptive.advisoryPartitionSizeInBytes": "256k"}

# Each has the columns k, j, v and s, as {a} and {b} do. No answer depends on how ties are broken.
FORMS = [
    "SELECT k, max(j) j, sum(v) v, min(s) s FROM {a} GROUP BY k",
    "SELECT count(DISTINCT k) k, j, count(*) v, max(s) s FROM {a} GROUP BY j",
    "SELECT k, j, bit_xor(v) v, s FROM {a} GROUP BY GROUPING SETS ((k, j), (s), ())",
    "SELECT min(k) k, size(collect_set(j)) j, bigint(median(v)) v, s FROM {a} GROUP BY s",
    "SELECT DISTINCT k, j % 3 j, v % 2 v, s FROM {a}",
    "SELECT k, rank() OVER (PARTITION BY k % 50 ORDER BY s, v) j, v, s FROM {a}",
    "SELECT k, j, sum(v) OVER (PARTITION BY k % 99 ORDER BY k RANGE 500 PRECEDING) v, s FROM {a}",
    "SELECT * FROM {a} QUALIFY row_number() OVER (PARTITION BY k ORDER BY j, v, s) = 1",
    "SELECT * FROM {a} ORDER BY s DESC, k, j, v LIMIT 700 OFFSET 5",
    "SELECT k, j, e v, s FROM {a} LATERAL VIEW explode(array(v, k)) AS e",
    "SELECT * FROM {a} UNION ALL SELECT * FROM {b}",
    "SELECT * FROM {a} UNION SELECT * FROM {b}",
    "SELECT * FROM {a} {difference} SELECT * FROM {narrow}",
    "SELECT k, y.j, x.v, x.s FROM {a} x {kind} JOIN (SELECT k, max(j) j FROM {narrow} GROUP BY k) y USING (k)",
    "SELECT x.k, y.j, y.v, x.s FROM {a} x {kind} JOIN mid y ON x.k = y.k AND x.v < y.v",
    "SELECT y.k, x.j, x.v, x.s FROM tiny y {kind} JOIN {a} x ON x.j <=> y.j AND x.k % 9 = y.k",
    "SELECT * FROM {a} x WHERE {negation} EXISTS (SELECT 1 FROM {narrow} y WHERE x.k = y.k AND x.v <> y.v)",
    "SELECT * FROM {a} WHERE k {negation} IN (SELECT k FROM {narrow} WHERE k > 0)",
    "SELECT k, j, (SELECT count(*) FROM mid y WHERE y.k = x.k) v, s FROM {a} x",
    "SELECT k, j, (SELECT max(v) FROM tiny y WHERE y.j < x.j) v, s FROM {a} x",
]


def relation(rng, depth, leaves=("big", "big", "mid")):
    if depth == 0:
        return rng.choice(leaves)
    choices = {
        "a": relation(rng, depth - 1, leaves),
        "b": relation(rng, 0, leaves),
        "narrow": rng.choice(["mid", "(SELECT * FROM big WHERE j = 3)"]),
        "kind": rng.choice(["INNER", "LEFT", "RIGHT", "FULL"]),
        "negation": rng.choice(["", "NOT"]),
        "difference": rng.choice(["EXCEPT", "EXCEPT ALL", "INTERSECT ALL"]),
    }
    return f"({rng.choice(FORMS).format(**choices)})"


def answers(spark, partitions):
    """For each query, its count of rows and a checksum of them."""
    for name, rows in TABLES.items():
        columns = f"nullif(pmod(hash(id), {rows})::long, 7) k", "nullif(int(id % 12), 5) j", "id * 31 % 100 v"
        table = spark.range(0, rows, 1, partitions).selectExpr(*columns, "repeat(string(hash(id) % 20000), 30) s")
        table.createOrReplaceTempView(name)
    rng = random.Random(7)
    queries = [relation(rng, 3) for _ in range(QUERIES)]
    return {
        query: spark.sql(f"SELECT count(*), bit_xor(xxhash64(*)), sum(hash(*)) FROM {query}").first()
        for query in queries
    }


@pytest.fixture(scope="module")
def expected(ferro):
    with serve(ferro, "local[1]") as server:
        found = answers(server.spark, partitions=1)
    assert sum(row[0] > 10 for row in found.values()) > QUERIES / 2
    return found


@pytest.mark.parametrize("settings", [SMALL_TASKS, SMALL_TASKS | NO_BROADCASTS], ids=["broadcast", "shuffled"])
def test_many_partitions_give_the_answers_of_one(ferro, expected, settings):
    with serve(ferro, "local-cluster[2,1,1024]", settings) as server:
        assert answers(server.spark, partitions=7) == expected


def test_spilling_gives_the_answers_of_ample_memory(ferro, expected, tmp_path):
    log = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": tmp_path, "spark.eventLog.compress": "false"}
    with serve(ferro, "local-cluster[2,1,16]", log | NO_BROADCASTS) as server:
        assert answers(server.spark, partitions=2) == expected
    events = [
        json.loads(line) for file in tmp_path.rglob("*") if file.is_file() for line in file.read_text().splitlines()
    ]
    assert sum(event.get("Task Metrics", {}).get("Disk Bytes Spilled", 0) for event in events) > 0
