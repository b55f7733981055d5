"""A real Prometheus, and the queries that the chart's dashboard and rules put to it."""

import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from e2e.harness import REPOSITORY
from metrics.jobs import Rounds
from metrics.tools import Daemon, Machine, prometheus_program

MONITORING = REPOSITORY / "charts/ferro/monitoring"
PORT = 19090
SERIES = {
    "appStatus.tasks.completedTasks": "ferro_app_status_tasks_completed_tasks_total",
    "executor.succeededTasks": "ferro_executor_succeeded_tasks_total",
    "executor.shuffleRecordsWritten": "ferro_executor_shuffle_records_written_total",
    "executor.shuffleRecordsRead": "ferro_executor_shuffle_records_read_total",
}


def complaints(page: str) -> list[str]:
    """What promtool has against a page of metrics."""
    command = [prometheus_program("promtool"), "check", "metrics"]
    done = subprocess.run(command, input=page, capture_output=True, text=True, check=False)
    assert page and bool(done.returncode) == bool(done.stderr), done
    return done.stderr.splitlines()


def dashboard_queries() -> list[str]:
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel.get("targets", [])]
    return [query.replace("$application", ".+").replace("$__rate_interval", "1m") for query in queries]


def series_used() -> set[str]:
    text = (MONITORING / "dashboard.json").read_text() + (MONITORING / "rules.yaml").read_text()
    return set(re.findall(r"\bferro_\w+", text))


@dataclass(frozen=True)
class Prometheus:
    machine: Machine
    daemon: Daemon

    def query(self, expression: str) -> list[dict[str, Any]]:
        command = ["query", "instant", "--format=json", f"http://{self.machine.address}:{PORT}", expression]
        answer: list[dict[str, Any]] = json.loads(self.machine.run(prometheus_program("promtool"), *command))
        return answer

    def values(self, expression: str, label: str) -> dict[str, float]:
        return {series["metric"].get(label, ""): float(series["value"][1]) for series in self.query(expression)}

    def sums(self, selector: str) -> dict[str, float]:
        return self.values(f"sum by (__name__) ({{{selector}}})", "__name__")

    def wait_for_counts(self, rounds: Rounds, job: str) -> None:
        selector = f'job="{job}",application_id="{rounds.application()}"'
        expected = {SERIES[name]: total for name, total in rounds.expected().items()}
        self.daemon.wait_for(f"{expected} from {job}", lambda: expected.items() <= self.sums(selector).items())

    def wait_for_data(self, expression: str) -> None:
        self.daemon.wait_for(f"an answer to {expression}", lambda: self.query(expression))


@contextmanager
def scraping(machine: Machine, folder: Path, jobs: list[dict[str, Any]]) -> Iterator[Prometheus]:
    """Runs with the chart's rules. A short interval would also be the time limit of a scrape."""
    settings = {"global": {"scrape_interval": "2s"}, "rule_files": [str(MONITORING / "rules.yaml")]}
    (folder / "prometheus.yml").write_text(json.dumps(settings | {"scrape_configs": jobs}))
    command = [
        prometheus_program("prometheus"),
        f"--config.file={folder}/prometheus.yml",
        f"--storage.tsdb.path={folder}/prometheus",
        f"--web.listen-address={machine.address}:{PORT}",
    ]
    with machine.start(command, folder / "prometheus.log") as daemon:
        daemon.wait_for("Prometheus to start", lambda: "ready to receive web requests" in daemon.output())
        yield Prometheus(machine, daemon)
