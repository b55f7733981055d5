"""Writes records in Kafka's own protocol, because no client will send a header whose key is not UTF-8."""

import socket
import struct
import time

from waiting import wait_until

PRODUCE, METADATA = 0, 3
Headers = dict[bytes, bytes | None]


def varint(number: int) -> bytes:
    rest, encoded = number << 1 if number >= 0 else ~(number << 1), b""
    while rest > 0x7F:
        encoded, rest = encoded + bytes([rest & 0x7F | 0x80]), rest >> 7
    return encoded + bytes([rest])


def sized(data: bytes | None) -> bytes:
    return varint(-1) if data is None else varint(len(data)) + data


def crc32c(data: bytes) -> int:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


def batch(records: list[tuple[bytes | None, Headers]]) -> bytes:
    now = int(time.time() * 1000)
    body = struct.pack(">hiqqqhii", 0, len(records) - 1, now, now, -1, -1, -1, len(records))
    for offset, (value, headers) in enumerate(records):
        pairs = b"".join(sized(key) + sized(header) for key, header in headers.items())
        body += sized(b"\0\0" + varint(offset) + sized(None) + sized(value) + varint(len(headers)) + pairs)
    return struct.pack(">qiibI", 0, len(body) + 9, -1, 2, crc32c(body)) + body


def produce(address: str, topic: str, records: list[tuple[bytes | None, Headers]]) -> None:
    """Appends each value, with its headers, to partition 0. The topic is created if need be."""
    host, port = address.split(":")
    topics, data = struct.pack(">ih", 1, len(topic)) + topic.encode(), batch(records)
    with socket.create_connection((host, int(port))) as connection, connection.makefile("rb") as responses:

        def call(api: int, version: int, body: bytes) -> bytes:
            connection.sendall(struct.pack(">ihhih", len(body) + 10, api, version, 0, -1) + body)
            return responses.read(int.from_bytes(responses.read(4), "big"))[4:]

        def is_accepted() -> bool:
            call(METADATA, 4, topics + b"\1")
            request = struct.pack(">hhi", -1, 1, 60_000) + topics + struct.pack(">iii", 1, 0, len(data)) + data
            return call(PRODUCE, 3, request)[len(topics) + 8 :].startswith(b"\0\0")

        wait_until(is_accepted, what="the broker to accept the records")
