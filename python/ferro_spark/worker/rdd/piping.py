"""Sends a partition's rows through another program, a line each."""

import shlex
import subprocess
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any

from pyspark.errors import PySparkRuntimeError


def pipe(command: str, variables: dict[str, str], check: bool, _partition: int, rows: Iterable[Any]) -> Iterator[str]:
    """Unlike PySpark's, the feeding thread reports its errors, and does not go on reading after the task has ended."""
    process = subprocess.Popen(shlex.split(command), env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin and process.stdout
    with ThreadPoolExecutor(1) as thread, process.stdout:
        try:
            feeding = thread.submit(feed, process.stdin, rows)
            yield from (line.rstrip(b"\n").decode() for line in process.stdout)
            feeding.result()
            process.wait()
        finally:
            process.kill()
            process.wait()
    if check and process.returncode:
        details = {"func_name": command, "error_code": str(process.returncode)}
        raise PySparkRuntimeError(errorClass="PIPE_FUNCTION_EXITED", messageParameters=details)


def feed(program: IO[bytes], rows: Iterable[Any]) -> None:
    # A program such as `head` need not read to the end.
    try:
        for row in rows:
            try:
                program.write(str(row).rstrip("\n").encode() + b"\n")
            except BrokenPipeError:
                return
    finally:
        with suppress(BrokenPipeError):
            program.close()
