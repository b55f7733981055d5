"""Runs one shuffle job again and again, checking each answer, until /tmp/stop exists."""

from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

ROWS, KEYS = 400_000, 7

spark = SparkSession.builder.getOrCreate()
expected = {key: sum(range(key, ROWS, KEYS)) for key in range(KEYS)}
last = False
while not last:
    last = Path("/tmp/stop").exists()
    sums = spark.range(0, ROWS, 1, 16).groupBy((F.col("id") % KEYS).alias("key")).agg(F.sum("id").alias("total"))
    answer = {row.key: row.total for row in sums.collect()}
    assert answer == expected, answer
    print("a right answer")
print("every answer was right")
