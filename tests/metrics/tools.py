"""Runs servers, such as Kafka and Prometheus, for a test."""

import os
import random
import signal
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from e2e.harness import run
from installing import from_debian, java_tool, maven_jars
from waiting import wait_until

POM = Path(__file__).with_name("pom.xml")
T = TypeVar("T")


def kafka_command(main_class: str) -> list[str]:
    java, jars = java_tool("java"), maven_jars("kafka", POM)
    quick = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
    return [java, *quick, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{jars}/*", main_class]


def prometheus_program(name: str) -> str:
    """Debian's package is unpacked rather than installed, which would also start a service."""
    return str(from_debian("prometheus") / "usr/bin" / name)


@dataclass(frozen=True)
class Machine:
    """Where servers run. Each has a fixed port, below those that the system hands out, so that it can restart."""

    address: str
    launcher: Sequence[str] = ()

    @staticmethod
    def loopback() -> "Machine":
        """This machine, at a loopback address that nothing else is using."""
        return Machine("127." + ".".join(str(random.SystemRandom().randrange(2, 255)) for _ in range(3)))

    def run(self, *command: str, stdin: str = "") -> str:
        return run(*self.launcher, *command, stdin=stdin)

    def start(self, command: Sequence[str], log: Path) -> "Daemon":
        with log.open("w") as output:
            process = subprocess.Popen(
                [*self.launcher, *command],
                cwd=log.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        return Daemon(process, log)

    def listens(self, port: int) -> bool:
        probe = [*self.launcher, "bash", "-c", ': </dev/tcp/"$0"/"$1"', self.address, str(port)]
        return subprocess.run(probe, capture_output=True, check=False).returncode == 0


@dataclass(frozen=True)
class Daemon:
    process: "subprocess.Popen[bytes]"
    log: Path

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def wait_for(self, what: str, probe: Callable[[], T | None]) -> T:
        def while_running() -> T | None:
            has_ended, value = self.process.poll() is not None, probe()
            assert value or not has_ended, f"waited for {what}, but the process ended:\n{self.output()[-4000:]}"
            return value

        return wait_until(while_running, what=what)

    def stop(self, how: signal.Signals = signal.SIGKILL) -> int:
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, how)
        return self.process.wait(120)

    def __enter__(self) -> "Daemon":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
