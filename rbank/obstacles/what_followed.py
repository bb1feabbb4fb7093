"""Whatever the agent ran next, where nothing shows a cure. Only recurrence makes that a remedy."""

import re
from collections.abc import Iterator
from itertools import islice

from rbank.obstacles.first_step import LONGEST, ROUTINE
from rbank.obstacles.quotes import code, output, runnable
from rbank.obstacles.record import FOLLOWED, Remedy
from rbank.obstacles.trail import Trail
from rbank.transcripts.command import name_of, only_asks
from rbank.transcripts.failure import Cause
from rbank.transcripts.step import Step

STEPS = 3


def what_followed(trail: Trail) -> Iterator[tuple[Step, Remedy]]:
    failure = trail.failure
    if failure.cause not in (Cause.SETTING, Cause.OTHER) or trail.step.only_looks or trail.step.paths:
        return
    if not (quoted := output(failure.message)) or (trail.in_scratch and failure.cause is Cause.OTHER):
        return
    acts = (step for _, step in trail.later() if not step.only_looks)
    for step in islice(acts, STEPS):
        if step.changed_files or step.safe_command is None:
            return
        for job in step.safe_command.jobs if step.worked else ():
            text = runnable([*step.safe_command.scenery_of(job), *step.safe_command.pipeline_of(job)])
            is_routine = only_asks(job) or trail.run.is_scratch(job) or re.match(ROUTINE, name_of(job))
            if name_of(job) != trail.call and not is_routine and len(text) <= LONGEST:
                advice = f"If {code(trail.call)} fails with {quoted}, go on with {code(text, LONGEST)}"
                yield step, Remedy(FOLLOWED, [name_of(job)], advice)
