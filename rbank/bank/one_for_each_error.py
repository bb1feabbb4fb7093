"""Settles an obstacle's lesson against those that an agent or a model wrote for the same error."""

from collections import defaultdict

from rbank.bank.keep_true import time_of
from rbank.pool.curation import LIVE, OUTDATED, STALE
from rbank.pool.items import StoredLesson, as_text
from rbank.pool.ledger import Ledger
from rbank.transcripts.failure import Failure

# An error's signature, with the command where that says too little.
Error = tuple[str, str]


class WrittenLessons:
    """A pool's notes and models' lessons, by project and error. What a person vouches for is left out."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._by_error: dict[tuple[str, Error], list[StoredLesson]] = defaultdict(list)
        for lesson in ledger.in_state(LIVE, OUTDATED):
            if lesson.found in ("noted", "model") and not self._is_vouched_for(lesson):
                for error in _errors(lesson):
                    self._by_error[lesson.project, error].append(lesson)

    def settle(self, key: str, state: str, by: str, *, has_new_runs: bool) -> tuple[str, str]:
        """Mark the rivals of this obstacle's lesson. Returns its own state, and what outdates it."""
        ledger, own = self._ledger, self._ledger.lessons[key]
        rivals = self._rivals(own)
        held_by = self._outdated_by(key)
        heir = ledger.lessons.get(held_by)
        if held_by and heir not in rivals and not (heir and ledger.is_obstacle(held_by)):
            if heir and self._is_vouched_for(heir):
                return OUTDATED, held_by
            # To forget or replace the newer lesson is not to want the older one back.
            if state == LIVE and not has_new_runs:
                return OUTDATED, held_by

        if state == STALE:
            for rival in rivals:
                ledger.mark(rival.key, STALE)
        if state != LIVE or own.reworded:
            return state, by
        # Of two from one run, the one that was written with the run in view is the better.
        newer = [rival for rival in rivals if time_of(rival, ledger) >= time_of(own, ledger)]
        for rival in rivals:
            if rival not in newer:
                ledger.mark(rival.key, OUTDATED, by=key)
            elif self._outdated_by(rival.key) == key:
                ledger.mark(rival.key, LIVE)
        # A lesson that waits for the error cannot stand in for one that forewarns of it.
        heirs = [rival for rival in newer if _errors(own) <= _errors(rival) and rival.always >= own.always]
        if heirs:
            return OUTDATED, max(heirs, key=lambda rival: (time_of(rival, ledger), rival.key)).key
        return state, by

    def _rivals(self, own: StoredLesson) -> list[StoredLesson]:
        """Those for no other error than its own that are in use, or would be but for it."""
        errors = _errors(own) if self._by_error else set()
        found = dict.fromkeys(
            lesson for error in sorted(errors) for lesson in self._by_error.get((own.project, error), ())
        )
        return [
            lesson
            for lesson in found
            if _errors(lesson) <= errors
            and (self._ledger.state(lesson.key) == LIVE or self._outdated_by(lesson.key) == own.key)
        ]

    def _outdated_by(self, key: str) -> str:
        is_outdated = self._ledger.state(key) == OUTDATED
        return as_text(self._ledger.marks[key].get("by")) if is_outdated else ""

    def _is_vouched_for(self, lesson: StoredLesson) -> bool:
        return lesson.users_rule or lesson.reworded or self._ledger.is_accepted(lesson.key)


def _errors(lesson: StoredLesson) -> set[Error]:
    failures = [(Failure(trigger.error), trigger.call) for trigger in lesson.on_error]
    return {(failure.signature, call if failure.is_vague else "") for failure, call in failures}
