"""RDDs from the program's own collections."""

from collections.abc import Iterator

from pyspark import SparkContext

from ferro_spark.gateway.driver import REQUEST_BYTES
from ferro_spark.gateway.functions import as_frames, frames_of
from ferro_spark.gateway.lineage import Node, check_partition_count, concat_node, frames_node
from ferro_spark.worker.rdd.frames import join_pieces


def even_ranges(length: int, parts: int) -> list[range]:
    return [range(index * length // parts, (index + 1) * length // parts) for index in range(parts)]


def distribute(context: SparkContext, frames: list[bytes], slices: int) -> Node:
    if slices < 1:
        raise ValueError("Positive number of partitions required")
    check_partition_count(slices)
    partitions = [frames[part.start : part.stop] for part in even_ranges(len(frames), slices)]
    if sum(map(len, frames)) <= REQUEST_BYTES:
        return frames_node(partitions)
    if max(map(len, frames)) <= REQUEST_BYTES:
        return in_several_requests(partitions)
    pieces = [[piece for frame in partition for piece in pieces_of(frame)] for partition in partitions]
    return as_frames(frames_of(context, in_several_requests(pieces)).mapPartitions(join_pieces))


def pieces_of(frame: bytes) -> Iterator[bytes]:
    yield from (frame[start : start + REQUEST_BYTES] for start in range(0, len(frame), REQUEST_BYTES))
    yield b""


def in_several_requests(partitions: list[list[bytes]]) -> Node:
    """Each frame becomes a partition of one of several nodes, and a concatenation puts them together again."""
    requests: list[list[list[bytes]]] = [[]]
    layout: list[list[tuple[int, int]]] = []
    size = 0
    for partition in partitions:
        layout.append([])
        for frame in partition:
            if size >= REQUEST_BYTES:
                requests.append([])
                size = 0
            layout[-1].append((len(requests) - 1, len(requests[-1])))
            requests[-1].append([frame])
            size += len(frame)
    return concat_node([frames_node(request) for request in requests], layout)
