"""The blocks that one `Bank` gave out, since a run's messages often leave out its system prompt."""

import threading
from collections import deque
from dataclasses import dataclass

from rbank.text.memory_tag import Marker, opening_tags, strip_blocks

REMEMBERED = 2000


@dataclass(slots=True)
class Handout:
    # The hash of the task, or of the failed call's output.
    asked: int
    for_error: bool
    # The block's opening tag. Empty if there was nothing to give.
    tag: str
    marker: Marker
    # A run that was learned has accounted for it.
    claimed: bool = False


class Handouts:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._recent: deque[Handout] = deque(maxlen=REMEMBERED)
        self._gave_lessons_at_start = False
        self._lock = threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._recent)

    def add(self, asked: str, block: str, marker: Marker, *, for_error: bool) -> None:
        tag = block.partition("\n")[0] if marker.used or marker.withheld else ""
        with self._lock:
            if tag or not for_error:
                self._recent.append(Handout(_hash(asked), for_error, tag, marker))
            if tag and not for_error:
                self._gave_lessons_at_start = True

    def claim(self, prompts: list[str], results: list[str]) -> list[Marker] | None:
        """The blocks of the run with these prompts and tool results. None if nothing says which it had."""
        tasks = {_hash(text) for text in prompts if text.strip()}
        with self._lock:
            at_start = self._claim_start(tasks, _tags_in(prompts))
            at_errors = self._claim_errors(set(map(_hash, results)), _tags_in(results))
        return None if at_start is None else at_start + at_errors

    def _claim_start(self, tasks: set[int], shown: set[str]) -> list[Marker] | None:
        for_tasks = [each for each in self._recent if not each.for_error]
        waiting = [each for each in for_tasks if each.asked in tasks and not each.claimed]
        # A block for an error says nothing of how the run began.
        shown -= {each.tag for each in self._recent if each.for_error} - {each.tag for each in for_tasks}
        if shown:
            _take([each for each in waiting if each.tag in shown])
            return []
        if _is_certain(waiting):
            return _take(waiting)
        for each in waiting:
            each.claimed = True
        return None if self._gave_lessons_at_start else []

    def _claim_errors(self, outputs: set[int], shown: set[str]) -> list[Marker]:
        """A block in a tool's result counts only here: anywhere else it may be from a file that was read."""
        for_errors = [each for each in self._recent if each.for_error]
        markers = list({each.tag: each.marker for each in for_errors if each.tag in shown}.values())
        for output in outputs & {each.asked for each in for_errors}:
            waiting = [each for each in for_errors if each.asked == output and not each.claimed]
            if _is_certain(waiting):
                markers += _take(waiting)
        return markers


def _is_certain(waiting: list[Handout]) -> bool:
    """Under a holdout, a guess could put a run in the wrong arm."""
    return len({each.tag for each in waiting}) == 1 and waiting[0].marker.holdout is None


def _take(waiting: list[Handout]) -> list[Marker]:
    if not waiting:
        return []
    waiting[0].claimed = True
    return [waiting[0].marker]


def _tags_in(texts: list[str]) -> set[str]:
    return {tag for text in texts for tag in opening_tags(text)}


def _hash(text: str) -> int:
    return hash(strip_blocks(text).strip())
