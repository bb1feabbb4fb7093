"""What a run's failed steps printed, kept to check the errors that a model quotes."""

from rbank.bank.model_lessons import FailedStep
from rbank.text.plain import folded
from rbank.transcripts.calls import cleaned
from rbank.transcripts.customer_data import without_customer_data
from rbank.transcripts.transcript import Transcript

# These keep the record small, however long the run was.
MOST_FAILED_STEPS = 100
OUTPUT_EDGE = 4000


def failed_steps(transcript: Transcript, *, trusts_user: bool) -> list[FailedStep]:
    """The first step of a run to fail in each way. Its lines may be stored, so they name no customer."""
    storable = transcript if trusts_user else without_customer_data(transcript)
    distinct: dict[tuple[str, ...], FailedStep] = {}
    for step, stored in zip(transcript.steps, storable.steps, strict=True):
        lines = {failure.signature: failure.line for failure in stored.failures}
        if not lines or not step.result or tuple(lines) in distinct:
            continue
        output = cleaned(step.result.text)
        if len(output) > 2 * OUTPUT_EDGE:
            output = f"{output[:OUTPUT_EDGE]}\n{output[-OUTPUT_EDGE:]}"
        distinct[tuple(lines)] = FailedStep(step.name, lines, folded("\n".join([*lines.values(), output])))
        if len(distinct) == MOST_FAILED_STEPS:
            break
    return list(distinct.values())
