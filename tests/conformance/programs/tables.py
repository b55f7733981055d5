"""Tables whose statements involve paths, times or DataFrames."""

import contextlib
import re
import tempfile
from pathlib import Path

from pyspark.errors import PySparkException
from pyspark.sql import Observation
from pyspark.sql import functions as F

from conformance.answers import condition, render
from conformance.report import people, report, report_error


class Shop:
    """A database in a folder of its own, which is current while it lasts."""

    def __init__(self, spark):
        self.spark, self.stack = spark, contextlib.ExitStack()

    def __enter__(self):
        self.root = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.spark.sql(
            f"CREATE DATABASE tables_shop COMMENT 'a shop' LOCATION '{self.root}/db' WITH DBPROPERTIES (a=1)"
        )
        self.stack.callback(self.spark.sql, "DROP DATABASE tables_shop CASCADE")
        self.stack.callback(self.spark.sql, "USE default")
        self.spark.sql("USE tables_shop")
        return self

    def __exit__(self, *_):
        self.stack.close()

    def print(self, *values):
        text = " ".join(map(str, values)).replace(str(self.root), "ROOT")
        text = re.sub(r"\w{3} \w{3} \d\d [\d:]{8} \w+ \d{4}", "TIME", text)
        print(re.sub(r"\d+ bytes|(?<='Owner', )'\w+'", "_", text))

    def run(self, script):
        """Print what each line gives. The rows of a query are sorted."""
        for sql in script.strip().splitlines():
            try:
                rows = [render(row) for row in self.spark.sql(sql.replace("ROOT", str(self.root))).collect()]
            except PySparkException as error:
                rows = [condition(error)]
            self.print(sql.strip(), "=>", *(sorted(rows) if sql.strip().startswith("SELECT") else rows))

    def print_folders(self):
        """Those that hold data."""
        print(sorted({str(file.parent.relative_to(self.root)) for file in self.root.rglob("part-*")}))


def details(spark):
    with Shop(spark) as shop:
        shop.run("""
            DESCRIBE DATABASE EXTENDED tables_shop
            CREATE TABLE t (p int, a int COMMENT 'an a', c char(3) DEFAULT 'x') USING Parquet PARTITIONED BY (p)
            ALTER TABLE t SET TBLPROPERTIES (comment = 'all of it', owned.by = 'us', password = 'hidden')
            ALTER TABLE t SET SERDEPROPERTIES (compression = 'gzip')
            INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 1), (3, 'c', 2)
            ANALYZE TABLE t PARTITION (p) COMPUTE STATISTICS
            DESCRIBE EXTENDED t PARTITION (p = 1)
            SHOW TABLE EXTENDED LIKE 't' PARTITION (p = 2)
            ANALYZE TABLE t COMPUTE STATISTICS
            DESCRIBE FORMATTED t
            SHOW TABLE EXTENDED LIKE 't'
            CREATE TABLE b (i int, j int) USING json CLUSTERED BY (i) SORTED BY (j) INTO 4 BUCKETS LOCATION 'ROOT/b'
            DESCRIBE EXTENDED b
            SHOW CREATE TABLE b
            CREATE VIEW v (x COMMENT 'an x', y) COMMENT 'some' TBLPROPERTIES (a = 'b') AS SELECT a, c FROM t
            DESCRIBE EXTENDED v
        """)


def whose_files(spark):
    with Shop(spark) as shop:
        spark.range(2).write.parquet(f"{shop.root}/db/taken")
        shop.run("""
            CREATE TABLE taken (id long)
            CREATE TABLE taken AS SELECT 1 id
            CREATE TABLE other LOCATION 'ROOT/db/taken' AS SELECT 1 id
            CREATE TABLE outside LOCATION 'taken'
            TRUNCATE TABLE outside
            ALTER TABLE outside RENAME TO beyond
            CREATE TABLE own PARTITIONED BY (p) AS SELECT id, id % 2 p FROM range(4)
            ALTER TABLE own PARTITION (p = 1) RENAME TO PARTITION (p = 5)
            ALTER TABLE own DROP PARTITION (p = 0)
            CREATE TABLE draft AS SELECT * FROM own
            ALTER TABLE draft RENAME TO taken
            ALTER TABLE draft RENAME TO mine
            SELECT * FROM mine JOIN beyond USING (id)
        """)
        shop.print_folders()
        shop.run("DROP TABLE own\nDROP TABLE mine\nDROP TABLE beyond")
        shop.print_folders()


