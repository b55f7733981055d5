"""Compare random expressions and queries with Apache Spark. Run it from tests/, with FERRO set to the binary.

Spark is the server at SPARK_REMOTE; without one it is started here, which needs Java and the full `pyspark` package.
"""

import argparse
import itertools
import json
import logging
import os
import sys
from pathlib import Path

from conformance.answers import answer, configured, use_utc
from conformance.fuzz.compare import SETTINGS, Comparison, batches, statement
from conformance.fuzz.grammar import Case, Grammar
from conformance.record import apache_spark
from serving import serve

#: How many cases share a table and settings.
ROUND = 250


def sample(comparison: Comparison, cases: list[Case]) -> list[str]:
    """Lines for a file in cases/, from the cases that give rows."""
    grammar, conf, lines = comparison.grammar, comparison.conf, []
    with configured(comparison.ferro, conf), configured(comparison.spark, conf):
        sound = [case for case in cases if "rows" in answer(comparison.ferro, statement(grammar, [case]))[0]]
        # A recorded answer is compared exactly, so those whose last digit may differ stay out.
        for batch in batches([case for case in sound if case.kind not in ("value", "aggregate", "window")]):
            sql = statement(grammar, batch)
            lines.append(json.dumps({"sql": sql, "conf": conf} | answer(comparison.spark, sql)[0]) + "\n")
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m conformance.fuzz", description=__doc__)
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--skip", type=int, default=0, metavar="N", help="pass over the first cases, to resume a run")
    parser.add_argument("--only", default="", metavar="REGEX", help="draw from the forms that match")
    parser.add_argument("--record", type=Path, metavar="FILE", help="write Spark's answers to the cases that agree")
    options = parser.parse_args()
    spark, misses, recorded = apache_spark(), 0, []
    # One partition, as in Ferro, makes `first`, histograms and the bytes of sketches the same on every run.
    spark.conf.set("spark.sql.leafNodeDefaultParallelism", "1")
    # The client logs each of Spark's errors in full.
    logging.disable(logging.ERROR)
    draw = Grammar(options.seed).cases(options.only)
    with serve(Path(os.environ["FERRO"]), "local[2]") as server:
        use_utc(server.spark)
        for number, start in enumerate(range(0, options.cases, ROUND), options.seed):
            cases = list(itertools.islice(draw, min(ROUND, options.cases - start)))
            if start + len(cases) <= options.skip:
                continue
            comparison = Comparison(spark, server.spark, Grammar(number), SETTINGS[number % len(SETTINGS)])
            found = comparison.differences(cases)
            misses += len(found)
            print(
                *dict.fromkeys(map(str, found.values())),
                *comparison.excused,
                f"{misses} of {start + len(cases)} differ",
                sep="\n",
                flush=True,
            )
            if options.record:
                recorded += sample(comparison, [case for case in cases if case not in found])
        # Ending Ferro's session also stops the local Spark, whose open client would then retry for ten minutes.
        spark.stop()
    if options.record:
        options.record.write_text("".join(recorded), "utf-8")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
