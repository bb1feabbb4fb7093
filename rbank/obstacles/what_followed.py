"""Whatever the agent ran next, where nothing shows a cure. Only recurrence makes that a remedy."""

import re
from collections.abc import Iterator
from itertools import islice

from rbank.obstacles.false_pass import hides_result
from rbank.obstacles.first_step import LONGEST, ROUTINE
from rbank.obstacles.quotes import code, output, runnable
from rbank.obstacles.record import FOLLOWED, UNEXPLAINED, Remedy
from rbank.obstacles.trail import Trail
from rbank.obstacles.tries import Try
from rbank.transcripts.command import CHECKS, name_of, only_asks, purpose_of
from rbank.transcripts.failure import Cause
from rbank.transcripts.step import Step

STEPS = 3


def what_followed(trail: Trail) -> Iterator[tuple[Step, Remedy]]:
    failure = trail.failure
    if failure.cause not in (Cause.SETTING, Cause.OTHER) or trail.step.only_looks or trail.step.paths:
        return
    if failure.line == UNEXPLAINED:
        return
    if not (quoted := output(failure.message)) or (trail.in_scratch and failure.cause is Cause.OTHER):
        return
    acts = (step for _, step in trail.later() if not step.only_looks)
    for step in islice(acts, STEPS):
        if step.changed_files or step.safe_command is None or (step.worked and trail.same_call_in(step)):
            return
        for job in step.safe_command.jobs if step.worked else ():
            text = runnable([*step.safe_command.scenery_of(job), *step.safe_command.pipeline_of(job)])
            if _may_be_a_way_round(trail, Try(step.safe_command, job), step) and len(text) <= LONGEST:
                advice = f"If {code(trail.call)} fails with {quoted}, go on with {code(text, LONGEST)}"
                yield step, Remedy(FOLLOWED, [name_of(job)], advice)


def _may_be_a_way_round(trail: Trail, new: Try, step: Step) -> bool:
    if new.name == trail.call or re.match(ROUTINE, new.name) or hides_result(new, step):
        return False
    if only_asks(new.part) or trail.run.is_scratch(new.part):
        return False
    if trail.culprit is None or trail.failure.missing or trail.failure.is_wrong_call:
        return True
    # A check that could start is not made up for by another that passes.
    is_narrower = purpose_of(trail.culprit) in CHECKS and new.part.program == trail.culprit.program
    return new.purpose not in CHECKS and not is_narrower
