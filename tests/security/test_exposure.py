"""What a running application shows to others: its ports, its sockets, its files and its command lines."""

import os
import re
import stat
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import grpc
import pytest
from pyspark.sql.connect.proto import base_pb2

from local.processes import descendants
from security.sockets import ports, unix_sockets
from waiting import wait_until

ROOT = Path(__file__).parents[2]
SECRET, APPLICATION_TOKEN, CONNECT_TOKEN = "hunter2hunter2", "the-applications-token", "the-clients-token"
PROGRAM = f"""
import sys
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
spark.conf.set("spark.hadoop.fs.s3a.secret.key", "{SECRET}")
spark.sql("SELECT 'password={SECRET}'").collect()
context = spark.sparkContext
shared, total = context.broadcast("rows"), context.accumulator(0)
context.parallelize(range(4), 4).groupBy(lambda n: n % 2).foreach(lambda _: total.add(len(shared.value)))
print("ready", flush=True)
sys.stdin.read()
"""
API = "/api/v1/applications"
PAGES = ["/", "/metrics", "/metrics/json", API]
APPLICATION_PAGES = ["environment", "jobs", "stages", "executors", "sql"]
# For each mode, the services or pages on each port.
EXPECTED = {
    "local": ["SparkConnectService", "status"],
    "local-cluster": ["Cluster Executors", "Shuffles", "SparkConnectService", "status", "status"],
    "pod": ["Cluster Executors", "Shuffles", "SparkConnectService", "status", "status"],
    "client-mode pod": ["Cluster Executors", "SparkConnectService", "Submitter", "status"],
}


def grpc_methods():
    connect = base_pb2.DESCRIPTOR.services_by_name["SparkConnectService"]
    yield from (f"/{connect.full_name}/{method.name}" for method in connect.methods)
    for path in [*ROOT.glob("libs/protocol/proto/*.proto"), *ROOT.glob("cli/proto/*.proto")]:
        package = re.search(r"^package (.+);", path.read_text(), re.M)[1]
        for service, body in re.findall(r"^service (\w+) \{(.*?)^\}", path.read_text(), re.M | re.S):
            yield from (f"/{package}.{service}/{method}" for method in re.findall(r"rpc (\w+)", body))


def grpc_codes(port, token=None):
    """How each method that the port has answers an empty request."""
    codes, metadata = {}, [("authorization", f"Bearer {token}")] if token else []
    with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        for method in grpc_methods():
            call = channel.unary_stream(method)(b"", metadata=metadata, timeout=60)
            try:
                next(call, None)
                codes[method] = grpc.StatusCode.OK
            except grpc.RpcError as error:
                codes[method] = error.code()
            call.cancel()
    return {method: code for method, code in codes.items() if code != grpc.StatusCode.UNIMPLEMENTED}


def kind_of(port, tokens):
    """The services that one of the tokens opens, or "status" for plain HTTP."""
    with suppress(HTTPException, ConnectionError):
        fetch(port, "GET", "/")
        return "status"
    answers = (answer for token in tokens for answer in grpc_codes(port, token).items())
    opened = {re.split(r"[./]", method)[-2] for method, code in answers if code != grpc.StatusCode.UNAUTHENTICATED}
    return " ".join(sorted(opened))


def fetch(port, method, path):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()


@dataclass
class Application:
    mode: str
    temporary: Path
    pids: list[int]
    # The application's, then Connect's.
    tokens: list[str]

    @cached_property
    def kinds(self):
        return {port: kind_of(port, self.tokens) for port in ports(self.pids)}


def token_of(pid):
    """A local cluster makes its own."""
    return re.search(rb"\bFERRO_TOKEN=([^\0]+)", Path(f"/proc/{pid}/environ").read_bytes())[1].decode()


