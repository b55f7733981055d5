"""A client whose connection breaks goes on where it was."""

import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlparse

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from local.processes import cpu_ticks, is_idle
from serving import serve
from waiting import wait_until


class Link(socketserver.ThreadingTCPServer):
    """Carries connections to the server, and breaks each when it has brought the client `allowance` bytes."""

    daemon_threads = True

    def __init__(self, port, allowance):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.allowance, self.breaks, self.open, self.is_down = port, allowance, 0, [], False

    def finish_request(self, client, _address):
        if self.is_down:
            return
        with socket.create_connection(("127.0.0.1", self.port)) as server:
            self.open.append(server)
            threading.Thread(target=carry, args=(client, server, float("inf")), daemon=True).start()
            self.breaks += carry(server, client, self.allowance)

    def go_down(self):
        self.is_down = True
        for connection in self.open:
            connection.shutdown(socket.SHUT_RDWR)


def carry(source, target, allowance):
    with suppress(OSError):
        while allowance > 0 and (data := source.recv(1 << 16)):
            target.sendall(data)
            allowance -= len(data)
    with suppress(OSError):
        source.shutdown(socket.SHUT_RDWR)
    return allowance <= 0


@contextmanager
def through_link(server, allowance=float("inf")):
    port = urlparse(server.url).port
    with Link(port, allowance) as link:
        threading.Thread(target=link.serve_forever, daemon=True).start()
        spark = SparkSession.builder.remote(server.url.replace(f":{port}/", f":{link.server_address[1]}/")).create()
        try:
            yield link, spark
        finally:
            link.is_down = False
            spark.stop()
            link.shutdown()


def test_a_result_arrives_whole_and_is_computed_once_however_often_the_connection_breaks(ferro, tmp_path):
    def log_partition(batches, log=tmp_path / "log"):
        with Path(log).open("a") as file:
            file.write("x")
        yield from batches

    rows = 1_000_000
    with serve(ferro, "local[2]") as server, through_link(server, allowance=1_500_000) as (link, spark):
        table = spark.range(0, rows, 1, 4).mapInArrow(log_partition, "id long").toArrow()
        assert table["id"].to_pylist() == list(range(rows))
        assert link.breaks >= 4
    assert (tmp_path / "log").read_text() == "xxxx"


def test_the_query_of_a_client_that_stays_away_is_ended_and_not_run_again(ferro):
    settings = {"spark.connect.execute.manager.detachedTimeout": "300ms"}
    with (
        serve(ferro, "local[2]", settings) as server,
        through_link(server) as (link, spark),
        ThreadPoolExecutor() as threads,
    ):
        before = cpu_ticks(server.pid)
        job = threads.submit(spark.range(10**15).where(F.col("id") % 7 == 9).count)
        wait_until(lambda: cpu_ticks(server.pid) > before + 50)
        link.go_down()
        wait_until(lambda: is_idle(server.pid))
        link.is_down = False
        assert "OPERATION_ABANDONED" in str(job.exception(120))
