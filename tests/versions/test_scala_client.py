"""Spark's Scala client works against `ferro serve`."""

import os
import subprocess
from pathlib import Path

from installing import java_tool, maven_jars
from serving import serve

SCALA = Path(__file__).with_name("scala")
EXPECTED = """\
struct<odd:bigint,total:bigint> [[0,20], [1,25]]
+----+
|word|
+----+
|   A|
|   É|
+----+
3
300000
AnalysisException
true
0
"""


def test_queries_local_data_settings_and_errors(ferro):
    java = Path(java_tool("javac")).with_name("java")
    jars = maven_jars("scala-client", SCALA / "pom.xml")
    command = [java, "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", f"{jars}/*", SCALA / "Smoke.java"]
    with serve(ferro, "local[2]") as server:
        variables = os.environ | {"SPARK_REMOTE": server.url, "LC_ALL": "C.UTF-8"}
        done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=300, check=False)
    assert (done.returncode, done.stdout) == (0, EXPECTED), done.stderr
