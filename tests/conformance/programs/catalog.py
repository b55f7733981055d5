"""What a session knows by name."""

from pyspark.sql import functions as F

from conformance.report import people, report, report_error


def global_views(spark):
    people(spark).createOrReplaceGlobalTempView("everyone")
    report(spark.sql("SELECT everyone.id FROM global_temp.everyone"))
    report_error(lambda: people(spark).createGlobalTempView("everyone"))
    report_error(lambda: spark.table("everyone"))
    spark.sql("CREATE OR REPLACE GLOBAL TEMP VIEW everyone AS SELECT 1 a")
    report(spark.table("GLOBAL_TEMP.everyone"))
    print(spark.catalog.tableExists("global_temp.everyone"), spark.catalog.listTables("global_temp", "every*"))
    report(spark.sql("SHOW VIEWS IN global_temp LIKE 'every*'"))
    print(spark.catalog.dropGlobalTempView("everyone"), spark.catalog.dropGlobalTempView("everyone"))


def listings(spark):
    people(spark).withMetadata("age", {"comment": "years"}).createOrReplaceTempView("Listed")
    catalog = spark.catalog
    print(catalog.listTables(pattern="list*"), catalog.getTable("listed"), catalog.listColumns("listed"))
    print([c.name for c in catalog.listCatalogs()], [(d.name, d.catalog) for d in catalog.listDatabases()])
    print(catalog.databaseExists("default"), catalog.databaseExists("nope"), catalog.getDatabase("default").name)
    print(catalog.functionExists("abs"), catalog.functionExists("nope"), catalog.getFunction("abs").name)
    print([(f.name, f.isTemporary) for f in catalog.listFunctions(pattern="coalesc*")])
    for sql in ["DESCRIBE listed", "DESC TABLE listed age", "DESCRIBE QUERY SELECT 1, array('a') b"]:
        report(spark.sql(sql), ordered=True)
    for sql in ["TABLES LIKE 'LIST*|x'", "VIEWS 'list*'", "COLUMNS IN listed", "DATABASES", "CATALOGS"]:
        report(spark.sql(f"SHOW {sql}"), ordered=True)
    report(spark.sql("SHOW FUNCTIONS LIKE 'coalesc*'"))
    report(spark.sql("USE default"))
    for sql in ["DESCRIBE nope", "USE nope", "SHOW TABLES IN nope"]:
        report_error(lambda sql=sql: spark.sql(sql))
    report_error(lambda: catalog.getFunction("nope"))
    catalog.dropTempView("listed")


def variables(spark):
    spark.sql("DECLARE VARIABLE low INT DEFAULT 1 + 1")
    spark.sql("DECLARE OR REPLACE col = 'id'")
    spark.sql("DECLARE empty DATE")
    report(spark.sql("SELECT low, session.low + 1, empty, IDENTIFIER(col) FROM range(4) WHERE id > low"))
    spark.sql("SET VAR low = (SELECT max(id) FROM range(6)), col = col || '!'")
    report(spark.range(1).select(F.col("low"), "col"))
    spark.sql("SET VARIABLE (low, col) = (SELECT 7, 'x')")
    report(spark.sql("SELECT low, system.session.col FROM VALUES (0) t(low)"))
    for sql in ["DECLARE low INT", "SET VAR nope = 1", "DROP TEMPORARY VARIABLE nope"]:
        report_error(lambda sql=sql: spark.sql(sql))
    for name in ["low", "col", "empty", "IF EXISTS low"]:
        spark.sql(f"DROP TEMPORARY VARIABLE {name}")
    report(spark.sql("SELECT IDENTIFIER(:column) FROM IDENTIFIER(:table)(2)", {"column": "id", "table": "range"}))
