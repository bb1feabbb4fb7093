"""Which standing lessons and error lessons are given, and in what order."""

import re
from collections.abc import Sequence

from rbank.pool.items import StoredLesson
from rbank.retrieve.triggers import Triggered

# Such as `book_flight` or `getOrder`.
SERVICE_TOOL = r"[\w-]+_[\w-]+|[a-z]+[A-Z]\w*"


def newest_for_each_error(found: Sequence[Triggered]) -> list[Triggered]:
    """Without the learned lessons whose every error has a newer or a reworded one. The order stays."""
    answered = {error for each in found if each.lesson.reworded for error in each.errors}
    kept = set()
    for each in _newest_first(found):
        if not each.errors or not is_learned(each.lesson):
            kept.add(each)
        elif not each.errors <= answered:
            kept.add(each)
            answered |= each.errors
    return [each for each in found if each in kept]


def best_first(found: Sequence[Triggered]) -> list[StoredLesson]:
    """The user's rules, newest first. Then the rest by their weight, and of equals the newer."""
    newest = _newest_first(found)
    rules = [each for each in newest if each.lesson.users_rule]
    others = [each for each in newest if not each.lesson.users_rule]
    others.sort(key=_weight, reverse=True)
    return [each.lesson for each in rules + others]


def met_by_chance(lesson: StoredLesson) -> bool:
    """Whether it is an obstacle's lesson that has little to do with its task, and can wait for its error.

    Any task may run a command or read a file. Which of a service's tools is called does follow the request.
    """
    if lesson.found != "offline" or lesson.always or not lesson.on_error:
        return False
    return not any(re.fullmatch(SERVICE_TOOL, trigger.call) for trigger in lesson.on_error)


def _weight(found: Triggered) -> int:
    """Recurring counts for more than cost, so that one long struggle does not outrank a daily stumble."""
    runs = max(found.lesson.runs, 1) + found.votes.helpful - found.votes.harmful
    return runs * (runs + found.lesson.cost)


def _newest_first(found: Sequence[Triggered]) -> list[Triggered]:
    """Of two with one time, a written one comes before an obstacle's, and else the later in the pool."""
    return sorted(found, key=_recency)[::-1]


def _recency(found: Triggered) -> tuple[str, bool]:
    return found.lesson.time, found.lesson.found != "offline"


def is_learned(lesson: StoredLesson) -> bool:
    return not lesson.users_rule and not lesson.reworded and lesson.found not in ("typed", "imported")
