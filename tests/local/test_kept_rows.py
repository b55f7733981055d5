"""Rows that are kept stay the same for everything that reads them."""

import random

from pyspark.sql import Observation
from pyspark.sql import functions as F


def drawn(spark):
    draw = F.udf(lambda _: random.randrange(10**9), "long").asNondeterministic()
    return spark.range(50).select(draw("id").alias("n"))


def test_a_checkpoint_outlasts_a_cache_of_it(spark):
    checkpoint = drawn(spark).localCheckpoint()
    rows = checkpoint.collect()
    cache = checkpoint.select("n").cache()
    assert cache.collect() == rows
    cache.unpersist(blocking=True)
    assert checkpoint.collect() == rows


def test_a_saved_table_holds_the_rows_that_were_observed(spark, tmp_path):
    before = 0
    for mode in ("error", "append"):
        seen = Observation()
        observed = drawn(spark).observe(seen, F.sum("n").alias("sum"))
        observed.write.saveAsTable("drawn", mode=mode, path=str(tmp_path / "t"))
        total = spark.table("drawn").groupBy().sum().first()[0]
        assert seen.get == {"sum": total - before}
        before = total
