"""What crosses between `Bank` and its caller: results are redacted, and every fault is an RbankError."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from rbank.errors import RbankError
from rbank.text.redact import redacted

P = ParamSpec("P")
T = TypeVar("T")


# The least that each keyword may be, in any method. The commands' parser checks their flags.
LEAST = {
    **dict.fromkeys(("keep_last", "limit", "max_calls", "min_rate"), 0),
    **dict.fromkeys(("jobs", "max_insights", "max_items", "min_samples", "trials"), 1),
    **dict.fromkeys(("baseline_days", "recent_hours", "timeout"), 0.001),
    "max_runs": 2,
    "min_baseline": 3,
}


def operation(method: Callable[P, T]) -> Callable[P, T]:
    """For a method whose result is redacted already, because a mask could push it past a budget, say."""

    @wraps(method)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        _check(options)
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


def _check(options: Mapping[str, Any]) -> None:
    for name, value in options.items():
        if name in LEAST and value is not None and value < LEAST[name]:
            raise RbankError(f"{name} must be at least {LEAST[name]}, not {value}")
