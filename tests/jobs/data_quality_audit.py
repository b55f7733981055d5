"""Profiles a supplier's spreadsheet export, checks it against rules kept as configuration, and logs the results."""

import functools
import re
import tempfile
from datetime import date, datetime
from pathlib import Path

from pyspark.sql import DataFrame, Observation, Row, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import NumericType, StringType

spark = SparkSession.builder.appName("data_quality_audit").getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "UTC")
spark.conf.set("spark.sql.shuffle.partitions", "2")
tmp = tempfile.TemporaryDirectory()
root = Path(tmp.name)

lines = ["Supplier ID;Company Name;E-Mail;Net Amount (EUR);Invoice Date;Paid?;Notes"]
for n in range(1, 121):
    mail = [f"ap@firm{n}.example", "", "no mail", " AP@Firm.Example "][n % 7 % 4]
    amount = f"{n * 137 % 4000 - 200:,}".replace(",", ".") + f",{n % 100:02}" if n % 17 else "tbd"
    day = f"{n % 28 + 1:02}.{n % 12 + 1:02}.2023" if n % 13 else "31.02.2023"
    notes = '"call first;\r\nask for ""Jörg"""' if n % 40 == 0 else ""
    lines.append(f"{n % 110};Müller & Söhne {n % 9};{mail};{amount};{day};{str(n % 3 == 0).upper()};{notes}")
(root / "export 2023.csv").write_bytes("\r\n".join(lines).encode("iso-8859-1"))

raw = spark.read.csv(
    str(root / "*.csv"), sep=";", header=True, inferSchema=True, multiLine=True, escape='"', encoding="ISO-8859-1"
)
raw = raw.toDF(*[re.sub(r"\W+", "_", name).strip("_").lower() for name in raw.columns])
print(raw.dtypes)
texts = [field.name for field in raw.schema if isinstance(field.dataType, StringType)]
invoices = (
    raw.withColumns({name: F.nullif(F.trim(name), F.lit("")) for name in texts})
    .withColumn("net_amount_eur", F.translate("net_amount_eur", ",.", ".").try_cast("decimal(10,2)"))
    .withColumn("invoice_date", F.try_to_timestamp("invoice_date", F.lit("dd.MM.yyyy")).cast("date"))
    .withColumn("source", F.regexp_extract(F.input_file_name(), r"([^/]+)$", 1))
    .persist()
)
invoices.select([F.count(F.when(F.col(name).isNull(), 1)).alias(name) for name in invoices.columns]).show(vertical=True)
numbers = [field.name for field in invoices.schema if isinstance(field.dataType, NumericType)]
invoices.select(numbers).summary("count", "min", "25%", "50%", "max").show()

RULES = {
    "has_amount": "net_amount_eur IS NOT NULL",
    "not_negative": "net_amount_eur >= 0",
    "valid_date": "invoice_date BETWEEN '2023-01-01' AND '2023-12-31'",
    "valid_mail": r"lower(e_mail) RLIKE '^[\\w.+-]+@[\\w-]+\\.[a-z]{2,}$'",
    "unique_id": "count(*) OVER (PARTITION BY supplier_id) = 1",
}
failed = F.array_compact(
    F.array(*[F.when(~F.coalesce(F.expr(sql), F.lit(False)), name) for name, sql in RULES.items()])
)
checked = invoices.withColumn("failed", failed)

spark.sql(f"CREATE DATABASE dq_audit LOCATION '{root}/dq'")
spark.sql("""CREATE TABLE IF NOT EXISTS dq_audit.results (
    rule STRING, failures BIGINT, examples ARRAY<INT>, context MAP<STRING, STRING>, run_at TIMESTAMP, run_date DATE
) PARTITIONED BY (run_date)""")
for run_date in [date(2024, 1, 2), date(2024, 1, 3), date(2024, 1, 3)]:
    results = (
        checked.select("supplier_id", "source", F.explode("failed").alias("rule"))
        .groupBy("rule")
        .agg(
            F.count("*").alias("failures"),
            F.slice(F.sort_array(F.collect_set("supplier_id")), 1, 3).alias("examples"),
            F.create_map(F.lit("file"), F.first("source")).alias("context"),
        )
        .withColumn("run_at", F.lit(datetime.combine(run_date, datetime.min.time()).isoformat()).cast("timestamp"))
    )
    spark.sql(
        f"INSERT OVERWRITE dq_audit.results PARTITION (run_date = '{run_date}') BY NAME SELECT * FROM {{results}}",
        results=results,
    )
spark.read.table("dq_audit.results").orderBy("run_date", "rule").show(truncate=False)

seen = Observation("clean")
clean = (
    checked.where(F.size("failed") == 0)
    .drop("failed")
    .observe(seen, F.count("*").alias("rows"), F.sum("net_amount_eur").alias("eur"))
)
clean.write.mode("overwrite").option("path", str(root / "clean")).saveAsTable("dq_audit.clean")
print(seen.get)
rejects = checked.where(F.size("failed") > 1).select("supplier_id", "notes", F.concat_ws(",", "failed").alias("failed"))
rejects.repartition(1).sortWithinPartitions("supplier_id", "failed").write.csv(
    str(root / "rejects"), header=True, quoteAll=True
)
print(next((root / "rejects").glob("*.csv")).read_text("utf-8")[:420])

counts = [
    spark.createDataFrame(
        [Row(table=table.name, kind=table.tableType, rows=spark.table(f"dq_audit.{table.name}").count())]
    )
    for table in spark.catalog.listTables("dq_audit")
    if not table.isTemporary
]
functools.reduce(DataFrame.unionAll, counts).orderBy("table").show()
print("reconciled:", spark.table("dq_audit.clean").exceptAll(invoices).isEmpty())
spark.sql("DROP DATABASE dq_audit CASCADE")
