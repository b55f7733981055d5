"""Runs `programs/eventful.py`, and reads Spark's REST API from it or from a History Server."""

import json
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from waiting import wait_until

MARKUP = '<script>document.title="ran"</script><img src=x>'
PROGRAM = Path(__file__).parent / "programs/eventful.py"


def fetch(url: str) -> str:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=120) as response:
        return str(response.read().decode())


@dataclass
class Application:
    url: str
    id: str

    def api(self, path: str) -> Any:
        return json.loads(fetch(f"{self.url}/api/v1/applications/{self.id}{path}"))


@dataclass
class Running(Application):
    folder: Path
    process: "subprocess.Popen[str]"

    def finish_job(self) -> None:
        (self.folder / "go").touch()
        assert self.process.stdout and self.process.stdout.readline() == "done\n"

    def end(self) -> None:
        (self.folder / "go").touch()
        self.process.communicate(timeout=120)
        assert self.process.returncode == 0


@contextmanager
def eventful(ferro: Path, folder: Path, *settings: str) -> Iterator[Running]:
    """The program, once its last job has one task running and two done."""
    settings = ("spark.ui.port=0", "spark.scheduler.mode=FAIR", "spark.locality.wait=0", *settings)
    flags = ["--master=local-cluster[2,2,512]", *(f"--conf={setting}" for setting in settings)]
    command = [str(ferro), "submit", *flags, str(PROGRAM), MARKUP]
    environment, pipe = {"PYSPARK_PYTHON": sys.executable, "USER": "ann"}, subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, text=True) as process:
        try:
            words = process.stdout.readline().split() if process.stdout else []
            assert len(words) == 2, "the program failed"
            running = Running(words[0], words[1], folder, process)
            wait_until(lambda: [job["numCompletedTasks"] for job in running.api("/jobs?status=running")] == [2], 120)
            wait_until(lambda: len(running.api("/executors")) == 3, 120)
            yield running
        finally:
            process.terminate()