@pytest.fixture(scope="module", params=EXPECTED)
def application(request, ferro, tmp_path_factory):
    """A pod's commands run here as the operator would start them."""
    mode, folder, temporary = request.param, tmp_path_factory.mktemp("program"), tmp_path_factory.mktemp("tmp")
    (folder / "app.py").write_text(PROGRAM)
    variables = {"TMPDIR": str(temporary), "PYSPARK_PYTHON": sys.executable, "FERRO_TOKEN": APPLICATION_TOKEN}
    variables["SPARK_CONNECT_AUTHENTICATE_TOKEN"] = CONNECT_TOKEN
    any_port = ["ui.port", "driver.port", "connect.grpc.binding.port", "ferro.submitter.port"]
    flags = [f"--conf=spark.{key}=0" for key in any_port]

    @contextmanager
    def started(*words):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([ferro, *words], cwd=folder, env=os.environ | variables, umask=0, **pipes) as process:
            try:
                yield process
            finally:
                process.terminate()

    with ExitStack() as stack:
        words = {"local": ["submit"], "local-cluster": ["submit", "--master=local-cluster[1,2,512]"]}
        program = "submitter://app.py" if mode == "client-mode pod" else "app.py"
        driver = stack.enter_context(started(*words.get(mode, ["driver"]), *flags, program))
        processes = [driver]
        if mode == "pod":
            wait_until(lambda: len(ports([driver.pid])) == 3)
            port = next(
                port for port in ports([driver.pid]) if kind_of(port, [APPLICATION_TOKEN]) == "Cluster Executors"
            )
            executor = started("executor", f"--driver=127.0.0.1:{port}", "--id=1", "--host=127.0.0.1")
            processes.append(stack.enter_context(executor))
            stack.callback(driver.terminate)  # first, or the executor would wait to hand over its blocks
        if mode == "client-mode pod":
            wait_until(lambda: len(ports([driver.pid])) == len(EXPECTED[mode]))
        else:
            assert driver.stdout.readline() == "ready\n"
        pids = [pid for process in processes for pid in (process.pid, *descendants(process.pid))]
        executors = [pid for pid in pids if b"\0executor\0" in Path(f"/proc/{pid}/cmdline").read_bytes()]
        yield Application(mode, temporary, pids, [token_of(next(iter(executors), driver.pid)), CONNECT_TOKEN])


def test_there_are_no_other_ports_than_the_documented_ones(application):
    assert sorted(application.kinds.values()) == EXPECTED[application.mode]


def test_only_a_pod_listens_beyond_loopback_and_then_not_for_its_program(application):
    exposed = sorted(application.kinds[port] for port, host in ports(application.pids).items() if not host.is_loopback)
    assert exposed == (["Cluster Executors", "status"] if "pod" in application.mode else [])


def test_every_call_needs_its_own_ports_token(application):
    for port, kind in application.kinds.items():
        own, other = application.tokens
        if kind in ("SparkConnectService", "Submitter"):
            own, other = other, own
        for token in (None, other, own[:-1], own + "x") if kind != "status" else ():
            assert set(grpc_codes(port, token).values()) == {grpc.StatusCode.UNAUTHENTICATED}, (kind, token)


def test_the_other_ports_only_show_status_without_secrets(application):
    shown = ""
    for port in (port for port, kind in application.kinds.items() if kind == "status"):
        assert fetch(port, "GET", "/metrics")[0] == 200
        ids = re.findall(r'"id":\s*"([^"]+)"', fetch(port, "GET", API)[1])
        for path in PAGES + [f"{API}/{id}/{page}" for id in ids for page in APPLICATION_PAGES]:
            shown += fetch(port, "GET", path)[1]
            assert {fetch(port, method, path)[0] for method in ("POST", "PUT", "DELETE")} <= {404, 405}
    assert not [secret for secret in (SECRET, *application.tokens) if secret in shown]
    assert "password=*********(redacted)" in shown or application.mode == "client-mode pod"


def test_other_users_can_enter_no_folder_and_reach_no_worker(application):
    folders, sockets = list(application.temporary.iterdir()), unix_sockets(application.pids)
    assert (folders and sockets) or application.mode == "client-mode pod"
    for folder in folders + [socket.parent for socket in sockets]:
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700, folder


def test_no_token_is_on_a_command_line_or_in_a_file(application):
    files = [Path(folder, name) for folder, _, names in os.walk(application.temporary) for name in names]
    for path in [Path(f"/proc/{pid}/cmdline") for pid in application.pids] + list(filter(Path.is_file, files)):
        assert not re.search("|".join(application.tokens).encode(), path.read_bytes()), path
