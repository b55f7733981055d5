"""Builds a point-in-time feature table for a churn model, scores it with pandas, and exports a training set."""

import json
import tempfile
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

spark = SparkSession.builder.appName("churn_features").getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "UTC")
spark.conf.set("spark.sql.shuffle.partitions", "4")
tmp = tempfile.TemporaryDirectory()
root = Path(tmp.name)

# Two generations of the billing export, written by pandas; the second has a new column.
n = np.arange(600)
payments = pd.DataFrame(
    {
        "user_id": n * 7 % 40,
        "paid_on": (pd.Timestamp("2024-01-01") + pd.to_timedelta(n * 13 % 150, "D")).date,
        "amount": np.where(n % 23 == 0, np.nan, n * 31 % 80 + 0.5),
    }
)
(root / "payments").mkdir()
payments[:300].to_parquet(root / "payments" / "v1.parquet", index=False)
payments[300:].assign(method=np.where(n[300:] % 3, "card", "sepa")).to_parquet(
    root / "payments" / "v2.parquet", index=False
)
plans = [
    {
        "user_id": user,
        "history": [
            {"plan": ["free", "pro", "team"][(user + k) % 3], "since": f"2024-0{1 + 2 * k}-1{user % 9}"}
            for k in range(1 + user % 3)
        ],
    }
    for user in range(42)
]
(root / "plans.json").write_text(json.dumps(plans, indent=2))

spark.sql(f"CREATE DATABASE churn_ml LOCATION '{root}/ml'")
spark.catalog.setCurrentDatabase("churn_ml")
spark.catalog.createTable("payments", str(root / "payments"), "parquet", mergeSchema="true")
history = spark.read.json(str(root / "plans.json"), multiLine=True).select("user_id", F.inline("history"))
history = history.withColumn("since", F.to_date("since"))
history = history.withColumn(
    "until", F.lead("since", 1, date(9999, 12, 31)).over(Window.partitionBy("user_id").orderBy("since"))
)
history.write.bucketBy(4, "user_id").sortBy("since").saveAsTable("plans")

snapshots = spark.sql("SELECT explode(sequence(DATE'2024-02-01', DATE'2024-05-01', INTERVAL 1 MONTH)) AS as_of")
spine = (
    spark.table("plans")
    .join(F.broadcast(snapshots), F.expr("as_of >= since AND as_of < until"))
    .select("user_id", "as_of", "plan")
)
age = F.datediff("as_of", "paid_on")
windows = [F.sum(F.when(age.between(1, days), F.col("amount"))).alias(f"spend_{days}d") for days in (7, 30, 90)]
features = (
    spine.join(spark.table("payments"), "user_id", "left")
    .groupBy("user_id", "as_of", "plan")
    .agg(
        *windows,
        F.min(F.when(age > 0, age)).alias("recency"),
        F.count_if((F.col("method") == "sepa") & (age > 0)).alias("sepa_payments"),
        (~F.coalesce(F.bool_or(age.between(-9, 0)), F.lit(False))).cast("int").alias("churned"),
    )
    .na.fill(0.0, ["spend_7d", "spend_30d", "spend_90d"])
    .withColumn("quartile", F.ntile(4).over(Window.partitionBy("as_of").orderBy("spend_90d", "user_id")))
    .withColumn("split", F.when(F.pmod(F.xxhash64("user_id"), F.lit(10)) < 8, "train").otherwise("test"))
)
features.writeTo("features").using("parquet").partitionedBy(F.col("as_of")).tableProperty("version", "3").create()
spark.sql("CACHE TABLE features")
spark.table("features").orderBy("user_id", "as_of").show(6)


@F.pandas_udf("double")
def risk(recency: pd.Series, spend: pd.Series) -> pd.Series:
    return 1 / (1 + np.exp(-(recency.fillna(60) / 10 - spend / 100)))


def lift(key, rows):
    top = rows.sort_values(["risk", "user_id"], ascending=False).head(10)
    return pd.DataFrame([[key[0], len(rows), round(top.churned.mean(), 3), round(rows.churned.mean(), 3)]])


scored = spark.table("features").withColumn("risk", F.round(risk("recency", "spend_30d"), 4))
spark.sql(
    "CREATE TABLE lift (as_of DATE, users INT, top_rate FLOAT, base_rate FLOAT) USING csv OPTIONS (header 'true')"
)
scored.groupBy("as_of").applyInPandas(lift, "as_of date, users long, top double, base double").write.insertInto("lift")
print(spark.table("lift").orderBy("as_of").toPandas().to_string())
scored.stat.crosstab("plan", "churned").orderBy("plan_churned").show()
print(round(scored.stat.corr("risk", "churned"), 6), scored.approxQuantile("spend_90d", [0.1, 0.9], 0))

packed = scored.select(
    "split", "user_id", "as_of", F.array("spend_7d", "spend_30d", "risk").alias("x"), F.col("churned").alias("y")
)
packed.write.partitionBy("split").parquet(str(root / "training"))
test = pd.read_parquet(root / "training" / "split=test").sort_values(["user_id", "as_of"])
print(len(test), test.head(3).to_dict("records"))
spark.catalog.setCurrentDatabase("default")
spark.sql("DROP DATABASE churn_ml CASCADE")
