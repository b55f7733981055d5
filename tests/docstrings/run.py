"""A PySpark program that runs the examples in PySpark's own docstrings, and prints each docstring's outcome.

run.py SHARE SHARES   runs every SHARES-th docstring, starting with number SHARE
"""

import doctest
import importlib
import sys
from collections.abc import Iterator

from pyspark.sql import SparkSession

MODULES = ["functions.builtin", "dataframe", "column", "group", "window", "readwriter", "catalog"]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.IGNORE_EXCEPTION_DETAIL


def docstrings(spark: SparkSession) -> Iterator[doctest.DocTest]:
    for name in MODULES:
        module = importlib.import_module(f"pyspark.sql.{name}")
        for test in doctest.DocTestFinder().find(module, extraglobs={"spark": spark}):
            if not all(example.options.get(doctest.SKIP) for example in test.examples):
                test.name = name.partition(".")[0] + test.name.removeprefix(module.__name__)
                yield test


def reset(spark: SparkSession) -> None:
    """Undo what an example that failed halfway may have left."""
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    for table in spark.catalog.listTables():
        spark.sql(f"DROP {'VIEW' if table.isTemporary or table.tableType == 'VIEW' else 'TABLE'} `{table.name}`")


def main() -> None:
    share, shares = map(int, sys.argv[1:])
    spark = SparkSession.builder.config("spark.sql.shuffle.partitions", "4").getOrCreate()
    for test in list(docstrings(spark))[share::shares]:
        reset(spark)
        failed = doctest.DocTestRunner(optionflags=FLAGS).run(test, out=sys.stderr.write).failed
        print("docstring", test.name, "fails" if failed else "passes")


if __name__ == "__main__":
    main()
