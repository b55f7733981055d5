"""Runs a stage of a million tasks while its page is watched, and prints the figures of docs/ui.md. Not a test."""

import json
import os
import re
import statistics
import threading
import time
import urllib.request
from pathlib import Path

from pyspark.sql import SparkSession

TASKS = 1_000_000
spark = SparkSession.builder.getOrCreate()
driver, done = Path(f"/proc/{os.getppid()}"), threading.Event()


def get(path: str) -> str:
    with urllib.request.urlopen(f"{spark.sparkContext.uiWebUrl}{path}") as response:
        return str(response.read().decode())


def watch() -> None:
    while not done.wait(1):
        get(f"/ui/data/stages/{json.loads(get('/ui/data/stages'))['stages']['rows'][0]['id']}")


def milliseconds(path: str) -> float:
    started = time.perf_counter()
    get(path)
    return (time.perf_counter() - started) * 1000


threading.Thread(target=watch, daemon=True).start()
started = time.perf_counter()
spark.range(0, TASKS, 1, TASKS).selectExpr("spark_partition_id() AS p").selectExpr("sum(p)").collect()
done.set()
print(f"{TASKS / (time.perf_counter() - started):.0f} tasks a second")
print(*re.findall(r"VmRSS.*", (driver / "status").read_text()))
for stat in driver.glob("task/*/stat"):
    name, _, fields = stat.read_text().partition("(")[2].rpartition(")")
    if name.startswith("ferro"):
        print(name, sum(map(int, fields.split()[11:13])) / os.sysconf("SC_CLK_TCK"), "s of CPU")
print("dropped", re.findall(r'dropped_events_total\{.*queue="(\w+)"\} (\S+)', get("/metrics")))

api = f"/api/v1/applications/{spark.sparkContext.applicationId}"
[job] = (job["jobId"] for job in json.loads(get(f"{api}/jobs")) if job["numCompletedTasks"] == TASKS)
[stage] = (stage["stageId"] for stage in json.loads(get(f"{api}/stages")) if stage["numCompleteTasks"] == TASKS)
pages = [f"/ui/data/{page}" for page in ("jobs", f"jobs/{job}", f"stages/{stage}", "executors")]
for path in [*pages, *(f"{api}/stages/{stage}/0{rest}" for rest in ("/taskSummary", "/taskList?sortBy=-runtime", ""))]:
    print(f"{statistics.median(milliseconds(path) for _ in range(5)):8.1f} ms  {path.removeprefix(api)}")
