"""Starts `ferro serve` for a test, and connects the stock client to it."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from pyspark.sql import SparkSession


@dataclass
class Server:
    pid: int
    url: str
    spark: SparkSession


@contextmanager
def closing_session(url: str) -> Iterator[SparkSession]:
    spark = SparkSession.builder.remote(url).create()
    try:
        yield spark
    finally:
        spark.stop()


@contextmanager
def serve(ferro: Path, master: str, settings: dict[str, str] | None = None) -> Iterator[Server]:
    flags = [f"--conf={key}={value}" for key, value in (settings or {}).items()]
    command = [str(ferro), "serve", "--master", master, "--port", "0", *flags]
    # The client notes its mode in the environment, which the processes of other tests must not inherit.
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process, mock.patch.dict(os.environ):
        try:
            url = process.stdout.readline().strip() if process.stdout else ""
            assert url.startswith("sc://"), "ferro serve printed no URL"
            with closing_session(url) as spark:
                yield Server(process.pid, url, spark)
        finally:
            process.terminate()
