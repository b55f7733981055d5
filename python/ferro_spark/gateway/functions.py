"""Turns a chain of Python functions into a node of the lineage."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pyspark import RDD, SparkContext
from pyspark.core.rdd import PipelinedRDD
from pyspark.serializers import CloudPickleSerializer, NoOpSerializer

from ferro_spark.gateway.lineage import Node, python_node

# A larger function goes to each executor once, rather than with every stage and task.
LARGEST_INLINE_FUNCTION = 1 << 20


def function_node(rdd: Any, serializer: object, **fields: object) -> Node:
    """`rdd` is a PipelinedRDD: its function takes in those of the RDDs before it, back to `_prev_jrdd`."""
    context, pickles = rdd.ctx, CloudPickleSerializer()
    with context._pickled_broadcast_vars.pickled() as broadcasts:
        command = pickles.dumps((rdd.func, rdd._prev_jrdd_deserializer, serializer))
        if len(command) > LARGEST_INLINE_FUNCTION:
            command = pickles.dumps(context.broadcast(command))
    spec = {"module": "rdd", "python": context.pythonVer, "environment": context.environment}
    return python_node(rdd._prev_jrdd, {"spec": spec, "barrier": rdd.is_barrier, **fields}, command, list(broadcasts))


def node_of(rdd: Any) -> Node:
    node: Node = rdd._jrdd_val or function_node(rdd, rdd._jrdd_deserializer)
    rdd._jrdd_val = node
    return node


PipelinedRDD._jrdd = property(node_of)  # type: ignore[method-assign, assignment]


def as_frames(rdd: RDD[bytes], **fields: object) -> Node:
    """A node whose frames are this pipelined RDD's rows."""
    return function_node(rdd, NoOpSerializer(), **fields)


def frames_of(context: SparkContext, node: Node) -> RDD[bytes]:
    return RDD(node, context, NoOpSerializer())


def chain_on(rdd: RDD[Any], function: Callable[..., Any], *first: object, keeps_keys: bool = False) -> RDD[Any]:
    """`function` is one of the worker's, so only its name is pickled. It gets `first`, the partition and the rows."""
    return rdd.mapPartitionsWithIndex(partial(function, *first), keeps_keys)
