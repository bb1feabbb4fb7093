"""Events of the OpenHands SDK, each of which names its `kind`."""

from collections.abc import Iterable, Iterator

from rbank.pool.items import as_text
from rbank.transcripts.formats import any_wording
from rbank.transcripts.formats.chat import token_counts
from rbank.transcripts.formats.openhands_events import conversations
from rbank.transcripts.labels import joined
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_flag, as_record, at, time_span
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import call, command_result, result, run_id, said, text_of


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
    return Transcript(
        "openhands-sdk",
        run_id("openhands-sdk", events[0].get("id"), started),
        [part for position, event in enumerate(events, 1) for part in _parts(event, position)],
        agent=joined("openhands", at(metrics[0], "model_name") if metrics else None),
        wording=any_wording(),
        started_at=started,
        ended_at=ended,
        input_tokens=tokens[0],
        output_tokens=tokens[1],
    )


def _parts(event: Record, position: int) -> list[Message]:
    id, call_id = as_text(event.get("id")) or str(position), as_text(event.get("tool_call_id"))
    match event.get("kind"):
        case "SystemPromptEvent":
            return said("system", text_of([event.get("system_prompt"), event.get("dynamic_context")]), id)
        case "MessageEvent":
            text, source = text_of(at(event, "llm_message", "content")), event.get("source")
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
    return command_result(text, seen.get("exit_code") or 0, id, call_id)


READER = Reader(matches, read, sign='"source" *: *"(?:user|agent|environment)"')
