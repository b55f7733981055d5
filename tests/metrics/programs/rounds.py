"""rounds.py [FOLDER]: runs a job of 12 tasks that shuffles 1,000 rows, and checks its answer.

Given a folder, it runs the job again and again until FOLDER/stop exists, and then idles until FOLDER/end does.
"""

import sys
import time
from pathlib import Path

from pyspark.sql import SparkSession


def waits_for(name: str) -> bool:
    return len(sys.argv) > 1 and not Path(sys.argv[1], name).exists()


spark = SparkSession.builder.appName("rounds").getOrCreate()
print("application", spark.conf.get("spark.app.id"), flush=True)
rounds = 0
while rounds == 0 or waits_for("stop"):
    time.sleep(0.3 if rounds else 0)
    rows = spark.range(0, 1000, 1, 8).repartition(4, "id").collect()
    assert sorted(row.id for row in rows) == list(range(1000))
    rounds += 1
print("right answers:", rounds, flush=True)
while waits_for("end"):
    time.sleep(0.1)
