"""Two remedies that take no fix: doing as the harness says, and leaving alone a test that always fails."""

import re
from collections.abc import Iterator

from rbank.obstacles.paths import is_path
from rbank.obstacles.quotes import code, output, said
from rbank.obstacles.record import HEED, KNOWN, UNCHANGED, Remedy
from rbank.obstacles.trail import Trail
from rbank.transcripts.command import purpose_of
from rbank.transcripts.failure import Cause
from rbank.transcripts.step import Step
from rbank.transcripts.tools import ToolKind

INSTRUCTION = (
    r"(?:\b[Pp]lease|\b[Yy]ou must|\b(?:must|should) (?:be|have|contain)|\bTo \w+[^.,]*,|(?:^|\. )Use) "
)


def harness_rules(trail: Trail) -> Iterator[tuple[Step, Remedy]]:
    """Only the harness and its file tools may instruct the agent. Other output may be a stranger's."""
    step, line = trail.step, trail.failure.line
    is_file_tool = (
        step.kind in (ToolKind.READ, ToolKind.EDIT) and step.paths and not step.tool.startswith("mcp")
    )
    if step.kind is ToolKind.REPLY:
        rule = re.split(r"(?<=[a-z])\. |,[^,]*\d", line)[0].rstrip(".")
        advice = f"Write every reply as the harness demands: {said(rule)}"
    elif is_file_tool and re.search(INSTRUCTION, line):
        sentences = line.rpartition(". ")[0] if line.endswith("…") and ". " in line else line
        advice = f"When you call {code(trail.call)}, keep its rule in mind: {said(sentences, 200)}"
    else:
        return
    for _, later in trail.later():
        if later.kind is not ToolKind.REPLY and (step.kind is ToolKind.REPLY or later.tool == step.tool):
            yield later, Remedy(HEED, [HEED], advice, proven=step.kind is ToolKind.REPLY)
            return


def known_failures(trail: Trail) -> Iterator[tuple[Step, Remedy]]:
    """One run cannot tell an old failure from the bug that it was asked to fix, so this is never proof."""
    failure = trail.failure
    if trail.culprit is None or trail.in_scratch or purpose_of(trail.culprit) not in ("test", "lint"):
        return
    if failure.cause not in (Cause.BUG, Cause.OTHER) or failure.is_vague or _is_wrong_path(trail):
        return
    if not (quoted := output(failure.message)) or (failure.path and not failure.is_test_failure):
        return
    if not failure.is_test_failure and trail.next_check and not trail.code_changed(trail.next_check[0]):
        # It was the call that was wrong, and not the project.
        return
    advice = f"Check that your change caused {quoted} in {code(trail.call)} before you chase it"
    if trail.run.is_unchanged_after(trail.at + 1):
        yield trail.step, Remedy(KNOWN, [KNOWN, UNCHANGED], f"{advice}: it already fails before any change")
    else:
        yield trail.step, Remedy(KNOWN, [KNOWN], f"{advice}: it came up in several unrelated tasks")


def _is_wrong_path(trail: Trail) -> bool:
    named = trail.culprit.call[1:] if trail.culprit else ()
    return (
        trail.failure.says_not_there
        and any(is_path(word) and word in trail.failure.line for word in named)
        and not trail.failure.is_test_failure
    )
