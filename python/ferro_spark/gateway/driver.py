"""Calls to the Ferro driver. They travel as extensions of Spark Connect's commands."""

import functools
import io
import itertools
import json
import os
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import grpc
from pyspark.sql.connect.client import SparkConnectClient

from ferro_spark.worker.rdd.frames import read_frames, with_lengths

TYPE_URL = "ferro/rdd"
# The most data that goes into one request.
REQUEST_BYTES = 32 << 20

Header = dict[str, Any]
Packet = tuple[Header, list[bytes]]

# Of RDDs and broadcasts. The driver outlives a SparkContext, so they are never used twice.
fresh_id = itertools.count().__next__
# What the program no longer refers to. A finalizer may run in the middle of anything, so it only adds to these.
unused_rdds: deque[int] = deque()
unused_files: deque[str] = deque()


@functools.cache
def own_client() -> SparkConnectClient:
    """A session apart from the program's, which may be stopped at any time."""
    # One row, and so one response, may be of any size.
    return SparkConnectClient(os.environ["SPARK_REMOTE"], channel_options=[("grpc.max_receive_message_length", -1)])


def stream(
    header: Header,
    frames: Iterable[bytes] = (),
    client: SparkConnectClient | None = None,
) -> Iterator[Packet]:
    client = client or own_client()
    request = client._execute_plan_request_with_metadata()
    request.plan.command.extension.type_url = TYPE_URL
    request.plan.command.extension.value = b"".join(with_lengths([json.dumps(header).encode(), *frames]))
    responses = client._stub.ExecutePlan(request, metadata=client._builder.metadata())
    try:
        for response in responses:
            if response.HasField("extension"):
                first, *rest = read_frames(io.BytesIO(response.extension.value))
                yield json.loads(first), rest
    except grpc.RpcError as error:
        client._handle_error(error)
    finally:
        responses.cancel()


def call(name: str, frames: Iterable[bytes] = (), /, **fields: object) -> Packet:
    packets = list(stream({"call": name, **fields}, frames))
    return packets[-1] if packets else ({}, [])


def share(name: str, path: Path) -> None:
    """Sends a file to every executor, present and future."""
    release_unused()
    with path.open("rb") as file:
        more = True
        while more:
            chunk = file.read(REQUEST_BYTES)
            more = len(chunk) == REQUEST_BYTES
            call("share", [chunk], name=name, more=more)


def release_unused() -> None:
    if ids := list(take_all(unused_rdds)):
        call("release", ids=ids)
    for name in take_all(unused_files):
        call("unshare", name=name)


def take_all(queue: deque[Any]) -> Iterator[Any]:
    while True:
        try:
            yield queue.popleft()
        except IndexError:
            return
