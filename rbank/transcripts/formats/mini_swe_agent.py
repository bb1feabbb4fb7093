"""mini-swe-agent trajectories: commands in fenced blocks (v1) or in tool calls (v2)."""

import re
from collections.abc import Iterable, Iterator

from rbank.pool.items import as_text
from rbank.transcripts.formats.chat_messages import parts_of, token_counts
from rbank.transcripts.labels import instance_task, joined
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_record, as_records, at, time_span
from rbank.transcripts.tools import tool_table
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import (
    call,
    command_result,
    opening,
    output_of,
    result,
    run_id,
    said,
    text_of,
    turned_down,
)
from rbank.transcripts.wording import Wording, Wrapper

FENCE = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\r?\n")
RETURN_CODE = re.compile(r"<returncode>(-?\d+)</returncode>\s*(?:<output>\n?)?")
# What the interactive agent puts in front of the user's words (agents/interactive.py, v1 and v2).
NEW_TASK = "The user added a new task: "
REFUSAL = re.compile(
    r"Commands? not executed\. (?:The user rejected your commands? with the following message: |Switching.*)"
)
INTERRUPTION = re.compile(
    rf"{NEW_TASK}|Interrupted by user: (?:Temporary interruption caught\.)?|Switched to human mode\."
)
TOOLS = tool_table(shell="bash")
# From config/mini.yaml.
WORDING = Wording(wrappers=(Wrapper("Please solve this issue:", "\nYou can execute bash commands"),))


def matches(record: Record) -> bool:
    return str(record.get("trajectory_format")).startswith("mini-swe-agent")


def is_bare_list(entries: list[Record]) -> bool:
    """Its oldest files are a bare list, in which the user's turns are the output of commands."""
    texts = [text_of(entry.get("content")) for entry in entries[:12] if entry.get("role") == "user"]
    marks = ("MINI_SWE_AGENT_FINAL_OUTPUT", "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")
    asked_so = any(mark in text for text in texts[:1] for mark in marks)
    return asked_so or any(text.startswith("<returncode>") for text in texts)


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    return map(trajectory, records)


def trajectory(run: Record) -> Transcript:
    entries = list(_entries(run))
    messages = _messages(entries)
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
        one_task=not any(NEW_TASK in output_of(entry.get("content"))[:40] for entry in entries),
        wording=WORDING,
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


def _messages(entries: list[Record]) -> list[Message]:
    messages: list[Message] = []
    answered = False
    for position, entry in enumerate(entries, 1):
        role = entry.get("role")
        if role == "tool" or entry.get("type") == "function_call_output":
            messages.append(_result(entry, position))
        elif role == "user" and (answered or _is_format_error(entry)):
            messages += _after_reply(entry, position, messages[-1] if messages else None)
        else:
            parts = parts_of(entry, position)
            if role == "assistant" and not any(part.is_tool for part in parts):
                # An empty reply is kept, since the harness will turn it down.
                parts = (
                    _with_command(parts[0])
                    if parts
                    else [Message("assistant", id=str(position), hidden=True)]
                )
            answered = answered or any(part.role in ("assistant", "tool_call") for part in parts)
            messages += parts
    return messages


def _after_reply(entry: Record, position: int, last: Message | None) -> list[Message]:
    """A turn under the user's name: mostly a command's output, or the harness's complaint."""
    id, text = str(position), output_of(entry.get("content"))
    last_role = last.role if last else None
    if refusal := REFUSAL.match(text):
        unanswered = [Message("tool_result", "", id, refused=True)] if last_role == "tool_call" else []
        return unanswered + said("user", text[refusal.end() :], id)
    if interruption := INTERRUPTION.match(text):
        stop = Message("user", interruption[0], id, hidden=True, interruption=not text.startswith(NEW_TASK))
        return [stop, *said("user", text[interruption.end() :], id)]
    if last_role == "assistant":
        return [Message("user", text, id, hidden=True, rejection=True)]
    if _is_format_error(entry):
        # v2 saves the complaint alone, with at most the reply's text inside it.
        return turned_down(as_text(at(entry, "extra", "model_response")), text, id)
    if last_role == "tool_call":
        return [_result(entry, position)]
    return [Message("user", text, id, hidden=True)]


def _is_format_error(entry: Record) -> bool:
    return bool(at(entry, "extra", "interrupt_type") == "FormatError")


def _with_command(reply: Message) -> list[Message]:
    """The harness runs a reply's command only if it has exactly one."""
    thought, *blocks = FENCE.split(reply.text)
    command, closed, rest = blocks[0].partition("\n```") if len(blocks) == 1 else ("", "", "")
    if not closed:
        return [reply]
    reply.text = (thought + rest).strip()
    return [*([reply] if reply.text else []), call("bash", {"command": command.strip()}, reply.id)]


def _result(entry: Record, position: int) -> Message:
    id, text = str(position), output_of(entry.get("content", entry.get("output")))
    call_id = as_text(entry.get("tool_call_id") or entry.get("call_id"))
    extra = as_record(entry.get("extra"))
    problem = as_text(extra.get("exception_info"))
    if problem == "action was not executed":
        return Message("tool_result", problem, id, call_id=call_id, refused=True)
    if match := RETURN_CODE.search(text, 0, 2000):
        output = text[: match.start()] + text[match.end() :].rstrip().removesuffix("</output>")
        return command_result(output, match[1], id, call_id)
    if extra.get("returncode") is not None:
        output = "\n".join(filter(None, (as_text(extra.get("raw_output", text)), problem)))
        return command_result(output, extra["returncode"], id, call_id)
    timed_out = text.startswith("The last command") and "timed out" in text
    return result(text, id, call_id, timed_out)


READER = Reader(matches, read, sign='"(?:trajectory_format|mini_version)" *:', tools=TOOLS, wording=WORDING)
