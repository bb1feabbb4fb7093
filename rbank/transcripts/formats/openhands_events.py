"""OpenHands event lists: actions, and the observations that they cause."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from rbank.errors import RbankError
from rbank.pool.items import as_text
from rbank.transcripts.formats import any_wording
from rbank.transcripts.formats.chat_messages import token_counts
from rbank.transcripts.labels import joined
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import END_OF_LIST, Record, as_record, at, time_span
from rbank.transcripts.tools import tool_table
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import call, command_result, opening, result, run_id, said, turned_down

# Before function calling, these were the tools.
TOOL_ACTIONS = ("run", "run_ipython", "read", "write", "edit", "browse", "browse_interactive", "delegate")
# The tools of the classic agent, its older actions, and the SDK's tools, as real runs of each name them.
TOOLS = tool_table(
    shell="execute_bash run terminal",
    read="read web_read glob grep",
    edit="str_replace_editor file_editor edit_file edit write apply_patch",
    plan="task_tracker",
    aid="think finish",
)
BOOKKEEPING = ("null", "recall", "agent_state_changed", "condense")
NOT_ARGUMENTS = (
    *("thought", "hidden", "blocking", "confirmation_state", "security_risk", "is_static"),
    *("impl_source", "translated_ipython_code"),
)


def matches(record: Record) -> bool:
    return "source" in record and ("action" in record or "observation" in record)


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    return map(session, conversations(records))


def conversations(records: Iterable[Record]) -> Iterator[list[Record]]:
    for ends_list, group in groupby(records, lambda record: record is END_OF_LIST):
        if ends_list:
            continue
        if len(events := list(group)) == 1:
            # OpenHands also saves a file for each event.
            raise RbankError("one OpenHands event is not a run; join the event files in order, with `cat`")
        yield events


def session(events: list[Record]) -> Transcript:
    messages = [part for position, event in enumerate(events) for part in _parts(event, position)]
    # An action and its observation both carry the response.
    responses = {
        as_text(response.get("id")): response
        for event in events
        if (response := as_record(at(event, "tool_call_metadata", "model_response")))
    }
    # The running total also covers replies that called no tool.
    totals = [usage for event in events if (usage := at(event, "llm_metrics", "accumulated_token_usage"))]
    counts = (token_counts(totals[-1:]), token_counts(each.get("usage") for each in responses.values()))
    tokens = max(counts, key=lambda pair: pair[0] or 0)
    started, ended = time_span(event.get("timestamp") for event in events)
    return Transcript(
        "openhands",
        run_id("openhands", started, messages=() if started else opening(messages)),
        messages,
        agent=joined("openhands", next((each.get("model") for each in responses.values()), None)),
        wording=any_wording(),
        tools=TOOLS,
        started_at=started,
        ended_at=ended,
        input_tokens=tokens[0],
        output_tokens=tokens[1],
    )


def _parts(event: Record, position: int) -> list[Message]:
    id, action = as_text(event.get("id")) or str(position), event.get("action")
    arguments, by_agent = as_record(event.get("args")), event.get("source") == "agent"
    text = as_text(arguments.get("content") or arguments.get("final_thought") or event.get("message"))
    if action == "system":
        return said("system", text, id)
    if action == "message":
        return said("assistant" if by_agent else "user", text, id)
    if action == "condensation" and (summary := as_text(arguments.get("summary"))):
        return [Message("user", summary, id, summary=True)]
    if action:
        return _action(event, arguments, id) if by_agent else []
    if event.get("observation") == "recall":
        return said("system", as_text(at(event, "extras", "repo_instructions")), id, hidden=True)
    if event.get("observation") in (None, *BOOKKEEPING) or event.get("source") == "user":
        return []
    if event["observation"] == "error" and by_agent and event.get("cause") is None:
        # The reply could not be read as an action, and is not saved.
        return turned_down("", as_text(event.get("content")), id)
    return [_observation(event, id)]


def _action(event: Record, arguments: Record, id: str) -> list[Message]:
    action = event["action"]
    parts = said("assistant", as_text(arguments.get("thought")), id)
    tool = at(event, "tool_call_metadata", "function_name") or (action if action in TOOL_ACTIONS else None)
    if tool:
        given = {key: value for key, value in arguments.items() if value and key not in NOT_ARGUMENTS}
        # The editor's `view` is saved as a read.
        viewing = {"command": "view"} if action == "read" else {}
        parts.append(call(tool, given | viewing, id, id))
    return parts


def _observation(event: Record, id: str) -> Message:
    kind, text, cause = event["observation"], as_text(event.get("content")), event.get("cause")
    if kind == "run":
        details = as_record(at(event, "extras", "metadata") or event.get("extras"))
        # -1 is a command that outlasted the wait, which only the suffix says.
        note = as_text(details.get("suffix")) if details.get("exit_code") == -1 else ""
        return command_result(text + note, details.get("exit_code"), id, cause)
    if kind == "user_rejected":
        return Message("tool_result", text, id, call_id=as_text(cause), refused=True)
    if kind in ("read", "edit"):
        return result(text, id, cause, text.startswith("ERROR:"))
    return result(text, id, cause, True if kind == "error" or at(event, "extras", "error") is True else None)


READER = Reader(matches, read, sign='"tool_call_metadata" *:')
