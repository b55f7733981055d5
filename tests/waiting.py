"""Waits for what another process is to bring about."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def wait_until(
    probe: Callable[[], T | None], seconds: float = 120, *, what: str = "a condition", pause: float = 0.02
) -> T:
    """The first true value that `probe` gives. A dear probe is made less often, so that it leaves others the CPU."""
    deadline = time.monotonic() + seconds
    while True:
        start = time.monotonic()
        if value := probe():
            return value
        if start > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(max(pause, min(3 * (time.monotonic() - start), 0.5)))
