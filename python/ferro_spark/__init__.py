"""Ferro's Python side: `session()`, the launcher, the gateway behind SparkContext, and the executors' workers."""

from ferro_spark.attach import StartError
from ferro_spark.interactive import session

__all__ = ["StartError", "session"]
