"""Runs programs/rounds.py and the bridge, and says what they should report."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from metrics.kafka import Kafka
from metrics.tools import Daemon, Machine
from waiting import wait_until

ROUNDS = Path(__file__).parent / "programs/rounds.py"
TASKS, SHUFFLED_ROWS = 12, 1000
BRIDGE_PORT = 19404


def flags(settings: dict[str, str]) -> list[str]:
    return [f"--conf={key}={value}" for key, value in settings.items()]


def fetch(address: str, path: str = "/metrics") -> str:
    with build_opener(ProxyHandler({})).open(f"http://{address}{path}", timeout=60) as response:
        return str(response.read().decode())


@dataclass(frozen=True)
class Rounds:
    """The program, as seen through its output."""

    output: Callable[[], str]

    def printed(self, label: str) -> str:
        return "".join(re.findall(rf"^{label} (\S+)\n", self.output(), re.MULTILINE))

    def application(self) -> str:
        return self.printed("application")

    def count(self) -> int:
        return int(self.printed("right answers:") or 0)

    def expected(self) -> dict[str, int]:
        """By Spark's names, summed over the processes."""
        tasks, rows = self.count() * TASKS, self.count() * SHUFFLED_ROWS
        assert tasks > 0
        return {
            "appStatus.tasks.completedTasks": tasks,
            "executor.succeededTasks": tasks,
            "executor.shuffleRecordsWritten": rows,
            "executor.shuffleRecordsRead": rows,
        }

    def wait_for_counts(self, kafka: Kafka) -> None:
        application, expected = self.application(), self.expected()

        def totals() -> dict[str, int]:
            latest = kafka.latest(application)
            return {name: sum(latest[key] for key in latest if key.endswith(f".{name}")) for name in expected}

        wait_until(lambda: totals() == expected, what=f"{expected} in Kafka")


def start_rounds(ferro: Path, folder: Path, master: str, settings: dict[str, str]) -> Daemon:
    environment = ["env", f"PYSPARK_PYTHON={sys.executable}", "FERRO_LOG=warn,ferro=info"]
    command = [*environment, str(ferro), "submit", "--master", master, *flags(settings), str(ROUNDS), str(folder)]
    return Machine.loopback().start(command, folder / "job.log")


def driver_address(job: Daemon) -> str:
    return "127.0.0.1:" + job.wait_for("the UI", lambda: re.search(r"UI is at http://\S+:(\d+)", job.output()))[1]


@dataclass(frozen=True)
class Bridge:
    daemon: Daemon
    address: str

    @staticmethod
    def start(ferro: Path, folder: Path, *arguments: str) -> "Bridge":
        machine = Machine.loopback()
        address = f"{machine.address}:{BRIDGE_PORT}"
        command = [str(ferro), "metrics-bridge", f"--listen={address}", *arguments]
        daemon = machine.start(command, folder / f"bridge-{machine.address}.log")
        daemon.wait_for("the bridge to listen", lambda: machine.listens(BRIDGE_PORT))
        return Bridge(daemon, address)

    def wait_for(self, text: str) -> str:
        """The page, once it has this text."""
        return self.daemon.wait_for(text, lambda: page if text in (page := fetch(self.address)) else None)
