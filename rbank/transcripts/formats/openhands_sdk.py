"""Events of the OpenHands SDK, each of which names its `kind`."""

from collections.abc import Iterable, Iterator

from rbank.pool.items import as_text
from rbank.transcripts.calls import command_of
from rbank.transcripts.formats import any_wording
from rbank.transcripts.formats.chat_messages import token_counts
from rbank.transcripts.formats.openhands_events import TOOLS, conversations
from rbank.transcripts.labels import joined
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_flag, as_record, as_records, at, time_span
from rbank.transcripts.tools import ToolKind, tool_table
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import (
    call,
    command_result,
    denied_by_hook,
    output_of,
    result,
    run_id,
    said,
    text_of,
    turned_down,
)

# The facts here are those of SDK 1.58: event/, conversation/event_store.py and agent/.
ROOT = "__root__"
ACP_CALL = "ACPToolCallEvent"
ACP_TOOLS = tool_table(shell="execute", read="read search fetch", edit="edit delete move", aid="think")
EMPTY_REPLY = "Your last response did not include a function call or a message"


def matches(record: Record) -> bool:
    return "source" in record and str(record.get("kind")).endswith(("Event", "Condensation"))


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    return map(session, conversations(records))


def session(events: list[Record]) -> Transcript:
    stats = [at(event, "value", "usage_to_metrics") for event in events if event.get("key") == "stats"]
    # The counts are cumulative, and the condenser's model has its own.
    metrics = list(as_record(stats[-1] if stats else None).values())
    tokens = token_counts(at(each, "accumulated_token_usage") for each in metrics)
    started, ended = time_span(event.get("timestamp") for event in events)
    messages, abandoned = _branches(events)
    return Transcript(
        "openhands-sdk",
        run_id("openhands-sdk", events[0].get("id"), started),
        messages,
        abandoned,
        agent=joined("openhands", at(metrics[0], "model_name") if metrics else None),
        tools=TOOLS | ACP_TOOLS,
        wording=any_wording(),
        started_at=started,
        ended_at=ended,
        input_tokens=tokens[0],
        output_tokens=tokens[1],
    )


def _branches(events: list[Record]) -> tuple[list[Message], list[Message]]:
    """The messages of the last event's branch, and the calls and results of the others."""
    live = _last_branch(events)
    # An ACP call is saved again each time its status changes.
    last_states = {as_text(each.get("tool_call_id")): each for each in events if each.get("kind") == ACP_CALL}
    messages: list[Message] = []
    abandoned: list[Message] = []
    for position, event in enumerate(events):
        if event.get("kind") == ACP_CALL and last_states[as_text(event.get("tool_call_id"))] is not event:
            continue
        parts = _parts(event, position + 1)
        if position in live:
            messages += parts
        else:
            abandoned += [part for part in parts if part.is_tool]
    _name_polled_commands(messages)
    return messages, abandoned


def _last_branch(events: list[Record]) -> set[int]:
    """An event whose parent is not named, or not in the file, follows the one before it."""
    positions: dict[str, int] = {ROOT: -1}
    parents = []
    last = -1
    for position, event in enumerate(events):
        parents.append(positions.get(as_text(event.get("parent_id")), last))
        if id := as_text(event.get("id")):
            positions[id] = position
        # An update of the state is beside the conversation, and may hang from a branch that was left.
        if event.get("kind") != "ConversationStateUpdateEvent":
            last = position
    live = set()
    while last >= 0:
        live.add(last)
        last = parents[last]
    return live


def _name_polled_commands(messages: list[Message]) -> None:
    """An empty command waits for the one that is still running."""
    command = running = ""
    for message in messages:
        if TOOLS.get(message.tool) is not ToolKind.SHELL:
            continue
        if message.role == "tool_result":
            running = command if message.pending else ""
        elif not (command := as_text(message.input.get("command"))):
            command = message.command = running


def _parts(event: Record, position: int) -> list[Message]:
    id, call_id = as_text(event.get("id")) or str(position), as_text(event.get("tool_call_id"))
    match event.get("kind"):
        case "SystemPromptEvent":
            return said("system", text_of([event.get("system_prompt"), event.get("dynamic_context")]), id)
        case "MessageEvent":
            text, source = text_of(at(event, "llm_message", "content")), event.get("source")
            if source != "agent" and text.startswith(EMPTY_REPLY):
                return turned_down("", text, id)
            added = said("user", text_of(event.get("extended_content")), id, hidden=True)
            return (
                said("assistant" if source == "agent" else "user", text, id, source == "environment") + added
            )
        case "ActionEvent":
            action = {key: value for key, value in as_record(event.get("action")).items() if key != "kind"}
            made = call(event.get("tool_name"), action or at(event, "tool_call", "arguments"), id, call_id)
            return [*said("assistant", text_of(event.get("thought")), id), made]
        case "ObservationEvent":
            parts = [_observation(as_record(event.get("observation")), id, call_id)]
        case "AgentErrorEvent":
            parts = [result(as_text(event.get("error")), id, call_id, True)]
        case "UserRejectObservation":
            reason = as_text(event.get("rejection_reason"))
            parts = [Message("tool_result", reason, id, call_id=call_id, refused=True)]
            if event.get("rejection_source") == "hook":
                parts = denied_by_hook(reason, id, call_id)
        case "ACPToolCallEvent":
            return _acp_call(event, id, call_id)
        case "Condensation" if summary := as_text(event.get("summary")):
            return [Message("user", summary, id, summary=True)]
        case _:
            return []
    parts[0].tool = as_text(event.get("tool_name"))
    return parts


def _observation(seen: Record, id: str, call_id: str) -> Message:
    text = text_of(seen.get("content") or seen.get("output") or seen.get("error"))
    if as_flag(seen.get("is_error") or seen.get("error") is not None):
        return result(text, id, call_id, True)
    if seen.get("exit_code") == -1:
        # The terminal stopped waiting, and the command runs on.
        return Message("tool_result", text, id, call_id=call_id, pending=True)
    return command_result(text, seen.get("exit_code") or 0, id, call_id)


def _acp_call(event: Record, id: str, call_id: str) -> list[Message]:
    """A call made by another agent that OpenHands drives. It has a kind and a title, but no name."""
    made = call(event.get("tool_kind") or "other", event.get("raw_input"), id, call_id)
    if made.tool == "execute" and not command_of(made):
        made.command = as_text(event.get("title"))
    failed = as_flag(event.get("is_error")) or event.get("status") == "failed"
    if not failed and event.get("status") != "completed":
        return [made]
    blocks = [block.get("content") for block in as_records(event.get("content"))]
    return [made, result(output_of(event.get("raw_output")) or text_of(blocks), id, call_id, failed)]


READER = Reader(matches, read, sign='"source" *: *"(?:user|agent|environment)"')
