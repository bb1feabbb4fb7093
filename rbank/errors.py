"""The errors that front ends turn into one message and an exit code."""

from collections.abc import Sequence


class RbankError(Exception):
    """A wrong call, or an input or pool that cannot be read. The message says where, why and what to do."""

    exit_code = 2


class NoLessonError(RbankError):
    """A reply was read, and holds no lesson."""

    exit_code = 1


def raise_problems(problems: Sequence[str]) -> None:
    """For work that went on past some bad inputs, once it is done."""
    if problems:
        more = f"; and {len(problems) - 3:,} more" if len(problems) > 3 else ""
        raise RbankError("; ".join(problems[:3]) + more)
