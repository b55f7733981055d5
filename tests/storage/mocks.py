"""A server on loopback that answers as a test tells it, for what a real S3 server will not do on demand."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# The status, the headers and the body. With none, the request is left waiting.
Answer = tuple[int, dict[str, str], str] | None

EMPTY_FOLDER = """<ListBucketResult><Contents><Key>folder/</Key><Size>0</Size>
<LastModified>2024-01-01T00:00:00Z</LastModified></Contents></ListBucketResult>"""


@contextmanager
def mock_server(answer: Callable[[BaseHTTPRequestHandler], Answer]) -> Iterator[int]:
    """Gives the port."""
    ended = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if not (given := answer(self)):
                ended.wait()
                return
            status, headers, body = given
            self.send_response(status)
            for name, value in ({"Content-Length": str(len(body))} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body.encode())

        do_HEAD = do_PUT = do_POST = do_GET

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server.server_port
        finally:
            ended.set()
            server.shutdown()
