"""How a long operation reports its progress without printing."""

from collections.abc import Callable

# Called with the steps done and the steps in all.
Progress = Callable[[int, int], None]


def silent(done: int, total: int) -> None:
    """The progress report of a caller that wants none."""


def stage(progress: Progress, index: int, stages: int) -> Progress:
    """The report for one of several stages that fill one bar."""
    return lambda done, total: progress(index * total + done, stages * total)
