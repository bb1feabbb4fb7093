"""Harbor's Agent Trajectory Interchange Format, in which a step holds its calls and their results."""

import re
from collections.abc import Iterable, Iterator

from rbank.pool.items import as_text
from rbank.transcripts.formats import any_wording
from rbank.transcripts.labels import joined
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_flag, as_record, as_records, at, time_span, total
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import call, opening, output_of, result, run_id, said, text_of, turned_down
from rbank.transcripts.wording import Wording, Wrapper

# Converters write these for a step in which the agent said nothing.
FILLER = re.compile(r"Executed \S+(?: \S+)?|\(no assistant text\)|\(tool use\)")
# The converter for Claude Code appends a second copy of each result.
APPENDIX = re.compile(r"\n\n\[(?:stdout\]\n|stderr\]\n|metadata\] \{)")
# How Terminus 2 turns down a reply.
FORMAT_ERROR = "Previous response had parsing errors"
# Terminus's. A trajectory may also be converted from any other host's session.
WORDING = Wording(
    wrappers=(Wrapper("Task Description:", "\nCurrent terminal state:", sign="solving command-line tasks"),)
)


def matches(record: Record) -> bool:
    return str(record.get("schema_version")).startswith("ATIF")


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    for record in records:
        yield from _with_subagents(record, None)


def _with_subagents(run: Record, parent: Transcript | None) -> Iterator[Transcript]:
    transcript = _trajectory(run)
    if parent:
        transcript.is_subagent = True
        transcript.run_id = run_id(parent.run_id, run.get("trajectory_id"), transcript.run_id)
    yield transcript
    for each in as_records(run.get("subagent_trajectories")):
        yield from _with_subagents(each, transcript)


def _trajectory(run: Record) -> Transcript:
    steps = as_records(run.get("steps"))
    everything = []
    for position, step in enumerate(steps, 1):
        for part in _parts(step, position):
            part.inherited = _is_copied(step)
            everything.append(part)
    messages = [part for part in everything if not (part.inherited and part.is_tool)]
    models = (at(run, "agent", "model_name"), *(step.get("model_name") for step in steps))
    agent = joined(at(run, "agent", "name"), next(filter(None, models), None))
    started, ended = time_span(step.get("timestamp") for step in steps)
    return Transcript(
        "atif",
        # Some writers give every run one session id, so the opening counts too.
        run_id(run.get("session_id"), agent, started, messages=opening(messages)),
        messages,
        with_inherited_calls=everything if len(everything) > len(messages) else None,
        one_task=True,
        known_by_opening=started is None,
        wording=any_wording(),
        agent=agent,
        cwd=next(filter(None, (joined(at(step, "extra", "cwd")) for step in steps)), None),
        started_at=started,
        ended_at=ended,
        input_tokens=_tokens(run, "prompt_tokens"),
        output_tokens=_tokens(run, "completion_tokens"),
    )


def _tokens(run: Record, key: str) -> int | None:
    own = (step for step in as_records(run.get("steps")) if not _is_copied(step))
    return total(at(step, "metrics", key) for step in own) or total(
        [at(run, "final_metrics", f"total_{key}")]
    )


def _parts(step: Record, position: int) -> list[Message]:
    id, text = as_text(step.get("step_id")) or str(position), text_of(step.get("message"))
    if step.get("source") == "user":
        is_order = as_flag(at(step, "extra", "is_sidechain")) and position > 1
        return said("user", text, id, is_order, wording=any_wording())
    if step.get("source") != "agent":
        return said("system", text, id, hidden=position > 1)
    parts = [] if FILLER.fullmatch(text) else said("assistant", text, id)
    calls, results = as_records(step.get("tool_calls")), as_records(at(step, "observation", "results"))
    if not calls and results and (seen := output_of(results[0].get("content"))).startswith(FORMAT_ERROR):
        return parts if _is_copied(step) else turned_down(text, seen, id)
    for each in calls:
        parts.append(call(each.get("function_name"), each.get("arguments"), id, each.get("tool_call_id")))
    return parts + [_result(each, step, id) for each in results]


def _is_copied(step: Record) -> bool:
    """Its calls and tokens count in the trajectory that it came from."""
    return as_flag(step.get("is_copied_context"))


def _result(saved: Record, step: Record, id: str) -> Message:
    # Converters once marked the step, and now mark each result.
    extra = as_record(step.get("extra")) | as_record(saved.get("extra"))
    output = output_of(saved.get("content"))
    failed = None
    if extra.get("tool_result_metadata") is not None:
        output, failed = APPENDIX.split(output, maxsplit=1)[0], False
    if (flag := extra.get("tool_result_is_error", extra.get("is_error"))) is not None:
        failed = as_flag(flag)
    if error := at(saved, "extra", "error"):
        output, failed = output or output_of(error), True
    return result(output, id, saved.get("source_call_id"), failed)


READER = Reader(matches, read, sign='"ATIF-v', wording=WORDING)
