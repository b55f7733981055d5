"""Starts a Ferro application for this interpreter, such as a notebook's. It ends when the interpreter does."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ferro_spark.attach import StartError, add_files, check_pyspark, is_attached, spelled, use_ferro

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

starting = threading.Lock()
# The driver, if it is this interpreter's own.
started: list["subprocess.Popen[bytes]"] = []


def session(master: str | None = None, conf: Mapping[str, object] | None = None) -> "SparkSession":
    """A SparkSession on Ferro, with SQL, Python functions and RDDs.

    `master` and `conf` are what `ferro submit` takes as --master and --conf. The first call starts the application.
    Later ones give its session, and can change only what a running program can, such as SQL settings.
    """
    settings = {key: spelled(value) for key, value in (conf or {}).items()}
    check_pyspark()
    from pyspark.sql import SparkSession

    with starting:
        if not is_attached():
            start(settings | ({"spark.master": master} if master else {}))
            return SparkSession.builder.getOrCreate()
    spark = SparkSession.builder.config(map=dict(settings)).getOrCreate()
    # Under `ferro submit`, the command line has the last word.
    if master and started and master != (running := spark.conf.get("spark.master")):
        raise StartError(f"Ferro is running with the master {running}. Restart the interpreter to change it.")
    return spark


def has_other_spark() -> bool:
    import pyspark
    from pyspark.sql.connect.session import SparkSession

    has_jvm = hasattr(pyspark, "SparkContext") and pyspark.SparkContext._gateway
    return bool(has_jvm or SparkSession._get_default_session())


def start(settings: dict[str, str]) -> None:
    if has_other_spark():
        raise StartError("This interpreter has used another Spark. Restart it, and start Ferro first.")
    with tempfile.TemporaryDirectory(prefix="ferro-start-") as folder:
        reason = Path(folder, "reason")
        driver = subprocess.Popen(
            [binary(), "session", f"--termination-log={reason}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PYSPARK_PYTHON": sys.executable, **os.environ},
            # Ctrl-C, or a notebook's stop button, is for the query and not for the application.
            start_new_session=True,
        )
        assert driver.stdin and driver.stdout
        try:
            with suppress(BrokenPipeError):
                driver.stdin.write(f"{json.dumps(settings)}\n".encode())
                driver.stdin.flush()
            if not (answer := driver.stdout.readline()):
                code = driver.wait()
                raise StartError(reason.read_text() if reason.exists() else f"Ferro has ended with code {code}.")
        except BaseException:
            stop(driver, os.getpid())
            raise
    started.append(driver)
    atexit.register(stop, driver, os.getpid())
    os.environ.update(json.loads(answer))
    use_ferro()
    add_files()


def stop(driver: "subprocess.Popen[bytes]", owner: int) -> None:
    """If the interpreter is killed instead, the driver sees its input end."""
    if os.getpid() == owner:
        driver.terminate()
        driver.communicate()


def binary() -> str:
    """The one that pip installed with this package, whether or not its folder is on the PATH."""
    folders = [sysconfig.get_path("scripts"), sysconfig.get_path("scripts", "posix_user"), *os.get_exec_path()]
    if not (found := shutil.which("ferro", path=os.pathsep.join(folders))):
        raise StartError("The command `ferro` is neither beside this Python nor on the PATH.")
    return found
