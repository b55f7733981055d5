"""A server that stays up: TLS, and sessions that expire."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql.functions import udf

from local.processes import files_in
from serving import serve
from waiting import wait_until
from web import make_certificate

CERTIFICATE, KEY = "spark.ferro.connect.tls.certificateFile", "spark.ferro.connect.tls.keyFile"
EXPIRY = {
    "spark.connect.session.manager.defaultSessionTimeout": "10s",
    "spark.connect.session.manager.maintenanceInterval": "100ms",
}
# gRPC reads its roots of trust once, so each client is a process.
CLIENT = """
import sys
from pyspark.sql.connect.client import SparkConnectClient

print(*SparkConnectClient(sys.argv[1], retry_policy={"max_retries": 0}).get_configs("spark.app.name"))
"""


@contextmanager
def started(*command, **variables):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "env": os.environ | variables}
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def ask(url, **variables):
    options = {"env": os.environ | variables, "capture_output": True, "text": True, "timeout": 120}
    done = subprocess.run([sys.executable, "-c", CLIENT, url], check=False, **options)
    return done.stdout + done.stderr


@pytest.fixture
def tls(tmp_path):
    certificate, key = make_certificate(tmp_path)
    return [f"--conf={CERTIFICATE}={certificate}", f"--conf={KEY}={key}"]


def test_with_tls_a_client_needs_trust_and_the_token(ferro, tls, tmp_path):
    trust = {"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH": str(tmp_path / "tls.crt")}
    with started(ferro, "serve", "--port=0", "--name=guarded", *tls) as server:
        url = server.stdout.readline().strip()
        assert ask(url, **trust) == "guarded\n"
        assert "CERTIFICATE_VERIFY_FAILED" in ask(url)
        assert "Invalid authentication token" in ask(url + "0", **trust)
        assert "guarded" not in ask(url.replace("use_ssl=true;", ""))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["serve", "--host=0.0.0.0"], f"needs TLS: set {CERTIFICATE} and {KEY}"),
        (["driver", "--serve"], "needs TLS"),
        (["serve", f"-c{KEY}=a/tls.key"], "TLS needs both"),
        (["serve", f"-c{KEY}=gone", f"-c{CERTIFICATE}=a/tls.crt"], "cannot read gone"),
        (["serve", f"-c{KEY}=a/tls.crt", f"-c{CERTIFICATE}=a/tls.crt"], "cannot use the certificate and key"),
        (["serve", f"-c{KEY}=b/tls.key", f"-c{CERTIFICATE}=a/tls.crt"], "cannot use the certificate and key"),
        (["serve", "--master=k8s://"], "apply a SparkConnect"),
    ],
)
def test_a_server_that_would_be_unsafe_or_useless_does_not_start(ferro, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    make_certificate(tmp_path / "a"), make_certificate(tmp_path / "b")
    with started(ferro, *words, "-cspark.connect.grpc.binding.port=0", SPARK_CONNECT_AUTHENTICATE_TOKEN="t") as server:
        assert message in server.stdout.readline()
        assert server.wait(60) == 1


def test_a_pod_makes_up_no_token(ferro, tls):
    with started(ferro, "driver", "--serve", *tls) as server:
        assert "cannot use SPARK_CONNECT_AUTHENTICATE_TOKEN" in server.stdout.readline()


def test_an_idle_session_is_freed_while_a_busy_one_lasts(ferro, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    (tmp_path / "note.txt").write_text("note")
    # So little memory that the cache goes to disk, where it can be seen.
    settings = {"spark.local.dir": str(scratch), "spark.executor.memory": "32m"}
    with serve(ferro, "local[2]", EXPIRY | settings) as server:
        idle = server.spark
        idle.addArtifact(str(tmp_path / "note.txt"), file=True)
        idle.range(0, 6_000_000, numPartitions=24).cache().createTempView("cached")
        assert idle.table("cached").count() == 6_000_000

        def held():
            return [name for name in files_in(scratch) if not name.endswith((".py", ".pyc", ".sock"))]

        wait_until(lambda: "note.txt" in held() and len(held()) > 1)

        @udf("long")
        def outlast(number):
            time.sleep(11)
            return number

        busy = SparkSession.builder.remote(server.url).create()
        busy.range(7, 8).createTempView("mine")
        assert busy.table("mine").select(outlast("id")).first()[0] == 7
        assert busy.table("mine").count() == 1
        busy.stop()

        wait_until(lambda: not held(), 60)
        with pytest.raises(PySparkException, match=r"INVALID_HANDLE.SESSION_CLOSED.*defaultSessionTimeout"):
            idle.table("cached").count()


def test_a_client_learns_that_its_session_has_gone_before_anything_runs(ferro):
    with serve(ferro, "local") as server:
        server.spark.range(1).count()
        server.spark.client.release_session()
        with pytest.raises(PySparkException, match=r"INVALID_HANDLE.SESSION_CHANGED"):
            server.spark.range(1).count()
        assert server.spark.is_stopped
