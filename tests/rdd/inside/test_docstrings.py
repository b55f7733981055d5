"""The examples in PySpark's own documentation of RDD."""

import doctest

from pyspark.core import rdd

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.IGNORE_EXCEPTION_DETAIL
KNOWN_FAILURES = {
    # They expect a float, and NumPy 2 prints np.float64(...).
    "RDD.sampleStdev",
    "RDD.stdev",
    # It expects the error to be Py4J's.
    "RDD.persist",
    # These need a JVM.
    "RDD.saveAsHadoopDataset",
    "RDD.saveAsHadoopFile",
    "RDD.saveAsNewAPIHadoopDataset",
    "RDD.saveAsNewAPIHadoopFile",
    "RDD.saveAsSequenceFile",
}


def test_only_the_known_docstrings_fail(spark, sc, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    sc.setCheckpointDir(str(tmp_path))
    sc._conf.set("spark.default.parallelism", "4")
    tests = [test for test in doctest.DocTestFinder().find(rdd, extraglobs={"spark": spark, "sc": sc}) if test.examples]
    failed = {test.name for test in tests if doctest.DocTestRunner(optionflags=FLAGS).run(test).failed}
    assert len(tests) > 100
    assert {name.removeprefix("pyspark.core.rdd.") for name in failed} == KNOWN_FAILURES
