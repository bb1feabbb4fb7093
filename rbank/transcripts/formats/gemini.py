"""Gemini CLI chats: one object with `messages`, or a log of changes to it."""

import re
from collections.abc import Iterable, Iterator

from rbank.pool.items import as_text
from rbank.transcripts.labels import joined, project_of
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_records, as_time, at, time_span, total
from rbank.transcripts.results import exit_code
from rbank.transcripts.tools import tool_table
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import call, output_of, result, run_id, said, text_of
from rbank.transcripts.wording import Wording

TOOLS = tool_table(
    shell="run_shell_command",
    read="read_file read_many_files list_directory glob grep_search search_file_content web_fetch",
    edit="replace write_file",
    plan="write_todos",
    ask="ask_user",
)
WORDING = Wording(
    tags=("session_context",),
    appended_tags=("hook_context",),
    # The files that a prompt names follow it.
    trailers=("--- Content from referenced files",),
    openings=("System: Please continue.",),
    summaries=("<state_snapshot>",),
)


def matches(record: Record) -> bool:
    return "sessionId" in record and "projectHash" in record


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    chat = Chat({})
    for line in records:
        if "sessionId" in line and line["sessionId"] != chat.header.get("sessionId"):
            yield chat.transcript()
            chat = Chat(line)
        chat.apply(line)
    yield chat.transcript()


class Chat:
    def __init__(self, header: Record) -> None:
        self.header = header
        # Every message by id, and the ids of those that the conversation still has.
        self.spent: dict[str, Record] = {}
        self.live: dict[str, None] = {}

    def apply(self, line: Record) -> None:
        if (target := as_text(line.get("$rewindTo"))) in self.live:
            while self.live.popitem()[0] != target:
                pass
        elif isinstance(entries := at(line.get("$set", line), "messages"), list):
            self._replace(as_records(entries))
        elif "type" in line:
            self._put(line)

    def _replace(self, entries: list[Record]) -> None:
        # What a compaction drops still happened.
        if not any("<state_snapshot>" in text_of(entry.get("content"))[:2000] for entry in entries[:3]):
            self.live = {}
        for entry in entries:
            self._put(entry)

    def _put(self, entry: Record) -> None:
        id = as_text(entry.get("id")) or str(len(self.spent) + 1)
        self.spent[id] = self.spent.get(id, {}) | entry
        self.live[id] = None

    def transcript(self) -> Transcript:
        entries = self.spent.values()
        started, ended = time_span(entry.get("timestamp") for entry in entries)
        dead = (part for id, entry in self.spent.items() if id not in self.live for part in _parts(entry, id))
        context = text_of(at(next(iter(entries), None), "content"))
        folder = re.search(r"\*\*Workspace Directories:\*\*\s+- (.+)", context)
        cwd = folder[1].strip() if folder else None
        return Transcript(
            "gemini-cli",
            run_id("gemini-cli", self.header.get("sessionId"), as_time(self.header.get("startTime"))),
            [part for id in self.live for part in _parts(self.spent[id], id)],
            [part for part in dead if part.is_tool],
            task_type=project_of(cwd),
            cwd=cwd,
            agent=joined("gemini-cli", next(filter(None, (entry.get("model") for entry in entries)), None)),
            started_at=started,
            ended_at=ended,
            input_tokens=total(at(entry, "tokens", "input") for entry in entries),
            output_tokens=total(at(e, "tokens", key) for e in entries for key in ("output", "thoughts")),
        )


def _parts(entry: Record, id: str) -> list[Message]:
    text = text_of(entry.get("content"))
    if entry.get("type") == "user":
        parts = said("user", text, id, wording=WORDING)
        for part in parts:
            if part.hidden and "<hook_context>" in part.text:
                # The host escapes what a hook prints.
                part.text = part.text.replace("&lt;", "<").replace("&gt;", ">")
        return parts
    if entry.get("type") != "gemini":
        return []
    calls = as_records(entry.get("toolCalls"))
    return [
        *said("assistant", text, id),
        *(call(each.get("name"), each.get("args"), id, each.get("id")) for each in calls),
        *(_result(each, id) for each in calls if each.get("result") or each.get("status") == "error"),
    ]


def _result(tool_call: Record, id: str) -> Message:
    saved, status = tool_call.get("result"), tool_call.get("status")
    responses = filter(None, (at(part, "functionResponse", "response") for part in as_records(saved)))
    text = output_of([output_of(at(each, "error") or at(each, "output") or each) for each in responses])
    text = text or text_of(saved) or as_text(tool_call.get("resultDisplay"))
    # A command that failed is still a call that succeeded.
    failed = status == "error" or (tool_call.get("name") == "run_shell_command" and bool(exit_code(text)))
    message = result(text, id, tool_call.get("id"), failed)
    if status == "cancelled":
        message.failed, message.refused = False, True
    return message


READER = Reader(matches, read, sign='"projectHash" *:', tools=TOOLS, wording=WORDING)
