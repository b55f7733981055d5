"""Estimates pi by counting the points of a grid that fall inside a circle: pi.py [PARTITIONS]"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

SIDE = 2000

partitions = int(sys.argv[1]) if len(sys.argv) > 1 else 2
spark = SparkSession.builder.appName("pi").getOrCreate()

cells = spark.range(0, SIDE * SIDE, 1, partitions)
x, y = (F.col("id") % SIDE + 0.5) / SIDE, (F.expr(f"id div {SIDE}") + 0.5) / SIDE
inside = cells.where(x * x + y * y <= 1).count()
print(f"Pi is roughly {4 * inside / SIDE**2:.5f}")

spark.stop()
