"""How often, and on which rows, Python functions run. What they answer is in tests/conformance."""

import numpy as np
import pandas as pd
import pytest
from pyspark.errors import PythonException, UnsupportedOperationException
from pyspark.sql import functions as F


class Calls:
    """A function that notes each value that it is called with, in a file that all workers append to."""

    def __init__(self, path):
        self.path = path
        path.touch()

        def note(value):
            with path.open("a") as log:
                log.write(f"{value}\n")
            return value

        self.note, self.udf = note, F.udf(note, "long")

    def take(self):
        values = sorted(map(int, self.path.read_text().split()))
        self.path.write_text("")
        return values


@pytest.fixture
def calls(tmp_path):
    return Calls(tmp_path / "calls")


def test_a_function_under_a_cached_frame_runs_once(spark, calls):
    df = spark.range(8, numPartitions=4).select(calls.udf("id").alias("n")).cache()
    assert calls.take() == []
    assert df.count() == 8
    assert df.join(df.withColumnRenamed("n", "m"), F.col("n") == F.col("m")).agg(F.sum("n")).first()[0] == 28
    assert calls.take() == list(range(8))
    df.unpersist()
    assert df.agg(F.sum("n")).first()[0] == 28
    assert calls.take() == list(range(8))


def test_eager_statements_and_checkpoints_compute_at_once(spark, calls):
    spark.udf.register("noted", calls.udf)
    spark.sql("CACHE TABLE noted_rows AS SELECT noted(id) FROM range(3)")
    assert calls.take() == [0, 1, 2]
    saved = spark.range(2).select(calls.udf("id")).checkpoint()
    assert calls.take() == [0, 1]
    assert len(spark.table("noted_rows").union(saved).collect()) == 5
    assert calls.take() == []


def test_a_result_is_computed_once_however_often_it_is_read(spark, calls):
    df = spark.range(4).select(calls.udf("id").alias("a"), (calls.udf("id") + 1).alias("b"))
    assert len(df.where(F.col("a").between(1, 2)).select(F.coalesce("a", "b"), "a").collect()) == 2
    assert calls.take() == [0, 1, 2, 3]


def test_only_the_rows_that_are_needed_reach_a_function(spark, calls):
    assert spark.range(100).where((calls.udf("id") > 0) & (F.col("id") < 3)).count() == 2
    assert calls.take() == [0, 1, 2]
    assert spark.range(5).select("id", calls.udf("id")).select(F.sum("id")).first()[0] == 10
    assert calls.take() == []
    assert len(spark.range(10**6).select(calls.udf("id")).take(2)) == 2
    assert calls.take() == [0, 1]


def test_a_call_in_a_join_is_a_key(spark, calls):
    left, right = spark.range(20), spark.range(30)
    assert left.join(right, calls.udf(left.id) == right.id).count() == 20
    assert calls.take() == list(range(20))


def test_foreach_and_foreach_partition_see_every_row(spark, calls):
    df, note = spark.range(6, numPartitions=3), calls.note
    df.foreach(lambda row: note(row.id))
    assert calls.take() == list(range(6))
    df.foreachPartition(lambda rows: note(sum(row.id for row in rows)))
    assert calls.take() == [1, 5, 9]


def test_many_batches_stay_in_step_through_several_workers(spark):
    @F.pandas_udf("string")
    def spell(values: pd.Series) -> pd.Series:
        return values.astype(str)

    df = spark.range(100_000, numPartitions=3).withColumn("back", F.udf(lambda text: int(text), "long")(spell("id")))
    assert df.where("id = back").count() == 100_000


def test_a_filter_stays_above_a_function_that_makes_rows_from_none(spark):
    rows = spark.range(4, numPartitions=2)
    made = rows.mapInPandas(lambda _: [pd.DataFrame({"n": [1]})], "n long")
    never = rows.agg(F.max("id")).scalar() > 9
    assert made.count() == 2
    assert made.where(never).count() == 0
    assert made.select((F.col("n") + 1).alias("n")).where("n > 0").where(never).count() == 0


def test_a_pickled_function_may_not_return_numpy_integers(spark):
    with pytest.raises(PythonException, match=r"cannot return a <class 'numpy\.int64'>"):
        spark.range(1).select(F.udf(lambda n: np.int64(n), "long", useArrow=False)("id")).collect()


def test_the_traceback_reaches_the_program(spark):
    def inner(frame):
        return frame["missing"]

    with pytest.raises(PythonException, match=r"(?s)Traceback.*test_evaluation\.py.*in inner.*KeyError: 'missing'"):
        spark.range(3).groupBy("id").applyInPandas(lambda frame: inner(frame), "id long").collect()


def test_a_null_in_a_column_that_allows_none_is_an_error(spark):
    with pytest.raises(PythonException, match="n is declared NOT NULL"):
        spark.range(1).mapInPandas(lambda _: [pd.DataFrame({"n": [None]})], "n int not null").collect()


class Analyzed:
    @staticmethod
    def analyze(): ...

    def eval(self): ...


class Nothing:
    def eval(self, *_): ...


REFUSED = {
    "year-month intervals": lambda df: df.select(F.udf(lambda _: "")(F.expr("INTERVAL 1 YEAR"))),
    "repeated field names": lambda df: df.select(F.udf(lambda _: "")(F.struct("id", "id"))),
    "`analyze`": lambda df: F.udtf(Analyzed)(),
    "several table arguments": lambda df: F.udtf(Nothing, returnType="n int")(df.asTable(), df.asTable()),
    "outer LATERAL": lambda df: df.lateralJoin(F.udtf(Nothing, returnType="n int")(), how="left"),
    "maps as the keys": lambda df: df.groupBy(F.create_map("id", "id")).applyInPandas(lambda f: f, "id long"),
}


@pytest.mark.parametrize("feature", REFUSED)
def test_a_missing_feature_is_refused_by_name(spark, feature):
    with pytest.raises(UnsupportedOperationException, match=feature):
        REFUSED[feature](spark.range(1)).collect()
