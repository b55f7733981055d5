"""A worker's socket. A message is a tag, a big-endian 32-bit length and the bytes."""

import socket
import struct
from collections import deque
from collections.abc import Iterator

CALL, PAYLOAD, DATA, ACCUMULATORS, QUESTION, ANSWER, EXCEPTION, END = b"CPDAQRXE"
HEADER = struct.Struct("!BI")
BUFFER_BYTES = 64 << 10


class Closed(BaseException):
    """The executor has gone. No handler in a user's function should catch this."""


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        # Room for a few batches lets the executor and this process work at the same time.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 20)
        self._reader = connection.makefile("rb", BUFFER_BYTES)
        self._writer = connection.makefile("wb", BUFFER_BYTES)
        self._input_ended = True
        # Input that came while an answer was awaited.
        self._set_aside: deque[tuple[int, bytes]] = deque()

    def receive(self) -> tuple[int, bytes]:
        tag, data = self._set_aside.popleft() if self._set_aside else self._read_message()
        self._input_ended = tag == END
        return tag, data

    def ask(self, question: bytes) -> bytes:
        self.finish(QUESTION, question)
        while (message := self._read_message())[0] != ANSWER:
            self._set_aside.append(message)
        return message[1]

    def inputs(self) -> Iterator[bytes]:
        """What is left of the current call's input."""
        while not self._input_ended:
            tag, data = self.receive()
            if tag == DATA:
                yield data

    def send(self, tag: int, data: bytes) -> None:
        self._writer.write(HEADER.pack(tag, len(data)))
        self._writer.write(data)

    def finish(self, tag: int, data: bytes = b"") -> None:
        self.send(tag, data)
        self._writer.flush()

    def _read_message(self) -> tuple[int, bytes]:
        tag, length = HEADER.unpack(self._read(HEADER.size))
        return tag, self._read(length)

    def _read(self, count: int) -> bytes:
        data = self._reader.read(count)
        if len(data) < count:
            raise Closed
        return data
