"""Table functions."""

from collections.abc import Iterator
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.udtf import SkipRestOfInputTableException

from conformance.report import people, report, report_error, report_outcome


def direct_and_lateral(spark: SparkSession) -> None:
    class Count:
        def eval(self, end: int, step: int = 1) -> Iterator[tuple[int, list[str]]]:
            return ((n, [str(n)]) for n in range(0, end, step))

    people(spark).createOrReplaceTempView("people")
    for arrow in (True, False):
        count: Any = F.udtf(Count, returnType="n int, texts array<string>", useArrow=arrow)
        spark.udtf.register("count_to", count)
        report(count(F.lit(2)))
        report(count(F.lit(5), step=F.lit(2)).where("n > 0").select("n"))
        report(spark.sql("SELECT t.a FROM count_to(step => 2, end => 3) t(a, b)"))
        report(spark.sql("SELECT p.name, c.* FROM people p, LATERAL count_to(p.id - 2) c"))
        report(spark.sql("SELECT id, n FROM people JOIN LATERAL count_to(id) ON n > 1"))
        report(people(spark).lateralJoin(count(F.col("id").outer(), F.lit(3))).drop("texts"))
    report_error(lambda: spark.sql("SELECT * FROM count_to(1) t(a)"))


def closing_rows(spark: SparkSession) -> None:
    class Total:
        total = 0

        def eval(self, n: int) -> None:
            if n > 3:
                raise SkipRestOfInputTableException
            self.total += n

        def terminate(self) -> Iterator[tuple[int]]:
            yield (self.total,)

    total: Any = F.udtf(Total, returnType="total int")
    spark.udtf.register("total", total)
    report(total(F.lit(2)))
    report(spark.sql("SELECT * FROM range(0, 4, 1, 1), LATERAL total(id)"))
    report(spark.sql("SELECT total FROM range(0, 9, 1, 1), LATERAL total(id)"))


def wrong_results(spark: SparkSession) -> None:
    class Gives:
        def eval(self, case: int) -> Any:
            return [[(1, 2)], 1, [None], [("x",)]][case]

    for arrow in (True, False):
        gives: Any = F.udtf(Gives, returnType="n int", useArrow=arrow)
        for case in range(5):
            report_outcome(gives(F.lit(case)), "UDTF_RETURN_SCHEMA_MISMATCH")
