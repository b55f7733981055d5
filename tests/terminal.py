"""Runs a command on a pseudo-terminal, and types at it."""

import os
import re
import select
import subprocess
import termios
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

ESCAPES = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]|\r")
PROMPT = "ferro-sql> "


@dataclass
class Terminal:
    process: "subprocess.Popen[bytes]"
    keyboard: int
    unread: bytes = b""

    def type(self, keys: str) -> None:
        os.write(self.keyboard, keys.encode())

    def read_until(self, text: str) -> str:
        """What has been shown up to `text`, without control sequences."""
        deadline = time.monotonic() + 120
        while text.encode() not in self.unread:
            assert time.monotonic() < deadline, f"waited for {text!r} after {self.unread!r}"
            if select.select([self.keyboard], [], [], 1)[0]:
                self.unread += os.read(self.keyboard, 1 << 16)
        shown, _, self.unread = self.unread.partition(text.encode())
        return ESCAPES.sub("", shown.decode())

    def ask(self, keys: str, ending: str = "Time taken: ") -> str:
        self.type(keys)
        shown = self.read_until(ending)
        self.read_until(PROMPT)
        return shown

    def echoes(self) -> bool:
        return bool(termios.tcgetattr(self.keyboard)[3] & termios.ECHO)


@contextmanager
def shell(command: Sequence[object], **variables: str) -> Iterator[Terminal]:
    keyboard, screen = os.openpty()
    words = ["setsid", "--ctty", *map(str, command)]
    environment = os.environ | {"TERM": "xterm"} | variables
    with subprocess.Popen(words, stdin=screen, stdout=screen, stderr=screen, env=environment) as process:
        try:
            terminal = Terminal(process, keyboard)
            terminal.read_until(PROMPT)
            yield terminal
        finally:
            process.terminate()
            process.wait(120)
            os.close(keyboard)
            os.close(screen)
