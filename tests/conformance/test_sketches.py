"""What holds for sketches whatever the partitions, and whatever bytes they are given."""

import random

import pytest

from conformance.answers import answer

READERS = {
    "hll_sketch_agg(id, 8)": "hll_sketch_estimate(hll_union({0}, {0}))",
    "theta_sketch_agg(id, 5)": "theta_sketch_estimate(theta_union({0}, {0}))",
    "tuple_sketch_agg_double(id, 1, 5)": "tuple_sketch_summary_double(tuple_intersection_double({0}, {0}))",
    "kll_sketch_agg_bigint(id, 8)": "kll_sketch_get_quantile_bigint(kll_sketch_merge_bigint({0}, {0}), 0.5)",
    "approx_top_k_accumulate(id % 9).sketch": "approx_top_k_estimate(struct({0}, 9, 0L, 'item BIGINT NOT NULL'))",
}


@pytest.mark.parametrize("partitions", [1, 3, 16])
def test_an_approximate_percentile_is_within_its_accuracy(spark, partitions):
    rows, shares, accuracies = 120_011, [0.003, 0.25, 0.5, 0.77, 0.99], [10, 200, 10_000]
    # The count is prime, so each number below it occurs once, and is its own rank.
    numbers = spark.range(0, rows, 1, partitions).selectExpr(f"id * 7919 % {rows} AS n")
    found = numbers.selectExpr(*(f"percentile_approx(n, array{tuple(shares)}, {each})" for each in accuracies)).first()
    for accuracy, values in zip(accuracies, found, strict=True):
        assert values == pytest.approx([share * rows for share in shares], abs=rows / accuracy + 1)


def test_a_set_sketch_does_not_depend_on_the_partitions(spark):
    sketches = [
        "theta_sketch_agg(n, 6)",
        "tuple_sketch_agg_integer(n, 1, 6)",
        "count_min_sketch(n, 0.1D, 0.9D, 1)",
        "bitmap_construct_agg(n)",
        "approx_count_distinct(n)",
        "approx_top_k(n % 50, 50)",
    ]
    inputs = [spark.range(0, 9_000, 1, partitions).selectExpr("id * id % 3001 AS n") for partitions in [1, 7]]
    whole, parted = (rows.selectExpr(*sketches).first() for rows in inputs)
    assert whole == parted


@pytest.mark.parametrize("maker", READERS)
def test_a_damaged_sketch_is_refused_or_read(spark, maker):
    draw, outcomes = random.Random(maker), set()
    for rows in [3, 20, 400]:
        sound = spark.range(rows).selectExpr(maker).first()[0]
        for _ in range(8):
            damaged = bytearray(sound[: draw.choice([len(sound), len(sound), draw.randrange(1, len(sound))])])
            damaged[draw.randrange(min(len(damaged), 40))] = draw.choice([0, 1, 0x7F, 0xFF])
            sql = "SELECT " + READERS[maker].format(f"X'{damaged.hex()}'")
            found, message = answer(spark, sql)
            assert "rows" in found or ("sketch" in message and "INTERNAL_ERROR" not in message), sql
            outcomes.add("rows" in found)
    assert outcomes == {True, False}
