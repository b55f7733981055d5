"""Runs a PySpark program against the Ferro driver that started it.

    python -c "from ferro_spark.launcher import main; main()" FAILURE_FILE PROGRAM [ARGUMENT...]

If the program fails, the reason goes to FAILURE_FILE as well as to standard error.
"""

import os
import runpy
import signal
import sys
import threading
import time
from pathlib import Path

from ferro_spark.attach import StartError, add_files, check_pyspark, use_ferro
from ferro_spark.failures import describe


def end_with_driver(driver: int) -> None:
    """Without this, the client would spend ten minutes trying to reach a driver that was killed."""
    while os.getppid() == driver:
        time.sleep(1)
    os.kill(os.getpid(), signal.SIGKILL)


def prepare() -> None:
    try:
        check_pyspark()
        use_ferro()
        add_files()
    except StartError as error:
        sys.exit(f"ferro: {error}")


def main() -> None:
    failure_file, sys.argv = Path(sys.argv[1]), sys.argv[2:]
    threading.Thread(target=end_with_driver, args=(os.getppid(),), daemon=True).start()
    sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
    try:
        prepare()
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as request:
        if not isinstance(request.code, int | None):
            failure_file.write_text(str(request.code), errors="replace")
        raise
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        failure_file.write_text(describe(error), errors="replace")
        sys.exit(1)
