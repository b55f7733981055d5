"""Puts functions in the place of PySpark's. A function's name, less a final underscore, says which."""

import functools
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from pyspark.errors import PySparkNotImplementedError

F = TypeVar("F", bound=Callable[..., Any])


def replaces(owner: object) -> Callable[[F], F]:
    return extends(owner, pass_original=False)


def extends(owner: object, pass_original: bool = True) -> Callable[[F], F]:
    """The function gets the one that it replaces as its first argument."""

    def install(function: F) -> F:
        name = function.__name__ if function.__name__.endswith("__") else function.__name__.removesuffix("_")
        original = getattr(owner, name)
        target = functools.partial(function, original) if pass_original else function

        @functools.wraps(original)
        def replacement(*arguments: Any, **options: Any) -> Any:
            return target(*arguments, **options)

        setattr(owner, name, replacement)
        return function

    return install


def refuse(feature: str) -> NoReturn:
    raise PySparkNotImplementedError(f"[UNSUPPORTED_FEATURE] Ferro does not support {feature}.")


def refuse_methods(owner: object, names: list[str], feature: str) -> None:
    for name in names:

        def method(*_arguments: object, **_options: object) -> NoReturn:
            refuse(feature)

        method.__name__ = name
        replaces(owner)(method)
