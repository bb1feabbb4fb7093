"""Codex CLI rollouts: lines of {timestamp, type, payload}, or bare items after a header in the oldest."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from rbank.pool.items import as_text
from rbank.transcripts.formats.responses import running_process, tool_item
from rbank.transcripts.labels import joined, project_of
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_number, as_record, at, time_span, total
from rbank.transcripts.tools import tool_table
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import command_result, from_blocks, run_id, text_of
from rbank.transcripts.wording import Wording, Wrapper

LINE_TYPES = ("session_meta", "response_item", "event_msg", "turn_context")
TOOLS = tool_table(
    shell="shell shell_command exec_command exec",
    read="web_search view_image read_file list_dir grep_files",
    edit="apply_patch",
    plan="update_plan",
    ask="request_user_input",
    aid="write_stdin wait wait_agent",
)
WORDING = Wording(
    tags=(
        "environment_context",
        "user_instructions",
        "subagent_notification",
        "user_shell_command",
        "user_action",
        "skill",
        "recommended_plugins",
        "hook_prompt",
    ),
    openings=(
        "# AGENTS.md instructions",
        "Warning: apply_patch was requested via",
        "Warning: The maximum number of unified exec",
        "<image name=",
        "<image>",
        "</image>",
    ),
    interruptions=("<turn_aborted>",),
    summaries=("Another language model started to solve this problem",),
    wrappers=(
        Wrapper("## My request for Codex:", sign="# Context from my IDE setup"),
        Wrapper("## My request for Codex:", sign="# Files mentioned by the user"),
    ),
)


def matches(record: Record) -> bool:
    if "payload" in record and record.get("type") in LINE_TYPES:
        return True
    is_old_header = record.keys() >= {"id", "timestamp", "instructions"} and "object" not in record
    return is_old_header or "record_type" in record


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    rollout = Rollout()
    for line in records:
        kind = line.get("type")
        payload = as_record(line.get("payload", line))
        if kind == "session_meta" or (kind is None and "instructions" in line):
            # A fork replays its parent's header. Any other header opens another session, as after `cat`.
            if rollout.messages and payload.get("id") not in (rollout.header.get("id"), rollout.parent):
                yield rollout.transcript()
                rollout = Rollout()
            rollout.header = rollout.header or payload
            rollout.parent = payload.get("forked_from_id")
        rollout.add(kind, payload, line.get("timestamp"))
    yield rollout.transcript()


class Rollout:
    def __init__(self) -> None:
        self.header: Record = {}
        self.parent: Any = None
        self.messages: list[Message] = []
        self.abandoned: list[Message] = []
        self.stamps: list[Any] = []
        self.usage: Any = None
        self.model = ""
        self.calls: dict[str, Message] = {}
        # Commands that returned before they ended: the call and its result, by process id.
        self.running: dict[str, tuple[Message, Message]] = {}
        self.endings: dict[str, Record] = {}

    def add(self, kind: Any, payload: Record, stamp: Any) -> None:
        self.stamps.append(stamp)
        id = as_text(payload.get("id")) or str(len(self.stamps))
        if kind == "event_msg":
            self._event(payload)
        elif kind == "turn_context":
            self.model = self.model or as_text(payload.get("model"))
        elif kind == "compacted":
            if summary := as_text(payload.get("message")):
                self.messages.append(Message("user", summary, id, summary=True))
        elif payload.get("type") == "message":
            role, content = payload.get("role"), payload.get("content")
            if role in ("user", "assistant"):
                self.messages += from_blocks(role, content, id, flagged=False, wording=WORDING)
            else:
                self.messages.append(Message("system", text_of(content), id, hidden=True))
        elif message := tool_item(payload, id):
            self.messages.append(message)
            self._follow_process(message, payload)

    def _event(self, event: Record) -> None:
        """Most events repeat the conversation. These few add to it."""
        kind = event.get("type")
        if kind == "token_count":
            self.usage = at(event, "info", "total_token_usage") or self.usage
        elif kind == "exec_command_end":
            keys = ("exit_code", "aggregated_output")
            self.endings[as_text(event.get("call_id"))] = {key: event.get(key) for key in keys}
        elif kind == "thread_rolled_back":
            turns = as_number(event.get("num_turns")) or 0
            undone = []
            while turns > 0 and self.messages:
                undone.append(self.messages.pop())
                turns -= undone[-1].typed
            self.abandoned += [message for message in reversed(undone) if message.is_tool]

    def _follow_process(self, message: Message, item: Record) -> None:
        if message.role == "tool_call":
            self.calls[message.call_id] = message
            if started := self.running.get(as_text(message.input.get("session_id"))):
                message.command = as_text(started[0].input.get("cmd"))
        elif call := self.calls.pop(message.call_id, None):
            if message.pending:
                self.running.setdefault(running_process(item) or "", (call, message))
            else:
                self.running.pop(as_text(call.input.get("session_id")), None)

    def _settle(self) -> None:
        """A command that was never polled to its end has its exit code in an event alone."""
        for call, message in self.running.values():
            if ending := self.endings.get(call.call_id):
                ended = command_result(as_text(ending["aggregated_output"]), ending["exit_code"], message.id)
                message.text, message.failed, message.pending = ended.text, ended.failed, False

    def _cwd(self) -> str | None:
        named = (re.search("<cwd>([^<]*)</cwd>", m.text) for m in self.messages[:10] if m.hidden)
        return as_text(self.header.get("cwd")) or next((match[1] for match in named if match), None)

    def transcript(self) -> Transcript:
        self._settle()
        started, ended = time_span(self.stamps)
        cwd = self._cwd()
        # A file that lost its header is known by how it starts.
        start = () if self.header else self.messages[:1]
        return Transcript(
            "codex",
            run_id("codex", self.header.get("id"), started, messages=start),
            self.messages,
            self.abandoned,
            task_type=project_of(cwd),
            agent=joined("codex", self.model),
            cwd=cwd,
            started_at=started,
            ended_at=ended,
            input_tokens=total([at(self.usage, "input_tokens")]),
            output_tokens=total([at(self.usage, "output_tokens")]),
        )


READER = Reader(matches, read, sign='"session_meta"', tools=TOOLS, wording=WORDING)
