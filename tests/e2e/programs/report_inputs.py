"""Prints, as JSON, what the manifest gave it."""

import json
import os
import shutil
import sys
from pathlib import Path

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
inputs = {
    "arguments": sys.argv[1:],
    "env": {name: value for name, value in os.environ.items() if name.startswith("MY_")},
    "setting": spark.conf.get("my.setting"),
    "file": Path("/mounted/greeting").read_text(),
    "rows": spark.range(100).count(),
    "api_token": Path("/var/run/secrets/kubernetes.io").exists(),
    "java": shutil.which("java") or [str(jar) for jar in Path("/opt").rglob("*.jar")],
}
print("inputs", json.dumps(inputs))
