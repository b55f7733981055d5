"""Applies batches of Debezium change events to a snapshot table, by building the next version and swapping it in."""

import json
import random
import tempfile
from pathlib import Path

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

spark = SparkSession.builder.appName("cdc_upsert").getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "Europe/Berlin")
spark.conf.set("spark.sql.shuffle.partitions", "3")
tmp = tempfile.TemporaryDirectory()
root, rng = Path(tmp.name), random.Random(5)
spark.sql(f"CREATE DATABASE cdc_bank LOCATION '{root}/bank'")

lsn = 0
for batch in range(3):
    lines = []
    for _ in range(60):
        lsn += 1
        key, op = rng.randrange(25), rng.choice("ccuuud")
        row = {
            "id": key,
            "owner": f"Zoë {key}",
            "cents": rng.randrange(-5000, 90000),
            "tags": rng.sample(["vip", "new", "eu"], key % 3),
        }
        if batch == 2:
            row["address"] = {"city": rng.choice(["Köln", "Graz"]), "zip": f"{key:05}"}
        event = {"op": op, "ts_ms": 1711839000000 + lsn * 90000, "source": {"lsn": lsn}, "before": None, "after": None}
        lines.append(json.dumps(event | {"before" if op == "d" else "after": row}, ensure_ascii=False))
    lines += [lines[3], '{"op": "u", "after": {"id": 3, "owner"']
    (root / "topic" / f"batch={batch}").mkdir(parents=True)
    for part in range(2):
        (root / "topic" / f"batch={batch}" / f"{part}.json").write_text("\n".join(lines[part::2]), encoding="utf-8")


def read_batch(batch):
    raw = spark.read.option("basePath", str(root / "topic")).json(str(root / "topic" / f"batch={batch}")).cache()
    raw.count()
    bad = raw.where(F.col("_corrupt_record").isNotNull())
    dead = bad.select("batch", F.col("_corrupt_record").alias("payload"), F.length("_corrupt_record").alias("size"))
    dead.write.mode("append").format("json").saveAsTable("cdc_bank.dead_letters")
    return raw.where("_corrupt_record IS NULL").select(
        F.coalesce("after", "before").alias("row"),
        "op",
        F.col("source.lsn").alias("lsn"),
        F.timestamp_millis("ts_ms").alias("changed_at"),
    )


for batch in range(3):
    changes = read_batch(batch).select("row.*", "op", "lsn", "changed_at").dropDuplicates(["lsn"])
    changes = changes.withColumn("balance", (F.col("cents") / 100).cast(T.DecimalType(12, 2))).drop("cents")
    if spark.catalog.tableExists("cdc_bank.accounts"):
        current = spark.table("cdc_bank.accounts").withColumn("op", F.lit("r"))
        changes = current.unionByName(changes, allowMissingColumns=True)
    newest = Window.partitionBy("id").orderBy(F.desc("lsn"))
    merged = changes.withColumn("n", F.row_number().over(newest)).where("n = 1 AND op <> 'd'").drop("n", "op")
    try:
        merged.write.mode("overwrite").saveAsTable("cdc_bank.accounts")
    except AnalysisException as error:
        print("in place:", error.getCondition())
        merged.coalesce(1).sortWithinPartitions("id").write.saveAsTable("cdc_bank.accounts_next")
        spark.sql("DROP TABLE IF EXISTS cdc_bank.accounts_previous")
        spark.sql("ALTER TABLE cdc_bank.accounts RENAME TO cdc_bank.accounts_previous")
        spark.sql("ALTER TABLE cdc_bank.accounts_next RENAME TO cdc_bank.accounts")
    spark.sql(f"ALTER TABLE cdc_bank.accounts SET TBLPROPERTIES ('cdc.batch' = '{batch}')")
    print(batch, spark.table("cdc_bank.accounts").agg(F.count("*"), F.sum("balance"), F.max("lsn")).first())
    spark.catalog.clearCache()

accounts, previous = spark.table("cdc_bank.accounts"), spark.table("cdc_bank.accounts_previous")
accounts.printSchema()
accounts.orderBy("id").show(8, truncate=False)
print(spark.sql("SHOW TBLPROPERTIES cdc_bank.accounts ('cdc.batch')").first()["value"])


def digest(df):
    return F.sha2(F.concat_ws("|", df.owner, df.balance, F.array_join(F.array_sort(df.tags), ",")), 256)


kind = F.when(previous.id.isNull(), "added").when(accounts.id.isNull(), "removed")
kind = kind.when(digest(accounts) != digest(previous), "changed").otherwise("same")
accounts.join(previous, accounts.id == previous.id, "full").groupBy(kind.alias("kind")).count().sort("kind").show()
spark.table("cdc_bank.dead_letters").orderBy("batch").show(truncate=False)
print([table.name for table in spark.catalog.listTables("cdc_bank") if not table.isTemporary])
spark.sql("DROP DATABASE cdc_bank CASCADE")
