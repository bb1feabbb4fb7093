"""What crosses from the library to its caller: results are redacted, and every fault is an RbankError."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from rbank.errors import RbankError
from rbank.text.redact import redacted

P = ParamSpec("P")
T = TypeVar("T")


def operation(method: Callable[P, T]) -> Callable[P, T]:
    """For a method whose result is redacted already, because a mask could push it past a budget, say."""

    @wraps(method)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return method(*arguments, **options)
        except RbankError as error:
            error.args = redacted(error.args)
            raise
        except OSError as error:
            raise RbankError(redacted(str(error))) from error
        except RecursionError as error:
            raise RbankError("the input is nested too deeply") from error

    return call


def redacting(method: Callable[P, T]) -> Callable[P, T]:
    """For a method that returns what a pool holds, which a person may have written by hand."""

    @wraps(method)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        return redacted(method(*arguments, **options))

    return operation(call)
