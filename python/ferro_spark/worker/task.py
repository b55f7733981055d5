"""Serves one call after another: sets up what PySpark expects inside a task, and runs the function."""

import importlib
import json
import socket
import sys
import traceback
from pathlib import Path
from typing import Any

from pyspark import cloudpickle
from pyspark.accumulators import _accumulatorRegistry

from ferro_spark.worker import context, shared
from ferro_spark.worker.channel import ACCUMULATORS, DATA, END, EXCEPTION, Channel, Closed

PYTHON = "{}.{}".format(*sys.version_info)


def serve(connection: socket.socket) -> None:
    """Ends at the first exception, which may have left the process in any state."""
    channel = Channel(connection)
    try:
        while True:
            run(json.loads(channel.receive()[1]), channel)
    except Closed:
        return
    except BaseException:  # whatever the function raises is reported
        channel.finish(EXCEPTION, traceback.format_exc().encode(errors="replace"))


def run(call: dict[str, Any], channel: Channel) -> None:
    spec, payloads = call["spec"], [channel.receive()[1] for _ in range(call["payloads"])]
    if spec["python"] != PYTHON:
        raise RuntimeError(
            f"[PYTHON_VERSION_MISMATCH] The program runs on Python {spec['python']}, but the executors on {PYTHON} "
            f"({sys.executable}). Install Python {spec['python']} with PySpark there, and name it in PYSPARK_PYTHON."
        )
    context.enter(call["task"], call["barrier"], channel)
    shared.expose(Path(call["shared"]))
    _accumulatorRegistry.clear()

    module = importlib.import_module(f"ferro_spark.worker.{spec['module']}")
    for output in module.run(spec, payloads, call["partition"], channel.inputs()):
        channel.send(DATA, output)
    if _accumulatorRegistry:
        updates = [(number, accumulator._value) for number, accumulator in _accumulatorRegistry.items()]
        channel.send(ACCUMULATORS, cloudpickle.dumps(updates))
    channel.finish(END)
    for _ in channel.inputs():
        pass
