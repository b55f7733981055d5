"""Record what Apache Spark answers. Run it from tests/, with Java and the full `pyspark` package.

python -m conformance.record conformance/cases/FILE.jsonl   answer each case again; a line of plain SQL is a new one
python -m conformance.record conformance/programs/FILE.py   write what the program prints to FILE.txt

With SPARK_REMOTE set, it asks that Spark Connect server instead, and needs no Java.
"""

import argparse
import json
import os
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from conformance import transcripts
from conformance.answers import answer, configured, create_views, use_utc


def record_cases(path: Path, spark: SparkSession) -> None:
    recorded = []
    create_views(spark, path)
    for line in filter(str.strip, path.read_text("utf-8").splitlines()):
        case: dict[str, Any] = json.loads(line) if line.startswith("{") else {"sql": line}
        question = {key: case[key] for key in ["sql", "conf", "before"] if key in case}
        with configured(spark, case.get("conf", {})):
            recorded.append(json.dumps(question | answer(spark, case["sql"], case.get("before", ()))[0]) + "\n")
    path.write_text("".join(recorded), "utf-8")


def apache_spark() -> SparkSession:
    remote = os.environ.get("SPARK_REMOTE", "local[2]")
    spark = SparkSession.builder.remote(remote).config("spark.sql.shuffle.partitions", "2").getOrCreate()
    use_utc(spark)
    return spark


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    files: list[Path] = parser.parse_args().files
    spark = apache_spark()
    for path in files:
        (record_cases if path.suffix == ".jsonl" else transcripts.record)(path, spark)


if __name__ == "__main__":
    main()
