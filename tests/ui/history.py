"""Runs Apache Spark's History Server, from the pyspark package."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyspark

from installing import java_tool
from waiting import wait_until


@contextmanager
def history_server(logs: Path, folder: Path) -> Iterator[str]:
    """Its URL."""
    settings = {"fs.logDirectory": logs.as_uri(), "ui.port": 0, "fs.update.interval": "1s"}
    command = [
        java_tool("java"),
        *("-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
        *(f"-Dspark.history.{key}={value}" for key, value in settings.items()),
        *("-cp", f"{Path(pyspark.__file__).parent}/jars/*", "org.apache.spark.deploy.history.HistoryServer"),
    ]
    output, environment = folder / "history.log", {"SPARK_LOCAL_IP": "127.0.0.1"}
    with (
        output.open("w") as file,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=file, stderr=file) as process,
    ):
        try:

            def port() -> list[str]:
                assert process.poll() is None, output.read_text()
                return re.findall(r"started at http://\S+:(\d+)\s", output.read_text())

            wait_until(port, 300)
            yield f"http://127.0.0.1:{port()[0]}"
        finally:
            process.kill()
