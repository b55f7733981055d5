"""Ties Spark Connect sessions to the SparkContext, as classic sessions are tied to theirs."""

import os
from collections.abc import Callable
from typing import Any

from pyspark import SparkContext
from pyspark.sql import SparkSession as ClassicSession
from pyspark.sql import SQLContext
from pyspark.sql.connect.session import SparkSession

from ferro_spark.gateway.patching import extends, replaces


def current() -> SparkSession | None:
    return SparkSession.getActiveSession() or SparkSession._get_default_session()


def current_settings() -> dict[str, str]:
    session = current()
    return {key: value for key, value in session.conf.getAll.items() if value is not None} if session else {}


def context_of(_session: SparkSession) -> SparkContext:
    return SparkContext.getOrCreate()


def stop_all() -> None:
    while session := current():
        stop_session_alone(session)


stop_session_alone = SparkSession.stop


@replaces(SparkSession)
def stop(self: SparkSession) -> None:
    was_running = not self.is_stopped
    stop_session_alone(self)
    if was_running and (context := SparkContext._active_spark_context):
        context.stop()


@extends(ClassicSession.Builder)
def getOrCreate(original: Callable[[Any], Any], self: Any) -> Any:
    """PySpark refuses to make a Connect session while a context is active."""
    context = SparkContext._active_spark_context
    if not context:
        return original(self)
    inherited = {} if current() else dict(context._conf.getAll())
    options = inherited | {"spark.remote": os.environ["SPARK_REMOTE"]} | self._options
    return SparkSession.builder.config(map=options).getOrCreate()


def session_for_context(_class: type, *_arguments: object, **_options: object) -> Any:
    """`SparkSession(sc)`. Python skips the classic __init__, since the result is of another class."""
    return ClassicSession.builder.getOrCreate()


ClassicSession.__new__ = staticmethod(session_for_context)  # type: ignore[method-assign, assignment]


@replaces(SQLContext)
def __init__(self: Any, sparkContext: SparkContext, sparkSession: Any = None, jsqlContext: object = None) -> None:
    self._sc, self.sparkSession = sparkContext, sparkSession or ClassicSession.builder.getOrCreate()
