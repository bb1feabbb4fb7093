"""Works out the lessons of one project's obstacles, and the state of each, from its episodes alone."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from rbank.obstacles.record import BEFORE, HEED, INSTEAD, KNOWN, WITHOUT, Meeting
from rbank.obstacles.stale import has_gone
from rbank.obstacles.weigh import AGREEMENT, Choice, History, Obstacle, choose
from rbank.obstacles.wording import lesson_for
from rbank.pool import items
from rbank.pool.curation import LIVE, OUTDATED, PROPOSED, STALE
from rbank.pool.lessons import Lesson
from rbank.text.plain import digest

# A project with many broken tests must not fill the block with them.
MOST_KNOWN_FAILURES = 2


class Derived(NamedTuple):
    key: str
    lesson: Lesson
    state: str
    # Of an outdated lesson: the newer one's key.
    by: str = ""
    # A better supported lesson gives the same remedy for another error.
    is_repeat: bool = False


def derive(history: History, banned: Collection[str] = ()) -> list[Derived]:
    """One lesson for each obstacle that has a remedy, the best supported first."""
    obstacles = history.obstacles()
    obstacles += _by_flag(obstacles)
    solved = [(each, each.choice) for each in obstacles if each.choice]
    # A ban goes first, so that the same advice does not come back under another error.
    solved.sort(key=lambda pair: (pair[0].key not in banned, -pair[1].votes, -pair[0].steps, pair[0].key))
    replacements = _replacements(solved)
    found: list[Derived] = []
    points: list[tuple[str, ...]] = []
    seen: set[tuple[str, ...]] = set()
    recurring = _recurring_points(solved)
    for obstacle, choice in solved:
        lesson = lesson_for(obstacle, choice)
        point = _point(obstacle, choice)
        if point in recurring:
            lesson = lesson._replace(tags={**lesson.tags, items.ALWAYS: True})
        state, by = _state(obstacle, choice, lesson, replacements)
        known = sum(each[0] == KNOWN for each in points) if point[0] == KNOWN else 0
        is_repeat = point in seen
        seen.add(point)
        if point in points or known >= MOST_KNOWN_FAILURES:
            lesson = lesson.without(items.ALWAYS)
        elif obstacle.key in banned or (state == LIVE and items.ALWAYS in lesson.tags):
            points.append(point)
        if obstacle.key not in banned:
            found.append(Derived(obstacle.key, lesson.without(items.PROPOSED), state, by, is_repeat))
            found += _former_remedy(obstacle, choice)
    return found


def _by_flag(obstacles: list[Obstacle]) -> list[Obstacle]:
    """Failures that differ, as those of two tests do, are one obstacle if one flag got past them all."""
    found: dict[str, Obstacle] = {}
    # Failures that each have a lesson need no other.
    needed = set()
    for obstacle in obstacles:
        if any(met.meeting.passed_unaided for met in obstacle.met):
            continue
        for met in obstacle.met:
            if flag := _flag(met.meeting):
                name = f"{_program(met.meeting)} needs {flag}"
                found.setdefault(name, Obstacle(obstacle.history, name)).met.append(met)
                if not obstacle.choice:
                    needed.add(name)
    pooled = [obstacle for obstacle in found.values() if obstacle.name in needed]
    for obstacle in pooled:
        obstacle.met.sort(key=lambda met: met.order)
    return [
        each for each in pooled if each.choice and each.choice.remedy.how == INSTEAD and each.choice.votes > 1
    ]


def _flag(meeting: Meeting) -> str:
    """The long flag or the variable that its first remedy turns on, or "". A letter means too many things."""
    remedy = next((each for each in meeting.remedies if each.how == INSTEAD), None)
    key = remedy.keys[0] if remedy and remedy.keys else ""
    return key if re.match(r"--\w|\w+=", key.removeprefix(WITHOUT)) else ""


def _program(meeting: Meeting) -> str:
    """Whatever launched it. Those that the project has built count as one."""
    program = re.sub(r"^(?:npx|\S+ -m) ", "", meeting.call).partition(" ")[0]
    return "a built program" if "/" in program else program


def _state(
    obstacle: Obstacle, choice: Choice, lesson: Lesson, replacements: dict[str, Obstacle]
) -> tuple[str, str]:
    if items.PROPOSED in lesson.tags:
        return PROPOSED, ""
    # What it advises has since failed in its turn.
    newer = replacements.get(choice.key) if choice.remedy.how == INSTEAD else None
    if newer and newer is not obstacle and newer.met[-1].order > choice.latest:
        return OUTDATED, newer.key
    return STALE if has_gone(obstacle, choice) else LIVE, ""


def _replacements(solved: list[tuple[Obstacle, Choice]]) -> dict[str, Obstacle]:
    """The obstacles whose remedy is to give up a command for another, by the name of the one given up."""
    found = {}
    for obstacle, choice in solved:
        if choice.remedy.is_replacement and not choice.key.startswith(WITHOUT):
            found[choice.met.meeting.call] = obstacle
    return found


def _recurring_points(solved: list[tuple[Obstacle, Choice]]) -> set[tuple[str, ...]]:
    """The remedies that several runs proved for one command, though its error was worded anew in each."""
    runs = defaultdict(set)
    for obstacle, choice in solved:
        if choice.remedy.how in (BEFORE, INSTEAD) and choice.remedy.proven:
            runs[_point(obstacle, choice), _command(choice)].add(choice.met.order)
    return {point for (point, _), orders in runs.items() if len(orders) >= AGREEMENT}


def _point(obstacle: Obstacle, choice: Choice) -> tuple[str, ...]:
    """The same for two obstacles with one remedy. Each is recalled by its error, and one stands for both."""
    remedy = choice.remedy
    if remedy.how == HEED:
        return HEED, obstacle.name
    if remedy.how == KNOWN:
        # One broken test shows as several lines, always in the same runs.
        return KNOWN, *(str(met.order) for met in obstacle.met)
    if obstacle.failure.rule and not obstacle.failure.path:
        # So does one message that breaks several rules.
        return remedy.how, *(str(met.order) for met in obstacle.met)
    if remedy.how == BEFORE:
        return BEFORE, *(word for word in remedy.keys[0].split() if not word.startswith("-"))
    return remedy.how, remedy.keys[0], _command(choice)


def _command(choice: Choice) -> str:
    """The program that failed, and its verb. Any further word may be one task's own."""
    if choice.remedy.how == INSTEAD and _flag(choice.met.meeting) == choice.key:
        # A flag or a variable that got past an error is one remedy, whatever the program was to do.
        return _program(choice.met.meeting)
    return " ".join(choice.met.meeting.call.split()[:2])


def _former_remedy(obstacle: Obstacle, choice: Choice) -> list[Derived]:
    """The remedy that runs proved before they turned to this one. It is kept, for a person to look up."""
    former = choose([met for met in obstacle.met if met.order < choice.since], obstacle.history)
    if (
        former is None
        or not former.remedy.proven
        or not set(former.remedy.keys).isdisjoint(choice.remedy.keys)
    ):
        return []
    key = digest(obstacle.key, former.key)
    lesson = lesson_for(obstacle, former).without(items.PROPOSED)
    return [Derived(key, lesson._replace(tags={**lesson.tags, items.KEY: key}), OUTDATED, obstacle.key)]
