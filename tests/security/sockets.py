"""The sockets on which a test's own processes listen, from /proc."""

import os
import struct
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path

TCP_LISTENING, UNIX_LISTENING = "0A", "00010000"


def rows_of(pids: list[int], table: str, inode_column: int) -> list[list[str]]:
    owned = set()
    for pid in pids:
        for descriptor in Path(f"/proc/{pid}/fd").glob("*"):
            with suppress(OSError):
                owned.add(os.readlink(descriptor))
    path = Path("/proc/net", table)
    rows = [line.split() for line in path.read_text().splitlines()[1:]] if path.exists() else []
    return [row for row in rows if f"socket:[{row[inode_column]}]" in owned]


def ports(pids: list[int]) -> dict[int, IPv4Address | IPv6Address]:
    """Each with the address that it is bound to."""
    found = {}
    for row in rows_of(pids, "tcp", 9) + rows_of(pids, "tcp6", 9):
        if row[3] == TCP_LISTENING:
            address, port = row[1].split(":")
            words = (struct.pack("=I", int(address[at : at + 8], 16)) for at in range(0, len(address), 8))
            found[int(port, 16)] = ip_address(b"".join(words))
    return found


def unix_sockets(pids: list[int]) -> list[Path]:
    return [Path(row[7]) for row in rows_of(pids, "unix", 6) if row[3] == UNIX_LISTENING]
