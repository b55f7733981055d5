"""Python functions of one row: where they may be called, what they are given, and what may come back."""

import datetime
import decimal
import random
from typing import Any

from pyspark.sql import Row, SparkSession
from pyspark.sql import functions as F

from conformance.answers import configured
from conformance.report import people, report, report_error, report_outcome, teams


def in_every_clause(spark: SparkSession) -> None:
    df = people(spark).repartition(3)
    for arrow in (True, False):
        odd = F.udf(lambda n: n % 2, "int", useArrow=arrow)
        shout = F.udf(lambda text: text and text.upper(), useArrow=arrow)
        report(df.select("id", odd("id"), shout("name"), odd(odd("id") + 1) + 1, shout(F.lit("a"))))
        report(df.where(F.col("age").isNotNull()).where(F.udf(lambda n: n > 20, "boolean", useArrow=arrow)("age")))
        report(df.groupBy(odd("id")).agg(F.sum(odd("id")), odd(F.count("*"))))
        report(df.orderBy(odd("id"), F.desc("id")).select("id").limit(3), ordered=True)
        report(df.repartition(2, odd("id")).select(F.when(odd("id") == 1, shout("name")).alias("x")))
        report(df.where("id > 9").select(odd("id")))


def in_joins(spark: SparkSession) -> None:
    df, colours = people(spark), teams(spark)
    tenfold = F.udf(lambda n: n * 10, "int")
    same = F.udf(lambda a, b: a == b, "boolean")
    for how in ("inner", "left", "full", "anti"):
        report(df.join(colours, tenfold(df.id) == colours.team, how))
    report(df.join(colours, same(df.team, colours.team) & (df.id > 1)))
    report_error(lambda: df.join(colours, same(df.team, colours.team), "left"))


def arguments(spark: SparkSession) -> None:
    df = people(spark)
    for arrow in (True, False):
        spell: Any = F.udf(lambda a, b=0, c=0: f"{a}/{b}/{c}", useArrow=arrow)
        report(df.select(spell("id", c="age"), spell(b="id", a="name"), spell("id", "id")))
        report(df.select(F.udf(lambda: 7, "int", useArrow=arrow)()))


def what_a_function_is_given(spark: SparkSession) -> None:
    values = [
        *["1Y", "1.5F", "2.50", "true", "'é'", "X'01'", "DATE '2024-02-29'", "NULL", "CAST(NULL AS INT)"],
        *["TIMESTAMP '2024-02-29 01:02:03.000004'", "TIMESTAMP_NTZ '2024-02-29 01:02:03'", "INTERVAL 1 DAY"],
        *["array(1, NULL)", "map('a', array(1.5D))", "named_struct('a', 1, 'b', array(named_struct('c', X'02')))"],
    ]
    with configured(spark, {"spark.sql.session.timeZone": "Asia/Tokyo"}):
        for arrow in (True, False):
            spell = F.udf(lambda value: repr(value), useArrow=arrow)
            print(*spark.range(1).select([spell(F.expr(value)) for value in values]).collect()[0], sep="\n")


def what_a_function_returns(spark: SparkSession) -> None:
    results: list[tuple[str, Any]] = [
        *[("int", value) for value in (None, "12", "x", 1.0, 1.5, True, 2**31)],
        *[("double", value) for value in (1, "1.5", float("nan"), decimal.Decimal("1.5"))],
        *[("string", value) for value in (1, 1.5, 1e10, True, decimal.Decimal("1.50"))],
        *[("decimal(4,2)", decimal.Decimal(value)) for value in ("1.005", "1.015", "123.4")],
        ("decimal(4,2)", 1),
        ("boolean", 1),
        ("binary", bytearray(b"a")),
        ("binary", "a"),
        ("date", datetime.date(2024, 2, 29)),
        ("date", datetime.datetime(2024, 2, 29, 3)),
        ("timestamp", datetime.datetime(2024, 2, 29, 3, tzinfo=datetime.timezone(datetime.timedelta(hours=2)))),
        ("timestamp_ntz", datetime.datetime(2024, 2, 29, 3)),
        ("interval day to second", datetime.timedelta(1, 2)),
        *[("array<int>", value) for value in ([1, None], (1, 2), ["1"], 1)],
        ("map<string,array<double>>", {"a": [1.5], "b": None}),
        *[("a int, b string", value) for value in ((1, "x"), [1, "x"], {"b": 2}, Row(a=1, b=None), (1,), None)],
    ]
    for data_type, value in results:
        for arrow in (True, False):
            print(data_type, repr(value), "arrow" if arrow else "pickled", end=": ")
            report_outcome(spark.range(1).select(F.udf(lambda v=value: v, data_type, useArrow=arrow)()))


def nondeterministic(spark: SparkSession) -> None:
    draw = F.udf(lambda: random.random(), "double").asNondeterministic()
    df = spark.range(200).select(draw().alias("a"), draw().alias("b"))
    print(df.where("a = b").count(), df.selectExpr("a", "a AS c").where("a = c").count())
    print(df.where("a < 0.5").agg(F.max("a") < 0.5).collect()[0][0], df.distinct().count())
    print(spark.range(200).groupBy(draw()).count().count())
    repeated = spark.range(1).mapInArrow(lambda batches: (b for b in batches for _ in range(200)), "id long")
    print(0 < repeated.where(draw() < 0.5).count() < 200)


def registered(spark: SparkSession) -> None:
    people(spark).createOrReplaceTempView("people")
    spark.udf.register("Plus", lambda a, b=1: a + b, "int")
    report(spark.sql("SELECT plus(id), PLUS(id, b => 5), plus(plus(1)) FROM people"))
    report(spark.sql("SELECT plus(id % 2) k, count(*) FROM people GROUP BY plus(id % 2) HAVING plus(count(*)) > 1"))
    report(spark.sql("SELECT id FROM people WHERE plus(id) IN (SELECT plus(id, 2) FROM people)"))
    report(spark.sql("SELECT id, (SELECT max(plus(id)) FROM people) m FROM people WHERE id < plus(1)"))
    report(spark.sql("SELECT a.id, b.id FROM people a, people b WHERE plus(a.id) = b.id"))
    report(people(spark).select(F.call_udf("plus", "id"), F.expr("plus(id, 2)")))
    report_error(lambda: spark.sql("SELECT plus(a => 1, 2)"))
    report_error(lambda: spark.sql("SELECT plus(a => 1, a => 2)"))
    spark.sql("SELECT plus(1) AS n").createOrReplaceTempView("before")
    spark.udf.register("plus", lambda a: -a, "int")
    report(spark.sql("SELECT n, plus(1) FROM before"))


def named_like_a_built_in(spark: SparkSession) -> None:
    spark.udf.register("upper", lambda text: "mine")
    report(spark.sql("SELECT upper('a')"))


def errors(spark: SparkSession) -> None:
    def divide(n: int) -> float:
        return 1 / n

    for arrow in (True, False):
        failing = spark.range(3).select(F.udf(divide, "double", useArrow=arrow)("id"))
        report_outcome(failing, "PythonException", "Traceback", "in divide", "ZeroDivisionError: division by zero")
        report_outcome(spark.range(3).select(F.udf(lambda _: next(iter([])), useArrow=arrow)("id")), "StopIteration")
    report(spark.range(1, 2).select(F.udf(divide, "double")("id")))
