"""A virtual environment for each supported PySpark release, made once and kept in FERRO_CACHE."""

import subprocess
import sys
from pathlib import Path

from installing import CACHE

RELEASES = ["4.0.5", "4.1.4", "4.2.1", "4.3.0"]


def python_with(release: str) -> Path:
    folder = CACHE / f"pyspark-{release}"
    python, finished = folder / "bin/python", folder / "finished"
    if not finished.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        packages = [f"pyspark[connect]=={release}", "pandas<3"]
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-cache-dir", *packages], check=True)
        for jar in folder.rglob("*.jar"):
            jar.unlink()
        finished.touch()
    return python
