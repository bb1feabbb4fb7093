"""mini-swe-agent trajectories: commands in fenced blocks (v1) or in tool calls (v2)."""

import re
from collections.abc import Iterable, Iterator

from rbank.pool.items import as_text
from rbank.transcripts.formats.chat import parts_of, token_counts
from rbank.transcripts.labels import instance_task, joined
from rbank.transcripts.message import Message
from rbank.transcripts.records import Record, as_records, at, time_span
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import call, command_result, opening, output_of, result, run_id

FENCE = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\r?\n")
RETURN_CODE = re.compile(r"<returncode>(-?\d+)</returncode>\s*(?:<output>\n?)?")


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    return map(trajectory, records)


def trajectory(run: Record) -> Transcript:
    entries = list(_entries(run))
    messages: list[Message] = []
    answered = False
    for position, entry in enumerate(entries, 1):
        role = entry.get("role")
        if role == "tool" or entry.get("type") == "function_call_output":
            messages.append(_result(entry, position))
        elif role == "user" and answered:
            # After the task nobody types: the harness gives a command's output, or complains of the format.
            follows_call = messages[-1].role == "tool_call"
            note = Message("user", output_of(entry.get("content")), str(position), hidden=True)
            messages.append(_result(entry, position) if follows_call else note)
        else:
            parts = parts_of(entry, position)
            if role == "assistant" and len(parts) == 1 and parts[0].role == "assistant":
                parts = _with_command(parts[0])
            answered = answered or any(part.role in ("assistant", "tool_call") for part in parts)
            messages += parts
    config = at(run, "info", "config")
    responses = [at(entry, "extra", "response") or entry for entry in entries]
    tokens = token_counts(at(response, "usage") for response in responses)
    started, ended = time_span(at(entry, "extra", "timestamp") or entry.get("timestamp") for entry in entries)
    task_id, task_type = instance_task(run.get("instance_id"), "mini-swe-agent")
    agent = joined("mini-swe-agent", at(config, "model", "model_name"))
    first_response = next(filter(None, (at(response, "id") for response in responses)), None)
    return Transcript(
        "mini-swe-agent",
        run_id(agent, task_id, first_response, started, messages=opening(messages)),
        messages,
        task_id=task_id,
        one_task=True,
        task_type=task_type,
        agent=agent,
        cwd=joined(at(config, "environment", "cwd")),
        started_at=started,
        ended_at=ended,
        input_tokens=tokens[0],
        output_tokens=tokens[1],
    )


def _entries(run: Record) -> Iterator[Record]:
    """With the Responses API, a reply is the whole response, and its items are the messages."""
    for entry in as_records(run.get("messages")):
        yield entry
        if "role" not in entry:
            yield from as_records(entry.get("output"))


def _with_command(reply: Message) -> list[Message]:
    """The harness runs a reply's command only if it has exactly one."""
    thought, *blocks = FENCE.split(reply.text)
    command, closed, rest = blocks[0].partition("\n```") if len(blocks) == 1 else ("", "", "")
    if not closed:
        return [reply]
    reply.text = (thought + rest).strip()
    return [*([reply] if reply.text else []), call("bash", {"command": command.strip()}, reply.id)]


def _result(entry: Record, position: int) -> Message:
    text, code = output_of(entry.get("content", entry.get("output"))), at(entry, "extra", "returncode")
    call_id = entry.get("tool_call_id") or entry.get("call_id")
    if match := RETURN_CODE.search(text, 0, 2000):
        output = text[: match.start()] + text[match.end() :].rstrip().removesuffix("</output>")
        return command_result(output, match[1], str(position), call_id)
    if code is not None:
        return command_result(as_text(at(entry, "extra", "raw_output")) or text, code, str(position), call_id)
    timed_out = text.startswith("The last command") and "timed out" in text
    return result(text, str(position), call_id, timed_out)
