"""Parses web servers' rotated logs into hourly Parquet, compacts a day, and reports on latency and visitors."""

import gzip
import random
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

spark = SparkSession.builder.appName("access_log_compaction").getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "UTC")
spark.conf.set("spark.sql.shuffle.partitions", "4")
tmp = tempfile.TemporaryDirectory()
root, rng = Path(tmp.name), random.Random(3)

for host in ["web1", "web2"]:
    (root / "logs" / host).mkdir(parents=True)
    (root / "logs" / host / "error.log").write_text("not for this job\n")
    for rotation, opener in [("access.log.1.gz", gzip.open), ("access.log", open)]:
        start = datetime(2024, 5, 1, 23, 30) + timedelta(hours=2 * (opener is open))
        with opener(root / "logs" / host / rotation, "wt") as file:
            for n in range(200):
                path = rng.choice(["/", "/cart?utm_source=mail&x=1", "/p/17?utm_source=ads%20eu", "/p/230", "/health"])
                status, size = rng.choice([(200, 5120), (200, 880), (304, "-"), (404, 130), (500, 0)])
                time = (start + timedelta(seconds=35 * n)).strftime("%d/%b/%Y:%H:%M:%S +0200")
                agent = rng.choice(["Mozilla/5.0 (iPhone)", "Mozilla/5.0 (X11; Linux)", "Googlebot/2.1"])
                file.write(
                    f'10.0.{n % 3}.{rng.randrange(9)} - - [{time}] "GET {path} HTTP/1.1" '
                    f'{status} {size} "{agent}" {rng.randrange(900) / 1000}\n'
                )
            file.write("-- rotated --\n")

LINE = r'^(\S+) \S+ \S+ \[([^\]]+)\] "(\w+) (\S+) [^"]*" (\d{3}) (\S+) "([^"]*)" ([\d.]+)$'


def part(n):
    return F.regexp_extract("value", LINE, n)


lines = spark.read.text(str(root / "logs"), recursiveFileLookup=True, pathGlobFilter="access.log*")
print("unparsed:", lines.where(~F.col("value").rlike(LINE)).count(), "files:", len(lines.inputFiles()))
hits = lines.where(F.col("value").rlike(LINE)).select(
    F.element_at(F.split("_metadata.file_path", "/"), -2).alias("host"),
    F.substring(F.md5(part(1)), 1, 8).alias("visitor"),
    F.to_timestamp(part(2), "dd/MMM/yyyy:HH:mm:ss Z").alias("at"),
    F.regexp_replace(F.parse_url(F.concat(F.lit("http://shop"), part(4)), F.lit("PATH")), r"\d+", ":id").alias("route"),
    F.url_decode(F.str_to_map(F.substring_index(part(4), "?", -1), F.lit("&"), F.lit("="))["utm_source"]).alias(
        "campaign"
    ),
    part(5).cast("short").alias("status"),
    part(6).try_cast("long").alias("bytes"),
    F.lower(part(7)).contains("bot").alias("is_bot"),
    (part(8).cast("decimal(6,3)") * 1000).cast("int").alias("ms"),
)
lake = str(root / "hits")
stamped = hits.withColumn("day", F.to_date("at")).withColumn("hour", F.date_format("at", "HH"))
stamped.write.partitionBy("day", "hour").option("maxRecordsPerFile", 40).parquet(lake)
stored = spark.read.parquet(lake)
stored.printSchema()

day = stored.where("day = '2024-05-01'").repartition("hour").localCheckpoint()
day.write.mode("overwrite").option("partitionOverwriteMode", "dynamic").partitionBy("day", "hour").parquet(
    lake, compression="gzip"
)
print(
    sorted(
        (str(folder.relative_to(lake)), len(list(folder.glob("*.gz.parquet"))))
        for folder in Path(lake).glob("day=*/hour=*")
    )
)

stored = spark.read.parquet(lake).where(~F.col("is_bot") & (F.col("route") != "/health"))
stored.rollup("day", "route").agg(
    F.count("*").alias("hits"),
    F.countDistinct("visitor").alias("visitors"),
    F.format_number(F.avg((F.col("status") >= 500).cast("int")) * 100, 1).alias("errors"),
    F.percentile_approx("ms", [0.5, 0.95]).alias("latency"),
    F.sum("bytes").alias("bytes"),
).orderBy(F.col("day").asc_nulls_last(), F.col("route").asc_nulls_last()).show(truncate=False)
stored.fillna({"campaign": "direct"}).groupBy("campaign").pivot("host").count().orderBy("campaign").show()
trailing = Window.orderBy("start").rowsBetween(-2, 0)
load = stored.groupBy(F.window("at", "30 minutes")).count().select("window.start", "count")
load.withColumn("smooth", F.round(F.avg("count").over(trailing), 2)).orderBy("start").show()
spark.sql(
    f"SELECT hour, max_by(route, struct(ms, route)) slowest, max(ms) ms "
    f"FROM parquet.`{lake}` GROUP BY hour ORDER BY hour"
).show()
