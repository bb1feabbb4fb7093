"""An error came back after the agent had seen it, and was never got past."""

import re
from itertools import pairwise

from rbank.extract.offline import quotes
from rbank.extract.offline.errors import Kind
from rbank.extract.offline.finding import Finding, failure_of, finding, name_of
from rbank.extract.offline.steps import WINDOW, Step

# Two amounts, or a folder of this machine: such an error is about one run's data.
PARTICULAR = r"\s\d\d++(?![\w:]).*\s\d\d++(?![\w:])|\s(?:/[\w.-]++){3}"


def repeat_of(steps: list[Step], places: list[int]) -> Finding | None:
    """The lesson, if the failures at these places, which share an error, make one."""
    first, last = steps[places[0]], places[-1]
    if not _recurred(steps, places) or not quotes.output(first.error):
        return None
    if first.kind is Kind.OTHER and re.search(PARTICULAR, first.error):
        return None
    if _went_away(steps[last], steps[last + 1 : last + 4 * WINDOW]):
        return None
    name = name_of(first)
    subject = (
        f"{quotes.code(first.missing, 40)} is missing" if first.missing else f"A known failure of {name}"
    )
    return finding(
        first.request,
        "repeat",
        f"{subject}: retrying alone does not help",
        f"An error that {name} met more than once.",
        f"{failure_of(first)} Trying again gave the same error: deal with its cause, or take another way.",
    )


def _recurred(steps: list[Step], places: list[int]) -> bool:
    """The likelier an error is to be work in progress, the more it takes."""
    kind = steps[places[0]].kind
    tries = [(one, other) for one, other in pairwise(places) if steps[other].seen > one]
    if kind is Kind.OBSTACLE:
        return bool(tries)
    unedited = [
        (steps[one], steps[other])
        for one, other in tries
        if other - one <= WINDOW and not any(step.edits for step in steps[one:other])
    ]
    same = sum(other.retries(one) for one, other in unedited)
    if kind is Kind.BUG:
        return same >= 2
    alike = sum(
        one.name == other.name and not (one.command and one.command.is_script) for one, other in unedited
    )
    return same >= 1 or alike >= 2


def _went_away(failed: Step, after: list[Step]) -> bool:
    """The same call worked later or, once the code was edited, one like it did."""
    edited = False
    for step in after:
        edited = edited or bool(step.edits)
        is_like = edited and not failed.missing and step.name == failed.name
        if (is_like or step.retries(failed)) and step.worked:
            return True
    return False
