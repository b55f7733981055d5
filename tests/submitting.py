"""Runs `ferro submit` with no `java` on the PATH."""

import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

CLUSTER = "local-cluster[2,1,1024]"


@dataclass
class Submitter:
    ferro: Path
    folder: Path
    python: Path = Path(sys.executable)

    def __call__(self, *words: object, **variables: str) -> "subprocess.CompletedProcess[str]":
        environment = {"PYSPARK_PYTHON": str(self.python), "PATH": str(self.folder), **variables}
        command = [str(word) for word in (self.ferro, "submit", *words)]
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=300, check=False
        )

    def output(self, *words: object, **variables: str) -> list[str]:
        """The lines that a program prints. It must succeed."""
        done = self(*words, **variables)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.splitlines()

    def write(self, text: str, name: str = "app.py") -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path
