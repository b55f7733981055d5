"""Makes the folder that check.py reads, and keeps it in the cache.

Run as a module from tests/, it records the committed answers again on real Spark: python -m tpch.dataset
"""

import fcntl
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib.metadata import version
from pathlib import Path

from tpch.queries import write_queries

# At 0.01 the sum in query 17 is over no rows.
SMALL_SCALE = 0.02
CHECK = Path(__file__).with_name("check.py")
SMALL_ANSWERS = Path(__file__).with_name("answers.json")


def prepare(scale: float) -> Path:
    """A folder with data/<table>.parquet, queries/qN.sql and answers.json."""
    cache = Path(os.environ.get("FERRO_CACHE") or Path.home() / ".cache/ferro").resolve() / "tpch"
    cache.mkdir(parents=True, exist_ok=True)
    folder = cache / f"scale-{scale:g}-tpcgen-{version('tpcgen-cli')}-duckdb-{version('duckdb')}"
    answers = folder / "answers.json"
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            unfinished = cache / "unfinished"
            shutil.rmtree(unfinished, ignore_errors=True)
            write_queries(unfinished / "queries")
            write_tables(unfinished / "data", scale)
            unfinished.rename(folder)
        if scale == SMALL_SCALE:
            # Replaced whole, since another test run may be reading it.
            Path(shutil.copyfile(SMALL_ANSWERS, cache / "answers.new")).replace(answers)
        elif not answers.exists():
            record_on_spark(folder)
    return folder


def write_tables(folder: Path, scale: float) -> None:
    generator = Path(sysconfig.get_path("scripts"), "tpcgen-cli")
    # Small tables need small row groups, or no scan would be split between tasks.
    row_group = "1MB" if scale < 1 else "7MiB"
    options = ["--quiet", f"--scale-factor={scale:g}", f"--row-group-bytes={row_group}", f"--output-dir={folder}"]
    subprocess.run([generator, "tpch", "parquet", *options], check=True)


def record_on_spark(folder: Path) -> None:
    """Writes the folder's answers.json with the Spark that is inside the pyspark package."""
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise RuntimeError("Recording TPC-H answers runs real Spark, which needs Java 17 or later.")
    env = {name: value for name, value in os.environ.items() if not name.startswith("SPARK_")}
    options = "--master local[2] --driver-memory 4g --conf spark.sql.shuffle.partitions=8 --conf spark.ui.enabled=false"
    env |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_SUBMIT_ARGS": f"{options} pyspark-shell"}
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([sys.executable, CHECK, "--record", folder], env=env, cwd=scratch, check=True)


if __name__ == "__main__":
    small = prepare(SMALL_SCALE)
    record_on_spark(small)
    shutil.copyfile(small / "answers.json", SMALL_ANSWERS)
