#!/usr/bin/env python3
"""What the metrics sinks, and a broker's failure, cost a workload.

    sinks.py workloads/tpc.py tpch-1

The cases alternate, BENCH_ROUNDS times (5), and medians are shown. CPU time is that of Ferro and its Python, and
excludes the broker, which runs at the lowest priority. The exit code is 1 if an answer differs.
"""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

sys.path.append(str(Path(__file__).resolve().parents[1]))

from compare import FERRO, HOME, MASTERS, PYTHON, free_port

from metrics.jobs import fetch, flags
from metrics.kafka import SINK, Kafka
from metrics.tools import Machine

ROUNDS = int(os.environ.get("BENCH_ROUNDS", "5"))
SCRAPE_SECONDS = 5


@dataclass
class Run:
    cpu_s: float
    wall_s: float
    steps_s: float
    answers: list[str]


def every_sink(kafka: dict[str, str], port: int) -> dict[str, str]:
    """At their default periods. Graphite and StatsD send to a UDP port."""
    sinks: dict[str, dict[str, str]] = {
        "ConsoleSink": {},
        "Slf4jSink": {},
        "PrometheusServlet": {},
        "CsvSink": {"directory": "csv"},
        "GraphiteSink": {"host": "127.0.0.1", "port": str(port), "protocol": "udp"},
        "StatsdSink": {"port": str(port)},
    }
    return kafka | {
        f"spark.metrics.conf.*.sink.{name}.{option}": value
        for name, options in sinks.items()
        for option, value in (options | {"class": f"org.apache.spark.metrics.sink.{name}"}).items()
    }


def scrape(port: int, ended: threading.Event) -> None:
    while not ended.wait(SCRAPE_SECONDS):
        for path in ("/metrics", "/metrics/json", "/metrics/prometheus"):
            with suppress(OSError):
                fetch(f"127.0.0.1:{port}", path)


def measure(program: list[str], settings: dict[str, str], scraped: bool = False, restart: Kafka | None = None) -> Run:
    """`restart` is stopped when the first step ends, and started again at once."""
    port, ended = free_port(), threading.Event()
    command = [str(FERRO), "submit", "--master", MASTERS[""], f"--conf=spark.ui.port={port}", *flags(settings)]
    environment = os.environ | {"BENCH_HOME": str(HOME), "PYSPARK_PYTHON": PYTHON}
    if scraped:
        threading.Thread(target=scrape, args=(port, ended), daemon=True).start()
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "stderr").open("w+") as log:
        started = time.monotonic()
        job = subprocess.Popen([*command, *program], env=environment, cwd=scratch, stdout=subprocess.PIPE, stderr=log)
        assert job.stdout
        lines = [job.stdout.readline()]
        outage = threading.Thread(target=stop_and_start, args=(restart,))
        outage.start()
        lines += job.stdout.readlines()
        _, status, usage = os.wait4(job.pid, 0)
        wall = time.monotonic() - started
        ended.set()
        outage.join()
        if status:
            sys.exit(f"the workload failed: {Path(log.name).read_text()[-600:]}")
    steps = [line.decode().split() for line in lines if line.startswith(b"STEP ")]
    return Run(usage.ru_utime + usage.ru_stime, wall, sum(float(step[2]) for step in steps), [s[3] for s in steps])


def idle_cpu(settings: dict[str, str], seconds: float) -> float:
    """A sink's work does not depend on the job's, and with no job it is not lost in the job's noise."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [str(FERRO), "sql", *flags(settings)]
        driver = subprocess.Popen(command, cwd=scratch, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert driver.stdin
        time.sleep(seconds)
        driver.stdin.close()
        _, status, usage = os.wait4(driver.pid, 0)
    if status:
        sys.exit("the idle driver failed")
    return usage.ru_utime + usage.ru_stime


def stop_and_start(kafka: Kafka | None) -> None:
    if kafka:
        kafka.stop()
        kafka.start()


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    program = [str(Path(sys.argv[1]).resolve()), *sys.argv[2:]]
    machine = replace(Machine.loopback(), launcher=["nice", "-n", "19"])
    with (
        tempfile.TemporaryDirectory() as folder,
        Kafka(machine, Path(folder)) as kafka,
        socket.socket(type=socket.SOCK_DGRAM) as datagrams,
        socket.socket() as refusing,
    ):
        for server in (datagrams, refusing):
            server.bind(("127.0.0.1", 0))
        sink = {key: value for key, value in kafka.sink().items() if key.startswith(SINK)}
        down = sink | {f"{SINK}.kafka-brokers": f"127.0.0.1:{refusing.getsockname()[1]}"}
        all_sinks = every_sink(sink, datagrams.getsockname()[1])
        rounds = []
        for _ in range(ROUNDS):
            measure(program, sink)  # warms the disk's cache, and a broker that has just started
            runs = {"no sink": measure(program, {}), "Kafka": measure(program, sink)}
            runs["all sinks"] = measure(program, all_sinks, scraped=True)
            runs["broker down"] = measure(program, down)
            runs["broker restarts"] = measure(program, sink, restart=kafka)
            # A broker that starts takes cores from the job, whether or not the job uses it.
            runs["same, no sink"] = measure(program, {}, restart=kafka)
            rounds.append(runs)
        idle = [
            median(idle_cpu(settings, rounds[0]["no sink"].wall_s) for _ in range(3)) for settings in ({}, all_sinks)
        ]

    print(f"{'':16}{'CPU s':>8}{'range':>16}{'extra':>8}{'steps s':>9}{'wall s':>8}")
    base = median(runs["no sink"].cpu_s for runs in rounds)
    for case in rounds[0]:
        cpu = sorted(runs[case].cpu_s for runs in rounds)
        steps, wall = median(runs[case].steps_s for runs in rounds), median(runs[case].wall_s for runs in rounds)
        spread = f"{cpu[0]:.2f} to {cpu[-1]:.2f}"
        print(f"{case:16}{median(cpu):8.2f}{spread:>16}{median(cpu) / base - 1:8.1%}{steps:9.2f}{wall:8.2f}")
    cost = idle[1] - idle[0]
    print(
        f"all sinks, in a driver that idles as long: {cost * 1000:.0f} ms of CPU, {cost / base:.1%} of the workload's"
    )
    expected = rounds[0]["no sink"].answers
    return int(
        not expected or "FAILED" in expected or any(r.answers != expected for one in rounds for r in one.values())
    )


if __name__ == "__main__":
    sys.exit(main())
