"""Results and partitions, beyond what the docstrings show."""

import itertools
from operator import add

import pytest
from pyspark.core.rdd import portable_hash
from pyspark.errors import PySparkNotImplementedError, PythonException


def test_keys_go_where_pysparks_hash_sends_them(sc):
    keys = [None, -1, 2**70, 1.5, "é", b"b", (1, None), ("a", (None, 2)), frozenset({1})]
    spread = sc.parallelize(keys, 2).map(lambda key: (key, 1)).partitionBy(7)
    assert spread.keys().glom().collect() == [[key for key in keys if portable_hash(key) % 7 == p] for p in range(7)]
    assert spread.lookup("é") == [1]


def test_a_join_of_rdds_with_one_partitioner_adds_no_shuffle(sc, stages_of):
    left = sc.range(100, numSlices=3).map(lambda n: (n % 10, n)).reduceByKey(add, 4)
    right = sc.range(5, numSlices=2).map(lambda n: (n, -n)).partitionBy(4)
    assert sorted(left.join(right).collect()) == [(n, (450 + 10 * n, -n)) for n in range(5)]
    assert [stage.numTasks for stage in stages_of(left.join(right).count)] == [3, 2, 4]
    assert len(stages_of(left.join(right, 5).count)) == 4


def test_pairs_of_pairs_stay_whole(sc):
    a, b, c = sc.parallelize("ab", 2), sc.range(3, numSlices=1), sc.parallelize([None, 0.5], 2)
    expected = set(itertools.product(itertools.product("ab", range(3)), [None, 0.5]))
    assert set(a.cartesian(b).cartesian(c).collect()) == expected
    long = sc.range(1000, numSlices=3)
    assert long.zip(long.map(str)).zip(long).collect() == [((n, str(n)), n) for n in range(1000)]
    assert set(a.zip(c).union(a.zip(c)).cartesian(b).collect()) == set(itertools.product(a.zip(c).collect(), range(3)))


@pytest.mark.parametrize(("left", "right"), [(3, 4), (100, 200), (0, 1)])
def test_a_zip_of_unequal_partitions_fails(sc, left, right):
    with pytest.raises(Exception, match=r"number of (items|elements)"):
        sc.range(left, numSlices=1).zip(sc.range(right, numSlices=1)).collect()


def test_repartition_spreads_rows_evenly_and_coalesce_keeps_their_order(sc):
    rows = sc.range(3000, numSlices=5)
    assert rows.repartition(3).glom().map(len).collect() == [1000] * 3
    assert sorted(rows.repartition(3).collect()) == rows.coalesce(2).collect() == list(range(3000))


def test_an_rdd_without_partitions_goes_through_everything(sc):
    empty = sc.emptyRDD()
    assert empty.reduceByKey(add).collect() == empty.coalesce(2).collect() == empty.repartition(2).collect() == []
    assert empty.union(sc.range(2)).collect() == [0, 1]
    assert empty.cartesian(sc.range(2)).count() == empty.sortBy(str).count() == 0


@pytest.mark.parametrize("method", ["map", "flatMap", "filter", "keyBy", "mapValues", "flatMapValues", "reduceByKey"])
def test_a_stray_stop_iteration_fails_the_job(sc, method):
    with pytest.raises(PythonException, match="StopIteration"):
        getattr(sc.parallelize([(1, 1)] * 4, 2), method)(lambda *_: next(iter([]))).collect()


def test_a_pipe_may_end_early_and_reports_errors_on_either_side(sc):
    rows = sc.range(300_000, numSlices=2).repartition(2)
    assert rows.pipe("head -n 2").count() == 4
    assert rows.pipe("cat").take(1) == ["0"]
    assert rows.pipe("cat").count() == 300_000
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        sc.range(3).map(lambda n: 1 // n).pipe("cat").collect()
    with pytest.raises(PythonException, match="PIPE_FUNCTION_EXITED"):
        sc.range(3).pipe("false", checkCode=True).collect()


def test_tasks_do_not_share_a_mutable_zero(sc):
    assert sc.range(20, numSlices=10).map(lambda n: [n]).fold([], list.__iadd__) == list(range(20))


def test_a_union_with_itself_stops_doubling_partitions(sc):
    rows = sc.range(10, numSlices=40)
    counts = [(rows := rows.union(rows).distinct()).getNumPartitions() for _ in range(4)]
    assert counts == [80, 160, 200, 200]
    assert sc.range(1, numSlices=300).union(sc.range(1, numSlices=300)).distinct().getNumPartitions() == 600


def test_a_lineage_may_be_deeper_than_the_stack(sc):
    rows = sc.parallelize([(0, 0)], 1)
    for _ in range(260):
        rows = rows.map(lambda pair: (0, pair[1] + 1)).partitionBy(1)
    assert rows.collect() == [(0, 260)]


def test_data_and_functions_may_be_larger_than_a_request(sc):
    assert sc.parallelize([bytes(70 << 20), b"x"], 2).map(len).collect() == [70 << 20, 1]
    assert sc.parallelize([bytes([n]) * (9 << 20) for n in range(5)], 3).map(lambda b: b[0]).collect() == [*range(5)]
    table = bytes(3 << 20)
    assert sc.range(2).map(lambda n: len(table) + n).collect() == [3 << 20, (3 << 20) + 1]


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda sc: sc.sequenceFile("x"), "Hadoop formats"),
        (lambda sc: sc.range(1).saveAsNewAPIHadoopFile("x", "Format"), "Hadoop formats"),
        (lambda sc: sc.textFile("hdfs://bucket/x"), "hdfs://"),
        (lambda sc: sc._jvm.org.apache.log4j, "JVM"),
        (lambda sc: sc._jsc.getPersistentRDDs(), "JVM"),
    ],
)
def test_what_needs_more_says_so(sc, use, message):
    with pytest.raises(PySparkNotImplementedError, match=message):
        use(sc)
