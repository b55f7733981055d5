"""The workers' parent. It imports PySpark once, and forks a worker for each connection from its executor.

Standard input carries `kill PID` lines. Its end means that the executor has gone, and so must every worker.
"""

import gc
import importlib
import os
import select
import shutil
import signal
import socket
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

# A Unix socket's path has room for about a hundred bytes.
LONGEST_FOLDER = 70


def main() -> None:
    announcements = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what tasks print goes to the executor's log
    try:
        from ferro_spark.worker.task import serve
    except ImportError as error:
        print(f"{error}: pip install 'pyspark[connect]'", file=announcements, flush=True)
        return
    scratch = os.environ["SPARK_LOCAL_DIRS"]
    folder = tempfile.mkdtemp(dir=scratch if len(os.fsencode(scratch)) <= LONGEST_FOLDER else "/tmp")
    try:
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(os.path.join(folder, "socket"))
            listener.listen(128)
            print("listening", listener.getsockname(), file=announcements, flush=True)
            announcements.close()
            preload("rdd")
            supervise(listener, serve)
    except Exception:  # the kill below would hide it
        traceback.print_exc()
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)


def preload(module: str) -> None:
    name = f"ferro_spark.worker.{module}"
    if name not in sys.modules:
        # A worker meets the same error, and reports it to its task.
        with suppress(Exception):
            importlib.import_module(name)
        # The collector would otherwise copy, and keep scanning, every page that workers share.
        gc.freeze()


def supervise(listener: socket.socket, serve: Callable[[socket.socket], None]) -> None:
    workers: set[int] = set()
    unread = b""
    while True:
        ready = select.select([0, listener.fileno()], [], [], 1)[0]
        if 0 in ready:
            if not (received := os.read(0, 4096)):
                return
            *lines, unread = (unread + received).split(b"\n")
            for pid in workers.intersection(int(line.split()[1]) for line in lines):
                os.kill(pid, signal.SIGKILL)
        if listener.fileno() in ready:
            with listener.accept()[0] as connection:
                with connection.makefile("rb", 0) as greeting:
                    preload(greeting.readline().decode().strip())
                if (pid := os.fork()) == 0:
                    listener.close()
                    work(connection, serve)
                workers.add(pid)
        workers -= {pid for pid in workers if os.waitpid(pid, os.WNOHANG)[0]}


def work(connection: socket.socket, serve: Callable[[socket.socket], None]) -> NoReturn:
    try:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        if random := sys.modules.get("numpy.random"):
            random.seed()  # or every worker would draw the same numbers
        connection.sendall(os.getpid().to_bytes(4, "big"))
        serve(connection)
    finally:
        os._exit(0)
