"""Gemini CLI chats: one object with `messages`, or a log of changes to it."""

import re
from collections.abc import Iterable, Iterator

from rbank.pool.items import as_text
from rbank.transcripts.formats.gemini_log import ChatLog, parts_named
from rbank.transcripts.formats.gemini_results import result_messages
from rbank.transcripts.formats.gemini_wording import WORDING
from rbank.transcripts.formats.gemini_wrapping import HOOK_OPEN, SHELL, unescaped
from rbank.transcripts.labels import joined
from rbank.transcripts.losses import left_out
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_record, as_records, as_time, at, time_span, total
from rbank.transcripts.tools import tool_table
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import call, output_of, run_id, said, text_of

# The names are those of Gemini CLI 0.72, and `search_file_content` is an older name.
TOOLS = tool_table(
    shell=SHELL,
    read="read_file read_many_files list_directory glob grep_search search_file_content web_fetch"
    " google_web_search get_internal_docs read_mcp_resource list_mcp_resources",
    edit="replace write_file",
    plan="write_todos",
    ask="ask_user",
    aid="update_topic activate_skill enter_plan_mode exit_plan_mode complete_task tracker_create_task"
    " tracker_update_task tracker_get_task tracker_list_tasks tracker_add_dependency tracker_visualize",
)
# Only the first two are conversation.
ENTRY_TYPES = ("user", "gemini", "info", "warning", "error")
# What the host says in the model's name, to keep the turns alternating.
STOCK_REPLIES = (
    "Got it. Thanks for the additional context!",
    "[The previous response was interrupted before it completed.]",
    "[Continuing from previous AI thoughts...]",
    "Binary content received. Proceeding with analysis.",
)


def matches(record: Record) -> bool:
    return "sessionId" in record and "projectHash" in record


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    header: Record = {}
    log = ChatLog()
    for line in records:
        if "sessionId" in line and line["sessionId"] != header.get("sessionId"):
            yield _transcript(header, log)
            header, log = line, ChatLog()
        log.apply(line)
    yield _transcript(header, log)


def _transcript(header: Record, log: ChatLog) -> Transcript:
    messages, abandoned = _messages(log)
    entries = list(log.entries.values())
    started, ended = time_span(entry.get("timestamp") for entry in entries)
    kinds = (as_text(entry.get("type")) for entry in entries)
    model = next((entry["model"] for entry in entries if entry.get("model")), None)
    return Transcript(
        "gemini-cli",
        run_id("gemini-cli", header.get("sessionId"), as_time(header.get("startTime"))),
        messages,
        abandoned,
        cwd=_folder(header, entries),
        agent=joined("gemini-cli", model),
        started_at=started,
        ended_at=ended,
        input_tokens=total(at(entry, "tokens", "input") for entry in entries),
        output_tokens=total(at(entry, "tokens", key) for entry in entries for key in ("output", "thoughts")),
        is_subagent=header.get("kind") == "subagent",
        warnings=left_out([kind for kind in kinds if kind not in ENTRY_TYPES], "message"),
        loose_ends=log.loose_ends,
    )


def _folder(header: Record, entries: list[Record]) -> str | None:
    """A subagent's header names it. A session has it in the context that comes first."""
    match header.get("directories"):
        case [str(folder), *_]:
            return folder
    context = text_of(entries[0].get("content")) if entries else ""
    named = re.search(r"\*\*Workspace Directories:\*\*\s+- (.+)", context)
    return named[1].strip() if named else None


def _messages(log: ChatLog) -> tuple[list[Message], list[Message]]:
    """The conversation, and the calls and results that were taken back."""
    responses: dict[str, Record] = {}
    for entry in log.entries.values():
        for response in parts_named(entry, "functionResponse"):
            responses.setdefault(as_text(response.get("id")), response)
    responses.pop("", None)
    messages: list[Message] = []
    abandoned: list[Message] = []
    seen_calls: set[str] = set()
    for id, entry in log.entries.items():
        if id in log.originals:
            continue
        text = text_of(entry.get("content"))
        if id in log.summaries:
            parts = [Message("user", text, id, summary=True)]
        elif entry.get("type") == "user":
            parts = _user_turn(text, id)
        elif entry.get("type") == "gemini":
            calls = as_records(entry.get("toolCalls")) or _restored_calls(entry, responses, seen_calls)
            seen_calls.update(as_text(each["id"]) for each in calls if each.get("id"))
            parts = _reply(text, calls, id)
        else:
            continue
        if id in log.undone:
            abandoned += [part for part in parts if part.is_tool]
        else:
            messages += parts
    return messages, abandoned


def _user_turn(text: str, id: str) -> list[Message]:
    parts = said("user", text, id, wording=WORDING)
    for part in parts:
        if part.hidden and HOOK_OPEN in part.text:
            part.text = unescaped(part.text)
    return parts


def _restored_calls(entry: Record, responses: dict[str, Record], seen: set[str]) -> list[Record]:
    """History that came from a checkpoint has its calls only in the API's own shape."""
    calls = []
    for each in parts_named(entry, "functionCall"):
        call_id = as_text(each.get("id"))
        if call_id in seen:
            continue
        if response := responses.get(call_id):
            status = "error" if at(response, "response", "error") else "success"
            each = each | {"result": [{"functionResponse": response}], "status": status}
        calls.append(each)
    return calls


def _reply(text: str, calls: list[Record], id: str) -> list[Message]:
    parts = [] if text.strip() in STOCK_REPLIES else said("assistant", text, id)
    parts += [call(each.get("name"), each.get("args"), id, each.get("id")) for each in calls]
    for each in calls:
        tool, status = as_text(each.get("name")), as_text(each.get("status"))
        if each.get("result") or status in ("error", "cancelled"):
            parts += result_messages(_output(each), tool, status, id, as_text(each.get("id")))
    return parts


def _output(tool_call: Record) -> str:
    saved = tool_call.get("result")
    responses = as_records([part.get("functionResponse") for part in as_records(saved)])
    # After a resume or a failed request, each call holds the responses of its whole batch.
    own = [each for each in responses if each.get("id") == tool_call.get("id")] or responses
    bodies = [as_record(each.get("response")) for each in own]
    text = output_of([output_of(body.get("error") or body.get("output") or body) for body in bodies if body])
    return text or text_of(saved) or as_text(tool_call.get("resultDisplay"))


READER = Reader(matches, read, sign='"projectHash" *:', tools=TOOLS, wording=WORDING)
