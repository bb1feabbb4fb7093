"""The OpenAI Agents SDK: a run's result, or its saved state. Both hold items of the Responses API."""

from collections.abc import Iterable, Iterator
from operator import methodcaller
from typing import Any

from rbank.transcripts.formats.chat_messages import messages_of, unread
from rbank.transcripts.formats.lists import listed_run
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_record, as_records, at
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import said, text_of


def matches(record: Record) -> bool:
    return "original_input" in record and "model_responses" in record


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    return (_run(state) for state in records if matches(state))


def _run(state: Record) -> Transcript:
    asked = state["original_input"]
    entries = [{"role": "user", "content": asked}] if isinstance(asked, str) else as_records(asked)
    # A handoff may filter what the model sees. The session's items stay whole.
    items = as_records(state.get("session_items") or state.get("generated_items"))
    entries += [as_record(item.get("raw_item")) for item in items if item.get("type") != "tool_approval_item"]
    responses = as_records(state["model_responses"])
    first_agent = items[0].get("agent") if items else state.get("current_agent")
    labels = {"agent": at(first_agent, "name"), "model": at(first_agent, "model")}
    run = listed_run(
        "openai-agents",
        labels,
        messages_of(entries),
        usages=(r.get("usage") for r in responses),
        warnings=unread(entries),
    )
    # They are no part of the run's id: the lessons in them may change while a conversation goes on.
    run.messages[:0] = said("system", text_of(state.get("instructions")), "instructions")
    return run


def _saved_result(result: Any) -> Record:
    """In the shape of a saved state, with the instructions that a state leaves out."""
    agents = [*(item.agent for item in result.new_items), result.last_agent]
    return {
        "original_input": result.input,
        "generated_items": [
            {"type": item.type, "raw_item": item.raw_item, "agent": _saved_agent(item.agent)}
            for item in result.new_items
        ],
        "model_responses": [{"usage": response.usage} for response in result.raw_responses],
        "current_agent": _saved_agent(result.last_agent),
        "instructions": _instructions(agents),
    }


def _saved_state(state: Any) -> Record:
    agents = [getattr(state, name, None) for name in ("_starting_agent", "_current_agent")]
    return {**state.to_json(), "instructions": _instructions(agents)}


def _saved_agent(agent: Any) -> Record:
    model = getattr(agent.model, "model", agent.model)
    return {"name": agent.name, "model": model if isinstance(model, str) else None}


def _instructions(agents: list[Any]) -> list[str]:
    """Those that a function wrote are gone by the end of the run."""
    texts = (getattr(agent, "instructions", None) for agent in agents)
    return list(dict.fromkeys(text for text in texts if isinstance(text, str)))


READER = Reader(
    matches,
    read,
    sign='"original_input" *:',
    objects={
        "agents.RunResultBase": _saved_result,
        "agents.RunErrorDetails": _saved_result,
        "agents.RunState": _saved_state,
        "agents.RunItemBase": methodcaller("to_input_item"),
    },
)
