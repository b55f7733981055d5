"""The graph of RDDs. A node is what PySpark knows as an RDD's `_jrdd`; the driver learns of it when a job needs it."""

import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence

from pyspark import StorageLevel
from pyspark.errors import IllegalArgumentException, UnsupportedOperationException

from ferro_spark.gateway import driver
from ferro_spark.gateway.call_sites import call_site

# From the parents' ids to the fields and frames that define a node.
Recipe = Callable[[list[int]], driver.Packet]
# Where Spark has another name for a kind of node.
TITLES = {"frames": "ParallelCollection", "shuffle": "Shuffled", "concat": "Union", "files": "Hadoop"}
MOST_PARTITIONS = 1_000_000

definitions: "weakref.WeakSet[Definition]" = weakref.WeakSet()
defining = threading.RLock()


def check_partition_count(count: int) -> None:
    """The driver has the same limit, but the program would fill its memory before it came to ask."""
    if count > MOST_PARTITIONS:
        raise IllegalArgumentException(f"[INVALID_PARTITION_COUNT] An RDD has at most {MOST_PARTITIONS} partitions.")


class Definition:
    """An RDD that the driver knows. The driver may forget it when this object goes."""

    def __init__(self, needs: Sequence[object] = ()) -> None:
        self.id = driver.fresh_id()
        self.needs = needs
        self.release = weakref.finalize(self, driver.unused_rdds.append, self.id)
        definitions.add(self)


class Node:
    def __init__(
        self,
        kind: str,
        size: Callable[[], int],
        recipe: Recipe | None,
        parents: Sequence["Node"] = (),
        broadcasts: Sequence[object] = (),
    ) -> None:
        # `size` counts the partitions. It is a function because files are listed no sooner than they must be.
        self.kind, self.size, self.recipe, self.parents, self.broadcasts = kind, size, recipe, parents, broadcasts
        self.call_site = call_site()
        self.number = driver.fresh_id()
        self.is_barrier: bool = kind != "shuffle" and any(parent.is_barrier for parent in parents)
        self.definition: Definition | None = None
        self.label: str | None = None
        self.level = StorageLevel.NONE
        # Runs ahead of the first job that needs this node.
        self.make_checkpoint: Callable[[Node], None] | None = None
        self.checkpoint_file: str | None = None
        self.locally_checkpointed = False

    def lineage(self) -> Iterator["Node"]:
        """This node and its ancestors, once each, parents first. It may be far deeper than Python's stack."""
        seen, path = {self}, [(self, iter(self.parents))]
        while path:
            parent = next(path[-1][1], None)
            if parent is None:
                yield path.pop()[0]
            elif parent not in seen:
                seen.add(parent)
                path.append((parent, iter(parent.parents)))

    def define(self) -> Definition:
        """Makes this node ready to be computed."""
        for node in list(self.lineage()):
            if make_checkpoint := node.make_checkpoint:
                node.make_checkpoint = None
                try:
                    make_checkpoint(node)
                except BaseException:
                    node.make_checkpoint = make_checkpoint
                    raise
        with defining:
            for node in self.lineage():
                node._send()
            assert self.definition
            return self.definition

    def _send(self) -> None:
        if not self.recipe:
            return
        parents = [parent.definition for parent in self.parents if parent.definition]
        fields, frames = self.recipe([parent.id for parent in parents])
        definition = Definition([*parents, *self.broadcasts])
        driver.call("define", frames, id=definition.id, name=self.call_site, node={"kind": self.kind, **fields})
        self.definition, self.recipe = definition, None
        if self.is_persisted:
            self._send_level()

    def _set_level(self, level: StorageLevel) -> None:
        with defining:
            was_persisted, self.level = self.is_persisted, level
            if self.is_persisted != was_persisted:
                self._send_level()

    def _send_level(self) -> None:
        if self.definition:
            driver.call("persist", id=self.definition.id, on=self.is_persisted)

    @property
    def is_persisted(self) -> bool:
        return self.level.useMemory or self.level.useDisk

    def become(self, other: "Node") -> None:
        """Takes the other's lineage for its own."""
        with defining:
            self.kind, self.recipe, self.parents = other.kind, other.recipe, other.parents
            self.broadcasts, self.definition = other.broadcasts, other.definition

    # PySpark calls the rest.

    def persist(self, level: StorageLevel) -> None:
        if self.is_persisted and str(level) != str(self.level):
            raise UnsupportedOperationException("Cannot change an RDD's storage level. Unpersist it first.")
        self._set_level(level)

    def unpersist(self, _blocking: bool) -> None:
        self._set_level(StorageLevel.NONE)

    def rdd(self) -> "Node":
        return self

    asJavaRDD = partitions = rdd

    def id(self) -> int:
        return self.number

    def name(self) -> str | None:
        return self.label

    def setName(self, name: str) -> None:
        self.label = name

    def isBarrier(self) -> bool:
        return self.is_barrier

    def getResourceProfile(self) -> None:
        return None

    def toString(self) -> str:
        return f"{self.label or ''} {TITLES.get(self.kind, self.kind.capitalize())}RDD[{self.number}]".lstrip()

    def toDebugString(self) -> str:
        def line(node: Node) -> str:
            parents = ", ".join(str(parent.number) for parent in node.parents)
            level = f" [{node.level}]" if node.is_persisted else ""
            return f"({node.size()}) {node.toString()}{level}{parents and ' from '}{parents}"

        return "\n".join(map(line, reversed(list(self.lineage()))))


def frames_node(partitions: list[list[bytes]]) -> Node:
    """Frames that the program holds. It lets go of them once the driver has them."""
    count = len(partitions)
    return Node("frames", lambda: count, lambda _: frames_recipe(partitions))


def frames_recipe(partitions: list[list[bytes]]) -> driver.Packet:
    return {"counts": [len(frames) for frames in partitions]}, [frame for frames in partitions for frame in frames]


def python_node(parent: Node, fields: driver.Header, command: bytes, broadcasts: Sequence[object]) -> Node:
    node = Node("python", parent.size, lambda ids: ({"parent": ids[0], **fields}, [command]), [parent], broadcasts)
    node.is_barrier = fields["barrier"]
    return node


def shuffle_node(parent: Node, partitions: int) -> Node:
    return Node("shuffle", lambda: partitions, lambda ids: ({"parent": ids[0], "partitions": partitions}, []), [parent])


def concat_node(parents: Sequence[Node], partitions: Iterable[Iterable[tuple[int, int]]]) -> Node:
    """Each partition is a run of (a parent's index, one of its partitions)."""
    layout = [list(parts) for parts in partitions]
    count = len(layout)
    return Node("concat", lambda: count, lambda ids: ({"parents": ids, "partitions": layout}, []), parents)


def pair_node(left: Node, right: Node, partitions: Iterable[tuple[int, int]], cartesian: bool) -> Node:
    fields = {"partitions": (layout := list(partitions)), "cartesian": cartesian}
    count = len(layout)
    return Node("pair", lambda: count, lambda ids: ({"left": ids[0], "right": ids[1], **fields}, []), [left, right])
