"""Loads a star schema day by day from the shops' CSV drops, reruns a day, and builds the marts in SQL."""

import csv
import gzip
import random
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("warehouse_daily_load").getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "UTC")
spark.conf.set("spark.sql.shuffle.partitions", "4")
spark.conf.set("spark.sql.sources.partitionOverwriteMode", "dynamic")
tmp = tempfile.TemporaryDirectory()
root, rng = Path(tmp.name), random.Random(11)


def drop_file(day, rows):
    folder = root / "landing" / f"dt={day}"
    folder.mkdir(parents=True, exist_ok=True)
    with gzip.open(folder / "sales.csv.gz", "wt", newline="") as file:
        writer = csv.writer(file, delimiter="|")
        writer.writerow(["receipt", "store", "sku", "qty", "price", "sold_at"])
        for n in range(rows):
            price = rng.choice(["1.99", "12.50", "7", "N/A", "103.05"])
            sold = f"{day[8:]}/{day[5:7]}/{day[:4]} {rng.randrange(7, 22):02}:{rng.randrange(60):02}"
            writer.writerow(
                [f"{day}-{n // 3}", rng.choice(["ams", "BER ", "par"]), rng.randrange(1, 7), n % 4, price, sold]
            )


for day in ["2024-03-30", "2024-03-31", "2024-04-01"]:
    drop_file(day, 90)

DDL = f"""
CREATE SCHEMA IF NOT EXISTS retail_dw COMMENT 'Retail warehouse' LOCATION '{root}/dw';
USE retail_dw;
CREATE EXTERNAL TABLE IF NOT EXISTS stg_sales (
    receipt STRING, store STRING, sku INT, qty INT, price DECIMAL(9, 2), sold_at TIMESTAMP
) USING CSV PARTITIONED BY (dt DATE)
OPTIONS (header = true, sep = '|', nullValue = 'N/A', timestampFormat = 'dd/MM/yyyy HH:mm')
LOCATION '{root}/landing';
CREATE TABLE dim_product (
    sku INT NOT NULL COMMENT 'Stock keeping unit',
    name VARCHAR(20),
    category CHAR(5) DEFAULT 'MISC',
    list_price DECIMAL(9, 2) DEFAULT 0
) USING PARQUET TBLPROPERTIES ('layer' = 'gold');
INSERT INTO dim_product VALUES (1, 'Tea', 'FOOD', 2.5), (2, 'Mug', 'HOME', 12), (3, 'Kettle', 'HOME', DEFAULT);
INSERT INTO dim_product (sku, name) VALUES (4, 'Gift card'), (5, 'Bag');
CREATE TABLE fact_sales (
    receipt STRING, store CHAR(3), sku INT, qty SMALLINT, amount DECIMAL(12, 2), hour TINYINT, dt DATE
) USING PARQUET PARTITIONED BY (dt) OPTIONS (compression 'zstd');
MSCK REPAIR TABLE stg_sales
"""
for statement in DDL.split(";"):
    spark.sql(statement)

LOAD = """
WITH priced AS (
    SELECT /*+ BROADCAST(p) */ s.*, coalesce(s.price, p.list_price, 0) AS unit_price
    FROM stg_sales s LEFT JOIN dim_product p ON s.sku = p.sku
    WHERE s.dt BETWEEN :first AND :last AND s.qty > 0
)
INSERT OVERWRITE TABLE fact_sales PARTITION (dt)
SELECT receipt, upper(trim(store)), sku, qty, qty * unit_price, hour(sold_at), dt FROM priced DISTRIBUTE BY dt
"""
spark.sql(LOAD, {"first": "2024-03-30", "last": "2024-04-01"})
DAILY = """
SELECT dt, count(*) lines, count(DISTINCT receipt) receipts, sum(amount) total
FROM fact_sales GROUP BY dt ORDER BY dt
"""
spark.sql(DAILY).show()

# The shops send one day again, and a new one.
drop_file("2024-04-01", 30)
drop_file("2024-04-02", 45)
spark.sql("ALTER TABLE stg_sales ADD IF NOT EXISTS PARTITION (dt = DATE '2024-04-02')")
spark.catalog.refreshTable("stg_sales")
spark.sql(LOAD, {"first": "2024-04-01", "last": "2024-04-02"})
spark.sql("ALTER TABLE fact_sales DROP IF EXISTS PARTITION (dt = '2024-03-30') PURGE")
spark.sql("ALTER TABLE fact_sales ADD COLUMNS (channel STRING DEFAULT 'store' COMMENT 'Where it was sold')")
spark.sql("INSERT INTO fact_sales PARTITION (dt = '2024-04-02') VALUES ('web-1', 'WEB', 2, 1, 12, 23, 'web')")
spark.sql("ANALYZE TABLE fact_sales COMPUTE STATISTICS FOR COLUMNS sku, amount")
spark.sql(DAILY).show()
spark.sql("SHOW PARTITIONS fact_sales").show()
spark.sql("DESCRIBE fact_sales").show(truncate=False)

spark.sql("""
CREATE OR REPLACE VIEW v_category_sales AS
SELECT nvl(p.category, '?') AS category, f.channel, date_trunc('MONTH', f.dt)::date AS month, sum(f.amount) AS revenue
FROM retail_dw.fact_sales f LEFT JOIN retail_dw.dim_product p USING (sku)
GROUP BY ALL
""")
spark.sql("""
CREATE TABLE mart_share USING parquet AS
SELECT *, round(100 * revenue / sum(revenue) OVER (PARTITION BY month), 1) AS pct,
       revenue - lag(revenue) OVER (PARTITION BY category, channel ORDER BY month) AS change
FROM v_category_sales
""")
spark.table("mart_share").orderBy("month", "category", "channel").show()
spark.table("mart_share").printSchema()
print(spark.sql("SELECT count(*) FROM dim_product WHERE category IN ('HOME', 'FOOD')").first()[0])
spark.sql("SHOW TABLES").where("NOT isTemporary").show()
spark.sql("USE default")
spark.sql("DROP SCHEMA retail_dw CASCADE")
print("landing kept:", sorted(path.parent.name for path in (root / "landing").rglob("*.gz")))
