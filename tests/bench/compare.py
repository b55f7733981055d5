#!/usr/bin/env python3
"""Run one PySpark workload on several engines in turn and compare time, memory and answers.

    compare.py spark,sail,ferro workloads/tpc.py tpch-10

A workload prints one `STEP name seconds digest` line per timed step. Answers are compared with the
first engine's; the exit code is 1 if that engine or Ferro fails or differs. The last line is a JSON
summary. For figures to quote, set BENCH_ROUNDS=3: the engines alternate and medians are reported.
"""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

HOME = Path(os.environ.get("BENCH_HOME", Path(tempfile.gettempdir(), "ferro-bench")))
PYTHON = str(HOME / "spark/bin/python")
FERRO = Path(os.environ.get("FERRO") or Path(os.environ.get("CARGO_TARGET_DIR", "target"), "release/ferro")).resolve()
LIMIT_S = int(os.environ.get("BENCH_LIMIT_S", "1500"))
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "1"))
MASTERS = {"": "local[2]", "cluster": "local-cluster[2,1,6144]"}
SAIL_CLUSTER = {
    "SAIL_MODE": "local-cluster",
    "SAIL_CLUSTER__WORKER_INITIAL_COUNT": "2",
}


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def sail_server(env: dict[str, str]) -> Iterator[int]:
    port = free_port()
    command = [str(HOME / "sail/bin/sail"), "spark", "server", "--ip", "127.0.0.1", "--port", str(port)]
    server = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.01)
        yield port
    finally:
        server.kill()
        server.wait()


@contextmanager
def launch(engine: str, program: list[str]) -> Iterator[tuple[list[str], dict[str, str]]]:
    """The command and environment that run `program`. Peers get their best settings, Ferro its defaults."""
    name, _, mode = engine.partition("-")
    env = os.environ | {"BENCH_HOME": str(HOME), "SPARK_LOCAL_IP": "127.0.0.1"}
    if name == "spark":
        env |= {"PYSPARK_PYTHON": PYTHON, "PATH": f"{HOME}/spark/bin:{env['PATH']}"}
        tuning = ["--driver-memory", "8g", "--conf", "spark.sql.shuffle.partitions=8"]
        tuning += ["--conf", "spark.executor.memory=6g", "--conf", "spark.ui.enabled=false"]
        yield ["spark-submit", "--master", MASTERS[mode], *tuning, *program], env
    elif name == "sail":
        env |= {"SAIL_OPTIMIZER__ENABLE_JOIN_REORDER": "true"} | (SAIL_CLUSTER if mode else {})
        with sail_server(env) as port:
            yield [str(HOME / "sail/bin/python"), *program], env | {"SPARK_REMOTE": f"sc://127.0.0.1:{port}"}
    elif name == "ferro":
        yield [str(FERRO), "submit", "--master", MASTERS[mode], *program], env | {"PYSPARK_PYTHON": PYTHON}
    else:
        sys.exit(f"unknown engine {engine}: use spark, sail or ferro, each optionally with -cluster")


def descendants_rss_mb() -> float:
    """Anonymous resident memory of every process below this one."""
    children: dict[int, list[tuple[int, int]]] = {}
    for path in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError, KeyError):
            status = dict(line.split(":", 1) for line in path.read_text().splitlines())
            child = int(status["Pid"]), int(status["RssAnon"].split()[0])
            children.setdefault(int(status["PPid"]), []).append(child)

    def below_kb(parent: int) -> int:
        return sum(kb + below_kb(pid) for pid, kb in children.get(parent, []))

    return below_kb(os.getpid()) / 1024


@dataclass
class Run:
    exit: int
    wall_s: float
    peak_rss_mb: float
    seconds: dict[str, float]
    answers: dict[str, str]


def read_steps(output: str) -> tuple[dict[str, float], dict[str, str]]:
    """The seconds of each step that did not fail, and the answer of every step."""
    lines = [line.split()[1:] for line in output.splitlines() if line.startswith("STEP ")]
    seconds = {name: float(took) for name, took, answer in lines if answer != "FAILED"}
    return seconds, {name: answer for name, _, answer in lines}


def measure(engine: str, program: list[str]) -> Run:
    started, peak = time.monotonic(), 0.0
    with launch(engine, program) as (command, env), tempfile.TemporaryDirectory() as scratch:
        out, err = Path(scratch, "stdout"), Path(scratch, "stderr")
        with out.open("w") as stdout, err.open("w") as stderr:
            process = subprocess.Popen(
                command, env=env, cwd=scratch, stdout=stdout, stderr=stderr, start_new_session=True
            )
        ended = os.pidfd_open(process.pid)
        while not select.select([ended], [], [], 0.25)[0] and time.monotonic() - started < LIMIT_S:
            peak = max(peak, descendants_rss_mb())
        wall = time.monotonic() - started
        os.close(ended)
        os.killpg(process.pid, signal.SIGKILL)
        if process.wait() != 0:
            print(f"{engine} exited with {process.returncode}: {err.read_text()[-600:]}", file=sys.stderr)
        return Run(process.returncode, wall, peak, *read_steps(out.read_text()))


def report(rounds: list[dict[str, Run]]) -> int:
    """Prints the table and the summary, and gives the exit code."""
    engines = list(rounds[0])
    reference = rounds[0][engines[0]].answers
    common = [name for name in reference if all(name in run.seconds for one in rounds for run in one.values())]
    summary: dict[str, dict[str, Any]] = {}
    for engine in engines:
        runs = [one[engine] for one in rounds]
        done = [name for name in reference if all(name in run.seconds for run in runs)]
        steps = {name: median(run.seconds[name] for run in runs) for name in done}
        summary[engine] = {
            "exit": max(abs(run.exit) for run in runs),
            "wall_s": round(median(run.wall_s for run in runs), 2),
            "peak_rss_mb": round(max(run.peak_rss_mb for run in runs)),
            "common_steps_s": round(sum(steps[name] for name in common), 3),
            "failed": [name for name in reference if name not in done],
            "differ": [name for name in done if any(run.answers[name] != reference[name] for run in runs)],
            "steps": steps,
        }
    print("step".ljust(16), *(engine.rjust(14) for engine in engines))
    for name in reference:
        print(name.ljust(16), *(str(summary[e]["steps"].get(name, "failed")).rjust(14) for e in engines))
    print(json.dumps(summary))
    judged = [summary[engine] for engine in engines if engine == engines[0] or engine.startswith("ferro")]
    return int(not reference or any(one["exit"] or one["failed"] or one["differ"] for one in judged))


def main() -> int:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    engines, program = sys.argv[1].split(","), [str(Path(sys.argv[2]).resolve()), *sys.argv[3:]]
    if not Path(PYTHON).exists():
        sys.exit(f"{HOME} is not set up: run {Path(__file__).with_name('setup')} first")
    if any(engine.startswith("ferro") for engine in engines) and not FERRO.is_file():
        sys.exit(f"{FERRO} does not exist: run `cargo build --release`, or set FERRO")
    for table in (HOME / "data").glob("*/*.parquet"):  # so that no engine pays for a cold disk
        with table.open("rb") as file:
            while file.read(1 << 24):
                pass
    return report([{engine: measure(engine, program) for engine in engines} for _ in range(ROUNDS)])


if __name__ == "__main__":
    sys.exit(main())
