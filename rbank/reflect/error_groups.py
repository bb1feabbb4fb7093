"""The tool errors of many runs, grouped by tool and by `Failure.signature`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from rbank.reflect.inputs import RunError, RunFacts, name_key
from rbank.text.plain import one_line, printable
from rbank.transcripts.failure import Failure

COMPARED_CHARS = 400
# Most messages differ only in a number or a hash that stands alone, which no signature keeps but for an
# HTTP status. Levelling those first spares working out a signature for each of 100,000 runs.
LONE_NUMBER = re.compile(r" (?![45]\d\d\b)(?:\d+|(?=[a-f-]*\d)[\da-f-]{8,}+)\b")
LINE_NUMBER = re.compile(r":(?![45]\d\d\b)\d+\b")


@dataclass
class ErrorGroup:
    tool: str
    # Of its first error. It is not redacted.
    failure: Failure
    # Each error, with its run's place in the list.
    errors: list[RunError] = field(default_factory=list)
    places: list[int] = field(default_factory=list)


def failure_of(message: str) -> Failure:
    return Failure(one_line(printable(message[:COMPARED_CHARS])))


def group_errors(runs: Sequence[RunFacts]) -> list[ErrorGroup]:
    groups: dict[tuple[str, str], ErrorGroup] = {}
    by_wording: dict[tuple[str, str], ErrorGroup] = {}
    for place, run in enumerate(runs):
        for error in run.errors or ():
            levelled = LINE_NUMBER.sub(":0", LONE_NUMBER.sub(" 0", error.message[:COMPARED_CHARS]))
            wording = error.tool, levelled
            group = by_wording.get(wording)
            if group is None:
                failure = failure_of(error.message)
                key = name_key(error.tool), failure.signature
                group = groups.setdefault(key, ErrorGroup(error.tool, failure))
                by_wording[wording] = group
            group.errors.append(error)
            group.places.append(place)
    return list(groups.values())
