"""Which server a k8s:// master reaches, and with what. The servers here only refuse; tests/e2e has a real one."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

REFUSAL = json.dumps({"kind": "Status", "status": "Failure", "code": 403, "message": "not for you"})
CONFLICT = json.dumps({"kind": "Status", "status": "Failure", "code": 409, "reason": "Conflict"})


class Refusing(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path.split("/")[5], self.headers["Authorization"]))
        self.send_response(self.server.code)
        self.end_headers()
        self.wfile.write(REFUSAL.encode() if self.server.code == 403 else b"404 page not found\n")

    def log_message(self, *_):
        pass


class Taking(Refusing):
    """Takes the application, and gives its Secret the answers in `for_secrets`."""

    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        sent["metadata"]["uid"] = "an-id"
        code, answer = self.server.for_secrets.pop(0) if "/secrets" in self.path else (201, json.dumps(sent))
        self.send_response(code)
        self.end_headers()
        self.wfile.write(answer.encode())


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.requests, server.code = [], 403
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def attempt(submit, server):
    """The server is known under two names, one for each context."""
    port = server.server_port
    hosts = {"other": "localhost", "current": "127.0.0.1"}
    config = {
        "current-context": "current",
        "clusters": [{"name": name, "cluster": {"server": f"http://{host}:{port}"}} for name, host in hosts.items()],
        "users": [{"name": name, "user": {"token": name}} for name in hosts],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": name}} for name in hosts],
    }

    def attempt(master, *settings, hidden=(), **variables):
        known = config | {"contexts": [context for context in config["contexts"] if context["name"] not in hidden]}
        flags = [f"--conf=spark.kubernetes.{setting}" for setting in settings]
        variables["KUBECONFIG"] = str(submit.write(json.dumps(known), "kubeconfig"))
        done = submit(f"--master=k8s://{master.format(port)}", *flags, submit.write(""), **variables)
        assert done.returncode == 1
        return done.stderr

    return attempt


@pytest.mark.parametrize(
    ("master", "settings", "namespace", "token"),
    [
        ("", [], "current", "current"),
        ("", ["context=other"], "other", "other"),
        ("http://localhost:{}/", [], "other", "other"),
        ("http://localhost:{}", ["context=current", "namespace=named"], "named", "current"),
        ("http://localhost:{}", ["authenticate.submission.oauthToken=given"], "other", "given"),
    ],
)
def test_the_master_and_the_settings_choose_the_context(attempt, server, master, settings, namespace, token):
    message = attempt(master, *settings)
    assert message == f"ferro: cannot create a SparkApplication in the namespace {namespace}: not for you\n"
    assert server.requests == [(namespace, f"Bearer {token}")]


def test_a_server_that_the_kubeconfig_does_not_know_gets_none_of_its_credentials(attempt, server):
    attempt("http://localhost:{}", hidden=["other"])
    assert "no context of the kubeconfig has the server https://localhost:" in attempt("localhost:{}")
    assert server.requests == [("default", None)]


def test_a_namespace_is_only_a_name(attempt, server):
    assert "'a/../b' is not the name of a namespace" in attempt("", "namespace=a/../b")
    assert server.requests == []


def test_a_cluster_without_the_resource_says_what_to_install(attempt, server):
    server.code = 404
    assert attempt("").endswith("install Ferro's chart\n")


def test_a_proxy_in_the_environment_spares_the_hosts_that_it_should(attempt, server):
    assert "not for you" in attempt("", HTTPS_PROXY=f"http://localhost:{server.server_port}", NO_PROXY="127.0.0.1")


def test_a_secret_that_collides_with_a_quotas_bookkeeping_is_sent_again(attempt, server):
    server.RequestHandlerClass, server.for_secrets = Taking, [(409, CONFLICT), (409, CONFLICT), (403, REFUSAL)]
    assert "cannot create the Secret that goes with the application: not for you" in attempt("")
    assert server.for_secrets == []
