"""Harbor's Agent Trajectory Interchange Format, in which a step holds its calls and their results."""

import re
from collections.abc import Iterable, Iterator

from rbank.pool.items import as_text
from rbank.transcripts.formats import any_wording
from rbank.transcripts.labels import joined
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_flag, as_records, at, time_span, total
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import call, opening, output_of, result, run_id, said, text_of
from rbank.transcripts.wording import Wording, Wrapper

# Converters write these for a step in which the agent said nothing.
FILLER = re.compile(r"Executed \S+(?: \S+)?|\(no assistant text\)|\(tool use\)")
# The converter for Claude Code appends a second copy of each result.
APPENDIX = re.compile(r"\n\n\[(?:stdout\]\n|stderr\]\n|metadata\] \{)")
# Terminus's. A trajectory may also be converted from any other host's session.
WORDING = Wording(
    wrappers=(Wrapper("Task Description:", "\nCurrent terminal state:", sign="solving command-line tasks"),)
)


def matches(record: Record) -> bool:
    return str(record.get("schema_version")).startswith("ATIF")


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    return map(_trajectory, records)


def _trajectory(run: Record) -> Transcript:
    steps = as_records(run.get("steps"))
    messages = [part for position, step in enumerate(steps, 1) for part in _parts(step, position)]
    models = (at(run, "agent", "model_name"), *(step.get("model_name") for step in steps))
    agent = joined(at(run, "agent", "name"), next(filter(None, models), None))
    started, ended = time_span(step.get("timestamp") for step in steps)
    tokens = [
        total(at(step, "metrics", key) for step in steps) or total([at(run, "final_metrics", f"total_{key}")])
        for key in ("prompt_tokens", "completion_tokens")
    ]
    return Transcript(
        "atif",
        # Some writers give every run one session id, so the opening counts too.
        run_id(run.get("session_id"), agent, started, messages=opening(messages)),
        messages,
        one_task=True,
        wording=any_wording(),
        agent=agent,
        cwd=next(filter(None, (joined(at(step, "extra", "cwd")) for step in steps)), None),
        started_at=started,
        ended_at=ended,
        input_tokens=tokens[0],
        output_tokens=tokens[1],
    )


def _parts(step: Record, position: int) -> list[Message]:
    id, text = as_text(step.get("step_id")) or str(position), text_of(step.get("message"))
    if step.get("source") == "user":
        return said(
            "user",
            text,
            id,
            as_flag(at(step, "extra", "is_sidechain")) and position > 1,
            wording=any_wording(),
        )
    if step.get("source") != "agent":
        return said("system", text, id, hidden=position > 1)
    parts = [] if FILLER.fullmatch(text) else said("assistant", text, id)
    for each in as_records(step.get("tool_calls")):
        parts.append(call(each.get("function_name"), each.get("arguments"), id, each.get("tool_call_id")))
    converted = at(step, "extra", "tool_result_metadata") is not None
    flag = at(step, "extra", "tool_result_is_error")
    failed = None if flag is None and not converted else as_flag(flag)
    for each in as_records(at(step, "observation", "results")):
        output = output_of(each.get("content"))
        output = APPENDIX.split(output, maxsplit=1)[0] if converted else output
        parts.append(result(output, id, each.get("source_call_id"), failed))
    return parts


READER = Reader(matches, read, sign='"ATIF-v', wording=WORDING)
