"""10,000 files of 20 rows each, listed and read. Making them is not timed."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql import functions as F
from timing import step

FILES, ROWS, DAYS = 10_000, 20, 100
SCHEMA = "id long, name string, price double"

root = Path.cwd() / "small-files"
for number in range(FILES):
    ids = range(number * ROWS, (number + 1) * ROWS)
    rows = [{"id": id, "name": f"customer number {id % 997}", "price": id % 1000 / 4} for id in ids]
    paths = {kind: root / kind / f"{number}.{kind}" for kind in ("csv", "json")}
    paths["parquet"] = root / "parquet" / f"day={number % DAYS}" / f"{number}.parquet"
    for path in paths.values():
        path.parent.mkdir(parents=True, exist_ok=True)
    paths["csv"].write_text("id,name,price\n" + "".join(",".join(map(str, row.values())) + "\n" for row in rows))
    paths["json"].write_text("".join(json.dumps(row) + "\n" for row in rows))
    pq.write_table(pa.Table.from_pylist(rows), paths["parquet"])

spark = SparkSession.builder.appName("small-files").getOrCreate()
spark.range(1).collect()


def totals(table: DataFrame) -> list[Row]:
    return table.agg(F.count("*"), F.sum("id"), F.max("name"), F.sum("price")).collect()


step("csv", lambda: totals(spark.read.csv(f"{root}/csv", SCHEMA, header=True)))
step("json-inferred", lambda: totals(spark.read.json(f"{root}/json")))
step("parquet", lambda: totals(spark.read.parquet(f"{root}/parquet")))
