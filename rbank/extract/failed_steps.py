"""What a run's failed steps printed, kept to check the errors that a model quotes."""

from collections.abc import Sequence

from rbank.bank.model_lessons import FailedStep
from rbank.text.plain import folded
from rbank.transcripts.calls import cleaned
from rbank.transcripts.step import Step

# These keep the record small, however long the run was.
MOST_FAILED_STEPS = 100
OUTPUT_EDGE = 4000


def failed_steps(steps: Sequence[Step]) -> list[FailedStep]:
    """The first step of a run to fail in each way."""
    distinct: dict[tuple[str, ...], FailedStep] = {}
    for step in steps:
        lines = {failure.signature: failure.line for failure in step.failures}
        if not lines or not step.result or tuple(lines) in distinct:
            continue
        output = cleaned(step.result.text)
        if len(output) > 2 * OUTPUT_EDGE:
            output = f"{output[:OUTPUT_EDGE]}\n{output[-OUTPUT_EDGE:]}"
        distinct[tuple(lines)] = FailedStep(step.name, lines, folded("\n".join([*lines.values(), output])))
        if len(distinct) == MOST_FAILED_STEPS:
            break
    return list(distinct.values())
