"""Stands between Ferro and the S3 server, to refuse chosen requests and to see which uploads are open."""

import contextlib
import http.client
import re
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class Proxy(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, upstream: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream = urlsplit(upstream).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.open_uploads: set[str] = set()
        self.actions: list[str] = []
        # Asked with each request's action and target. It may block, to hold the request up.
        self.refuses: Callable[[str, str], bool] = lambda action, target: False
        # Asked with each request's action. Such a request is carried out, but its answer is lost.
        self.loses_answer: Callable[[str], bool] = lambda action: False
        # Asked with each request to delete. Such a request succeeds, but every key in it fails.
        self.fails_keys: Callable[[], bool] = lambda: False

    def handle_error(self, *_: object) -> None:
        """Tests kill clients in the middle of requests."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Proxy

    def relay(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        query = parse_qs(urlsplit(self.path).query, keep_blank_values=True)
        action = self.action(query)
        self.server.actions.append(action)
        if self.server.refuses(action, self.path):
            denial = b"<Error><Code>AccessDenied</Code></Error>"
            return self.answer(403, [("Content-Length", str(len(denial)))], denial)
        if action == "delete" and self.server.fails_keys():
            keys = re.findall(b"<Key>.*?</Key>", body)
            errors = b"".join(b"<Error>%s<Code>InternalError</Code><Message/></Error>" % key for key in keys)
            result = b"<DeleteResult>%s</DeleteResult>" % errors
            return self.answer(200, [("Content-Length", str(len(result)))], result)
        with contextlib.closing(http.client.HTTPConnection(self.server.upstream)) as upstream:
            upstream.request(self.command, self.path, body, dict(self.headers))
            response = upstream.getresponse()
            contents = response.read()
        if action == "open":
            self.server.open_uploads.update(re.findall("<UploadId>(.*)</UploadId>", contents.decode()))
        elif action in ("complete", "abort") and response.status < 300:
            self.server.open_uploads.difference_update(query["uploadId"])
        if self.server.loses_answer(action):
            return self.answer(503, [("Content-Length", "0")], b"")
        headers = dict(response.getheaders())
        if headers.pop("Transfer-Encoding", None):
            headers["Content-Length"] = str(len(contents))
        return self.answer(response.status, list(headers.items()), contents)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def action(self, query: dict[str, list[str]]) -> str:
        if self.headers["x-amz-copy-source"]:
            return "copy"
        if "uploadId" in query:
            return {"PUT": "part", "POST": "complete", "DELETE": "abort"}[self.command]
        if self.command == "POST":
            return "open" if "uploads" in query else "delete"
        return self.command.lower()

    def answer(self, status: int, headers: list[tuple[str, str]], contents: bytes) -> None:
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else contents)

    def log_message(self, format: str, *arguments: object) -> None:
        pass


@contextlib.contextmanager
def proxy_to(upstream: str) -> Iterator[Proxy]:
    with Proxy(upstream) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
