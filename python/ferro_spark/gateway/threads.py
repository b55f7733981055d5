"""Passes a thread's local properties on to the threads that it starts."""

import functools
import threading
from collections.abc import Callable
from typing import Any

from pyspark import InheritableThread

from ferro_spark.gateway.hooks import stock_inheritable_thread_target
from ferro_spark.gateway.patching import extends
from ferro_spark.gateway.properties import local_properties


def with_present_properties(function: Callable[..., Any]) -> Callable[..., Any]:
    values = dict(local_properties.values)

    @functools.wraps(function)
    def inheriting(*arguments: object, **options: object) -> Any:
        local_properties.values = dict(values)
        return function(*arguments, **options)

    return inheriting


def inheritable_thread_target(f: Any) -> Callable[..., Any]:
    """Takes a function, or a session whose tags the decorated function inherits too."""
    if callable(f):
        return with_present_properties(f)
    with_tags = stock_inheritable_thread_target(f)
    return lambda function: with_present_properties(with_tags(function))


@extends(InheritableThread)
def __init__(original: Any, self: Any, target: Any, *arguments: Any, session: Any = None, **options: Any) -> None:
    if session:
        original(self, target, *arguments, session=session, **options)
    else:
        threading.Thread.__init__(self, *arguments, target=target, **options)  # type: ignore[misc]


@extends(InheritableThread)
def start(original: Any, self: Any) -> None:
    self._target = with_present_properties(self._target)
    (original if hasattr(self, "_session") else threading.Thread.start)(self)
