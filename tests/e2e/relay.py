"""Passes connections on to a server, and breaks them when told, as a load balancer may."""

import socket
import socketserver
import threading
import urllib.parse
from contextlib import suppress


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, url: str) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.target, self.port = urllib.parse.urlsplit(url), self.server_address[1]
        self.connections: list[socket.socket] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, near: socket.socket, _address: object) -> None:  # type: ignore[override]
        with socket.create_connection((self.target.hostname, self.target.port or 443)) as far:
            self.connections += [near, far]
            threading.Thread(target=copy, args=(far, near), daemon=True).start()
            copy(near, far)

    def break_connections(self) -> None:
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


def copy(source: socket.socket, destination: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 16):
            destination.sendall(data)
        destination.shutdown(socket.SHUT_WR)
