"""An obstacle as a lesson: what to do, then why, and when it is given."""

import re
from typing import Any

from rbank.obstacles.quotes import code, output, speaks_to_agents
from rbank.obstacles.record import BEFORE, EDIT, HEED, INSTEAD, UNEXPLAINED, WITHOUT
from rbank.obstacles.weigh import Choice, Obstacle
from rbank.pool import items
from rbank.pool.lessons import Lesson, title_for
from rbank.transcripts.command import parse_command
from rbank.transcripts.failure import Cause, Failure, parse_failure

MOST_TRIGGERS = 3
QUOTED_ERROR = 110
FEW_RUNS = 3


def lesson_for(obstacle: Obstacle, choice: Choice) -> Lesson:
    meeting = choice.met.meeting
    content = choice.remedy.advice + _reason(choice)
    tags: dict[str, Any] = {
        "found": "offline",
        "evidence": choice.remedy.how,
        items.KEY: obstacle.key,
        items.OBSTACLE: obstacle.name,
        items.PROJECT: obstacle.project,
        items.ALWAYS: is_standing(obstacle, choice),
        items.ON_ERROR: _triggers(obstacle),
        items.SUPPORT: sorted({met.episode["id"] for met in obstacle.met}),
        items.COST: obstacle.steps,
        items.LEARNED_AT: obstacle.met[-1].episode.get("occurred_at"),
        # An output that addresses agents may have put the remedy in this one's head.
        items.PROPOSED: not choice.remedy.is_safe or speaks_to_agents(meeting.error),
    }
    description = f"How earlier runs got past a failure of {code(meeting.call)}."
    return Lesson(title_for(content), description, content, {name: tag for name, tag in tags.items() if tag})


def is_standing(obstacle: Obstacle, choice: Choice) -> bool:
    """Whether the next task is likely to meet it too, whatever that task is."""
    if choice.votes > 1:
        return True
    if len(obstacle.met) > FEW_RUNS:
        # A remedy that only one of many runs used was luck.
        return False
    if len(obstacle.met) > 1 and obstacle.failure.cause in (Cause.SETTING, Cause.RULE):
        return True
    return _one_run_is_enough(obstacle.failure, choice)


def _one_run_is_enough(failure: Failure, choice: Choice) -> bool:
    """It is where the project's set-up stands in the way of its usual commands."""
    if choice.remedy.how == HEED or failure.is_unformatted:
        return True
    tried = parse_command(choice.met.meeting.tried)
    if failure.is_vague or not tried.main or choice.key.startswith(WITHOUT):
        return False
    if tried.name == "git commit":
        # Its hooks ask the same of every task.
        return True
    if failure.cause is Cause.SETTING:
        return bool(tried.purpose) or failure.missing == tried.main.program
    # Whatever the error's words, what passes with no change to the code was stopped by the set-up.
    needed_no_edit = choice.remedy.how in (BEFORE, INSTEAD)
    return bool(tried.purpose) and needed_no_edit and not failure.is_test_failure


def _triggers(obstacle: Obstacle) -> list[dict[str, str]]:
    triggers: dict[str, dict[str, str]] = {}
    for met in reversed(obstacle.met[-20:]):
        failure = parse_failure(met.meeting.error)
        # "File does not exist" is said of any file.
        is_of_any_file = failure.is_vague and not obstacle.name.endswith(f" in {met.meeting.call}")
        if not is_of_any_file and not met.meeting.error.startswith(("Exit code", UNEXPLAINED)):
            triggers.setdefault(failure.signature, {"error": met.meeting.error, "call": met.meeting.call})
    return list(triggers.values())[:MOST_TRIGGERS]


def _reason(choice: Choice) -> str:
    meeting, advice = choice.met.meeting, choice.remedy.advice
    failure = parse_failure(meeting.error)
    if "“" in advice or (failure.rule and choice.remedy.how == EDIT):
        # It quotes the failure itself.
        return "."
    if failure.timed_out:
        outcome = "timed out"
    elif failure.is_unformatted:
        outcome = "fails on formatting"
    elif failure.rule:
        outcome = f"fails on rules such as {code(failure.rule)}"
    elif meeting.error != UNEXPLAINED and (quoted := output(failure.message, QUOTED_ERROR)):
        outcome = f"fails with {quoted}"
    else:
        outcome = "fails"
    if re.search(r"^Use .* in place of `[^`]*`$", advice):
        return f", which {outcome}."
    if failure.timed_out:
        return f". {code(meeting.tried or meeting.call)} {outcome}."
    if replaced := re.match(r"Use .*? in place of (`[^`]*`)", advice):
        return f". {replaced[1]} {outcome}."
    return f". Otherwise it {outcome}."