def partitions_made_elsewhere(spark):
    with Shop(spark) as shop:
        rows = spark.range(4).selectExpr("id", "int(id % 2) p")
        rows.write.partitionBy("p").json(f"{shop.root}/events")
        spark.range(7, 8).write.json(f"{shop.root}/late")
        shop.run("""
            CREATE TABLE events (id long, p int) USING json PARTITIONED BY (p) LOCATION 'ROOT/events'
            SELECT * FROM events
            ALTER TABLE events ADD PARTITION (p = 1) PARTITION (p = 9) LOCATION 'ROOT/late'
            SELECT * FROM events
            INSERT INTO events PARTITION (p = 9) VALUES (8)
            MSCK REPAIR TABLE events
            ALTER TABLE events DROP PARTITION (p = 1)
            SELECT * FROM events WHERE p > 0
            CREATE TABLE found (id long) USING json LOCATION 'ROOT/events'
            SELECT * FROM found
            INSERT OVERWRITE DIRECTORY 'ROOT/out' USING csv OPTIONS (header true, sep ';') SELECT 1 a, 'x' b
            SELECT * FROM csv.`ROOT/out`
            SELECT * FROM text.`ROOT/out`
            SELECT * FROM json.`ROOT/events`
            CREATE TEMPORARY VIEW late USING json OPTIONS (path 'ROOT/late')
            INSERT INTO late VALUES (10)
            SELECT * FROM late
            DROP VIEW late
            CREATE VIEW written AS SELECT * FROM csv.`ROOT/out`
            INSERT OVERWRITE DIRECTORY 'ROOT/out' USING csv SELECT 2 a
            SELECT * FROM written
            REFRESH TABLE events
            SELECT * FROM events WHERE p = 9
        """)
        shop.print_folders()


def saving(spark):
    with Shop(spark):
        everyone = people(spark)
        everyone.write.partitionBy("team").saveAsTable("staff")
        everyone.select("team", "age", "name", "id").write.partitionBy("team").mode("append").saveAsTable("staff")
        everyone.limit(1).write.insertInto("staff")
        everyone.write.mode("ignore").saveAsTable("staff")
        report(spark.table("staff").groupBy("team").count())

        def appending(df):
            return df.write.mode("append").partitionBy("team")

        for writer in [
            everyone.write,
            everyone.write.mode("append"),
            appending(everyone).format("json"),
            appending(everyone.drop("age")),
            appending(everyone.withColumnRenamed("age", "years")),
            appending(everyone.withColumn("age", F.lit("old"))),
            spark.table("staff").write.mode("overwrite"),
        ]:
            report_error(lambda writer=writer: writer.saveAsTable("staff"))
        report_error(lambda: everyone.write.partitionBy("team").insertInto("staff"))
        counted = Observation()
        kept = spark.table("staff").where("id = 2").localCheckpoint().observe(counted, F.count("*").alias("n"))
        kept.drop("age").write.format("csv").mode("overwrite").saveAsTable("staff")
        print(counted.get, spark.catalog.listColumns("staff"))
        report(spark.table("tables_shop.staff").select("tables_shop.staff.name", "staff.team"))
        everyone.writeTo("crew").using("json").partitionedBy("team").tableProperty("a", "b").create()
        print(spark.catalog.getTableProperties("crew"), spark.catalog.listPartitions("crew"))
        again = everyone.writeTo("crew")
        for action in [again.create, again.append, again.overwritePartitions, again.replace, again.createOrReplace]:
            report_error(action)
        report_error(everyone.alias("new").mergeInto("crew", F.lit(True)).whenMatched().delete().merge)


def caches_follow_their_tables(spark):
    with Shop(spark) as shop:
        shop.run("CREATE TABLE t AS SELECT 1 a\nCREATE VIEW v AS SELECT a + 1 b FROM t\nCACHE TABLE t\nCACHE TABLE v")
        doubled = spark.table("t").selectExpr("a * 2 a").cache()
        doubled.createOrReplaceTempView("doubled")
        report(doubled)
        shop.run("INSERT INTO t VALUES (5)\nSELECT * FROM t\nSELECT * FROM v\nUSE default\nSELECT * FROM doubled")
        spark.catalog.setCurrentDatabase("tables_shop")
        report(doubled)
        print(spark.catalog.isCached("t"), spark.catalog.isCached("v"), spark.catalog.dropTempView("doubled"))
        shop.run("ALTER TABLE t RENAME TO u\nSELECT * FROM u\nSELECT * FROM v\nTRUNCATE TABLE u\nSELECT * FROM u")
        print(spark.catalog.isCached("u"))
        shop.run("DROP TABLE u\nCREATE TABLE u (a int)")
        print(spark.catalog.isCached("u"))


def catalog_calls(spark):
    with Shop(spark) as shop:
        catalog = spark.catalog
        people(spark).write.parquet(f"{shop.root}/people")
        outside = catalog.createTable("outside", f"{shop.root}/people", description="theirs")
        report(outside)
        report(outside.select("id").where("id = 1"))
        report(catalog.createTable("own", source="csv", schema=outside.schema, header="true"))
        report_error(lambda: catalog.createTable("own", schema=outside.schema))
        spark.sql("CREATE VIEW ones AS SELECT 1 one")
        shop.print(catalog.listTables(pattern="o*"), catalog.listViews(pattern="o*"), catalog.getTable("OWN"))
        shop.print(catalog.getDatabase("tables_shop"), catalog.currentDatabase(), catalog.getCreateTableString("own"))
        catalog.truncateTable("own")
        catalog.analyzeTable("outside")
        catalog.dropTable("outside")
        catalog.dropView("ones")
        print([catalog.tableExists(name) for name in ["own", "outside", "ones", "nope.own", "tables_shop.own"]])
        for call in [catalog.getTable, catalog.isCached, catalog.refreshTable, catalog.listTables, catalog.dropView]:
            report_error(lambda call=call: call("nope"))
