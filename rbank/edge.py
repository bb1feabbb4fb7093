"""What crosses from the library to its caller: results are redacted, and every fault is an RbankError."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar, cast

from rbank.errors import RbankError
from rbank.text.redact import redact, redact_all

P = ParamSpec("P")
T = TypeVar("T")

# A task's text and its id come again with each of its lessons.
_redact_text = lru_cache(4096)(redact)


def operation(method: Callable[P, T]) -> Callable[P, T]:
    """For a method whose result is redacted already, because a mask could push it past a budget, say."""

    @wraps(method)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return method(*arguments, **options)
        except RbankError as error:
            error.args = (redact(str(error)),)
            raise
        except OSError as error:
            raise RbankError(redact(str(error))) from error
        except RecursionError as error:
            raise RbankError("the input is nested too deeply") from error

    return call


def redacting(method: Callable[P, T]) -> Callable[P, T]:
    """For a method that returns what a pool holds, which a person may have written by hand."""

    @wraps(method)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        return redacted(method(*arguments, **options))

    return operation(call)


def redacted(result: T) -> T:
    """A copy with every text redacted, through named tuples, dataclasses, lists and JSON objects."""
    return cast(T, _redacted(result))


def _redacted(value: Any) -> Any:
    if isinstance(value, str):
        return _redact_text(value)
    if not value:
        return value
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return type(value)(*map(_redacted, value))
    if isinstance(value, list | tuple):
        return type(value)(map(_redacted, value))
    if isinstance(value, dict):
        return redact_all(value)
    if hasattr(value, "__dataclass_fields__"):
        return type(value)(**{name: _redacted(field) for name, field in vars(value).items()})
    return value
