"""A server that is killed if one request takes too much memory or processor time. Neither depends on the load."""

import os
import subprocess
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit

import grpc
import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql.connect import proto

from local.processes import cpu_ticks

SERVICE = "/spark.connect.SparkConnectService/"
MOST_BYTES = 2 << 30
MOST_CPU_SECONDS = 60


class Refused(Exception):
    """The server has answered with an error."""


class CappedServer:
    def __init__(self, ferro: Path, *flags: str) -> None:
        self.command = [str(ferro), "serve", "--master=local[2]", "--port=0", "--conf=spark.ui.enabled=false", *flags]
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(self.command, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout
        with self.process.stdout as printed:
            self.url = printed.readline().strip()
        self.channel = grpc.insecure_channel(f"127.0.0.1:{urlsplit(self.url).port}")
        self.session_id = str(uuid.uuid4())

    def stop(self) -> None:
        self.channel.close()
        self.process.terminate()
        self.process.wait()

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Fails if the server dies meanwhile, or has to be killed. The next test then gets a new one."""
        done, pid, excess = threading.Event(), self.process.pid, list[str]()

        def resident_bytes() -> int:
            return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

        def watch(most_bytes: int, most_ticks: int) -> None:
            while not excess and not done.wait(0.02):
                if resident_bytes() > most_bytes or cpu_ticks(pid) > most_ticks:
                    excess.append("memory" if resident_bytes() > most_bytes else "time")
                    self.process.kill()

        caps = (resident_bytes() + MOST_BYTES, cpu_ticks(pid) + MOST_CPU_SECONDS * os.sysconf("SC_CLK_TCK"))
        watchdog = threading.Thread(target=watch, args=caps)
        watchdog.start()
        try:
            yield
        finally:
            done.set()
            watchdog.join()
            try:
                self.rows("SELECT 1")
            except grpc.RpcError:
                self.stop()
                self.start()
                raise AssertionError(f"the server took too much {excess[0]}" if excess else "the server died") from None

    def call(self, method: str, request: bytes) -> list[bytes]:
        token = ("authorization", "Bearer " + self.url.partition("token=")[2])
        try:
            return list(self.channel.unary_stream(SERVICE + method)(request, metadata=[token]))
        except grpc.RpcError as error:
            if error.code() in (grpc.StatusCode.INTERNAL, grpc.StatusCode.OUT_OF_RANGE):
                raise Refused(error.details()) from None
            raise

    def execute(self, plan: bytes) -> list[tuple[object, ...]]:
        request = field(1, self.session_id.encode()) + field(3, plan)
        batches = (proto.ExecutePlanResponse.FromString(r).arrow_batch.data for r in self.call("ExecutePlan", request))
        tables = (pa.ipc.open_stream(batch).read_all() for batch in batches if batch)
        return [row for table in tables for row in zip(*(column.to_pylist() for column in table.columns), strict=True)]

    def rows(self, query: str) -> list[tuple[object, ...]]:
        return self.execute(sql_plan(query).SerializeToString())

    def run(self, statement: str) -> None:
        command = proto.Command(sql_command=proto.SqlCommand(input=sql_plan(statement).root))
        self.execute(proto.Plan(command=command).SerializeToString())

    def analyze(self, plan: bytes) -> None:
        """Asks for the schema. Nothing runs, and a command has no effect."""
        self.call("AnalyzePlan", field(1, self.session_id.encode()) + field(4, field(1, plan)))

    def resolve(self, statement: str) -> None:
        self.analyze(sql_plan(statement).SerializeToString())

    @contextmanager
    def session(self) -> Iterator[SparkSession]:
        """The stock client, but one that does not wait for a dead server to come back."""
        with mock.patch.dict(os.environ):
            spark = SparkSession.builder.remote(self.url).create()
            spark.client.set_retry_policies([])
            try:
                yield spark
            finally:
                spark.stop()


def sql_plan(statement: str) -> proto.Plan:
    return proto.Plan(root=proto.Relation(sql=proto.SQL(query=statement)))


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def header(number: int, length: int) -> bytes:
    return varint(number << 3 | 2) + varint(length)


def field(number: int, contents: bytes) -> bytes:
    """Protobuf by hand, since the library has limits of its own."""
    return header(number, len(contents)) + contents
