"""Codex CLI rollouts: lines of {timestamp, type, payload}, or bare items after a header in the oldest."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from rbank.pool.items import as_text
from rbank.text.bare_reply import is_bare_reply
from rbank.transcripts.formats.codex_calls import Calls
from rbank.transcripts.formats.codex_forks import BORROWED, Replay, Tokens, history_of, is_subagent
from rbank.transcripts.formats.codex_items import COMMAND
from rbank.transcripts.formats.codex_wording import WORDING
from rbank.transcripts.formats.responses import tool_item
from rbank.transcripts.labels import joined
from rbank.transcripts.losses import left_out
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_number, as_record, as_time, at, embedded, time_span
from rbank.transcripts.tools import tool_table
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import from_blocks, run_id, said, text_of

LINE_TYPES = ("session_meta", "response_item", "event_msg", "turn_context")
# From rollouts of versions 0.47 to 0.147, and the hook events of 0.177.
TOOLS = tool_table(
    shell="shell shell_command exec_command exec",
    read="web_search view_image read_file list_dir grep_files list_mcp_resources read_mcp_resource",
    edit="apply_patch",
    plan="update_plan",
    ask="request_user_input",
    aid="write_stdin wait wait_agent close_agent tool_search tool_suggest",
)
USERS_GOAL = re.compile(r'<codex_internal_context source="user_goal">\nUser set the goal: (".*")\n')
AGENT_MAIL = re.compile(r"Message Type: \w+\nTask name: (?P<to>.*)\nSender: (?P<sender>.*)\nPayload:\n?")
HOSTS_ROLES = ("system", "developer")


def matches(record: Record) -> bool:
    if "payload" in record and record.get("type") in LINE_TYPES:
        return True
    is_old_header = record.keys() >= {"id", "timestamp", "instructions"} and "object" not in record
    return is_old_header or "record_type" in record


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    rollout = Rollout({}, None)
    borrowed: list[Record] = []
    for line in records:
        payload = _payload(line)
        if line.get(BORROWED):
            borrowed.append(line)
        elif not _is_header(line) or rollout.replay.takes_header(payload):
            rollout.add(line)
        elif not rollout.header or payload.get("id") != rollout.header.get("id"):
            # Another session, as after `cat`.
            if rollout.messages or rollout.abandoned:
                yield rollout.transcript()
            rollout = Rollout(payload, line.get("timestamp"))
            for earlier in borrowed:
                rollout.add(earlier)
            borrowed = []
    yield rollout.transcript()


def _payload(line: Record) -> Record:
    return as_record(line.get("payload", line))


def _is_header(line: Record) -> bool:
    return line.get("type") == "session_meta" or ("type" not in line and "instructions" in line)


class Rollout:
    def __init__(self, header: Record, stamp: Any) -> None:
        self.header = header
        self.is_subagent = is_subagent(header)
        self.messages: list[Message] = []
        self.abandoned: list[Message] = []
        self.stamps = [stamp] if header else []
        self.position = len(self.stamps)
        self.model = ""
        # The type or role of each message that has no known one.
        self.unknown: list[str] = []
        # The ids of the parent's lines, whose calls count in the parent's run.
        self.replayed: set[str] = set()
        self.calls = Calls()
        self.replay = Replay(header, as_time(stamp))
        self.tokens = Tokens(bool(header.get("forked_from_id") or header.get("history_base")))
        self.lacks_history = bool(header.get("history_base"))

    def add(self, line: Record) -> None:
        if line.get(BORROWED):
            self.lacks_history = False
        else:
            self.stamps.append(line.get("timestamp"))
        self.position += 1
        kind, payload = line.get("type"), _payload(line)
        id = as_text(payload.get("id")) or str(self.position)
        speech = self._speech(kind, payload, id)
        replayed = self.replay.covers(line, payload, any(message.typed for message in speech))
        if replayed and self.is_subagent:
            # Its parent's conversation is only background. Lessons given in it still reached the subagent.
            speech = [message for message in speech if message.role == "system"]
        for part in speech:
            part.inherited = replayed
        self.messages += speech
        if replayed:
            self.replayed.add(id)
        if kind == "event_msg":
            self._event(payload, id, replayed)
        elif replayed and (self.is_subagent or kind == "turn_context"):
            return
        elif kind == "turn_context":
            self.model = self.model or as_text(payload.get("model"))
        elif message := tool_item(payload, id):
            if message.role == "tool_call":
                self.messages += self.calls.add_call(message)
            else:
                self.messages += self.calls.add_result(message, payload)

    def _speech(self, kind: Any, payload: Record, id: str) -> list[Message]:
        if kind == "event_msg":
            return []
        if kind == "compacted":
            summary = as_text(payload.get("message"))
            return [Message("user", summary, id, summary=True)] if summary else []
        role, content = payload.get("role"), payload.get("content")
        if kind == "inter_agent_communication" or payload.get("type") == "agent_message":
            return self._mail(payload, id)
        if payload.get("type") != "message":
            # What the host says itself, such as its list of tools, is no loss.
            if role and role not in HOSTS_ROLES:
                self.unknown.append(as_text(payload.get("type")))
            return []
        if role not in ("user", "assistant"):
            if role not in HOSTS_ROLES:
                self.unknown.append(as_text(role))
            return [Message("system", text_of(content), id, hidden=True)]
        if role == "assistant" and AGENT_MAIL.match(text_of(content)):
            return self._mail(payload, id)
        if role == "user" and (goal := USERS_GOAL.match(text_of(content))):
            return said("user", as_text(embedded(goal[1])), id)
        return from_blocks(role, content, id, flagged=False, wording=WORDING)

    def _mail(self, payload: Record, id: str) -> list[Message]:
        """A message from another agent. Only a parent's is an order, as a user's would be."""
        text = text_of(payload.get("content"))
        sender, to = as_text(payload.get("author")), as_text(payload.get("recipient"))
        if envelope := AGENT_MAIL.match(text):
            text, sender, to = text[envelope.end() :], sender or envelope["sender"], to or envelope["to"]
        # Agents are named by paths, such as /root/docs.
        is_order = self.is_subagent and to.startswith(f"{sender}/")
        return said("user", text, id, hidden=not is_order)

    def _event(self, event: Record, id: str, replayed: bool) -> None:
        """Most events repeat the conversation. These few add to it."""
        kind = event.get("type")
        if kind == "token_count":
            self.tokens.add(as_record(event.get("info")), replayed)
        elif replayed and self.is_subagent:
            return
        elif kind == "thread_rolled_back":
            self._roll_back(as_number(event.get("num_turns")) or 0)
        elif kind == "item_completed":
            self.messages += self.calls.add_item(as_record(event.get("item")), id)
        elif kind == "exec_command_end":
            self.messages += self.calls.add_item(event | {"type": COMMAND, "id": event.get("call_id")}, id)

    def _roll_back(self, turns: float) -> None:
        undone = []
        while turns > 0 and self.messages:
            undone.append(self.messages.pop())
            turns -= undone[-1].typed
        self.abandoned += [message for message in reversed(undone) if message.is_tool]

    def _without_parents_calls(self, messages: list[Message]) -> list[Message]:
        return [message for message in messages if message.inherited or message.id not in self.replayed]

    def _cwd(self) -> str | None:
        named = (re.search("<cwd>([^<]*)</cwd>", m.text) for m in self.messages[:10] if m.hidden)
        return as_text(self.header.get("cwd")) or next((match[1] for match in named if match), None)

    def transcript(self) -> Transcript:
        started, ended = time_span(self.stamps)
        cwd = self._cwd()
        # A file that lost its header is known by how it starts.
        start = () if self.header else self.messages[:1]
        messages = self.calls.settled(self.messages)
        run = Transcript(
            "codex",
            run_id("codex", self.header.get("id"), started, messages=start),
            self._without_parents_calls(messages),
            self._without_parents_calls(self.calls.settled(self.abandoned)),
            with_inherited_calls=messages if self.replayed else None,
            warnings=left_out(self.unknown, "message"),
            branch=as_text(at(self.header, "git", "branch")),
            remote=as_text(at(self.header, "git", "repository_url")),
            agent=joined("codex", self.model),
            cwd=cwd,
            started_at=started,
            ended_at=ended,
            input_tokens=self.tokens.own("input_tokens"),
            output_tokens=self.tokens.own("output_tokens"),
            is_subagent=self.is_subagent,
            loose_ends=self.calls.loose_ends,
        )
        if self.lacks_history and not self.is_subagent:
            run.warnings.append("it continues a rollout that was not found, so its first turns are missing")
            # "Go ahead" answers something in those turns, and would be a task that many runs share.
            first = next((message for message in run.messages if message.typed), None)
            if first and is_bare_reply(first.text):
                first.hidden = True
        return run


READER = Reader(matches, read, sign='"session_meta"', tools=TOOLS, wording=WORDING, heading=history_of)
