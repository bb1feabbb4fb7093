"""smolagents: the steps in an agent's memory, or the messages that it makes of them."""

import ast
import re
from collections.abc import Iterable, Iterator
from operator import attrgetter, methodcaller
from typing import Any

from rbank.pool.items import as_text
from rbank.transcripts.formats.lists import holds, labelled_lists, listed_run
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_records, at
from rbank.transcripts.tools import tool_table
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import call, function_calls, result, said, text_of, turned_down

NEW_TASK = "New task:\n"
AFTER_A_PLAN = "Now proceed and carry out this plan."
RETRY_ADVICE = "\nNow let's retry:"
# A step that fails does not list its calls, but its error names the one that failed.
FAILED_CALL = re.compile(
    r"(?:Error executing (?:tool|request to team member) '|Unknown tool )(?P<tool>[\w.-]+)"
    r"(?:' with arguments (?P<arguments>\{.*?\}): )?"
)
# These are about the run or the model, and no tool.
STOPS = ("AgentMaxStepsError", "AgentGenerationError")


def matches(record: Record) -> bool:
    return holds(_as_list(record), _is_entry)


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    for labels, entries in labelled_lists(map(_as_list, records), _is_entry):
        replies = (entry.get("model_output_message") for entry in entries)
        yield listed_run(
            "smolagents",
            labels,
            _from_messages(entries) if any("role" in entry for entry in entries) else _from_steps(entries),
            times=(at(entry, "timing", key) for entry in entries for key in ("start_time", "end_time")),
            usages=(entry.get("token_usage") for entry in entries),
            models=(at(reply, "raw", "model") for reply in replies),
        )


def _as_list(record: Record) -> Record:
    """A result's `state` says how the run stopped, not whether it was right, so only its steps are read."""
    is_result = "state" in record and isinstance(record.get("steps"), list)
    return {"messages": record["steps"]} if is_result else record


def _is_entry(entry: Record) -> bool:
    if "role" in entry:
        return entry["role"] in ("tool-call", "tool-response")
    return "task_images" in entry or entry.keys() >= {"step_number", "model_output"}


def _from_steps(steps: list[Record]) -> list[Message]:
    inputs = (step.get("model_input_messages") for step in steps if "step_number" in step)
    system = [entry for entry in as_records(next(inputs, None)) if entry.get("role") == "system"]
    messages = _from_messages(system)
    for position, step in enumerate(steps, 1):
        id = f"step-{position}"
        messages += said("user", as_text(step.get("task")), id)
        messages += said("assistant", as_text(step.get("plan")), id)
        messages += _action(step, id)
    return messages


def _action(step: Record, id: str) -> list[Message]:
    reply = text_of(step.get("model_output"))
    error = "" if at(step, "error", "type") in STOPS else as_text(at(step, "error", "message"))
    saved_calls = step.get("tool_calls") or at(step, "model_output_message", "tool_calls")
    calls = function_calls(as_records(saved_calls), id)
    if error and not calls:
        return turned_down(reply, error, id)
    return (
        said("assistant", reply, id) + calls + _results(calls, as_text(step.get("observations")), error, id)
    )


def _results(calls: list[Message], output: str, error: str, id: str) -> list[Message]:
    """A step keeps one output for all of its calls, or the error of one and nothing of the others."""
    if not calls:
        return []
    if not error:
        *others, last = calls
        return [result("", id, each.call_id, False) for each in others] + [result(output, id, last.call_id)]
    named = _call_in(error, id)
    same_tool = [each for each in calls if named and each.tool == named.tool] or calls
    failed = next((each for each in same_tool if named and each.input == named.input), same_tool[0])
    # What code printed before it failed is less telling than its error, so it comes second.
    return [result(f"{error}\n{output}".strip(), id, failed.call_id, True)]


def _from_messages(entries: list[Record]) -> list[Message]:
    messages: list[Message] = []
    calls: list[Message] = []
    for position, entry in enumerate(entries, 1):
        id, role, text = str(position), entry.get("role"), text_of(entry.get("content"))
        if role == "tool-call":
            calls = function_calls(as_records(_literal(text.removeprefix("Calling tools:\n"))), id)
            messages += calls
        elif role == "tool-response" and text.startswith("Observation:\n"):
            messages += _results(calls, text.removeprefix("Observation:\n"), "", id)
        elif role == "tool-response":
            messages += _error(text, calls, id)
        elif role in ("system", "user", "assistant"):
            messages += said(role, text.removeprefix(NEW_TASK), id, hidden=text == AFTER_A_PLAN)
    return messages


def _error(text: str, last_calls: list[Message], id: str) -> list[Message]:
    error = text.partition("Error:\n")[2].partition(RETRY_ADVICE)[0]
    if text.startswith("Call id: "):
        return _results(last_calls, "", error, id)
    if named := _call_in(error, id):
        return [named, result(error, id, failed=True)]
    return turned_down("", error, id)


def _call_in(error: str, id: str) -> Message | None:
    match = FAILED_CALL.match(error)
    return call(match["tool"], _literal(match["arguments"] or "{}"), id) if match else None


def _literal(text: str) -> Any:
    """The data that Python printed as this text, or None. Nothing in it is run."""
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None


def _saved_steps(steps: list[Record]) -> list[Record]:
    """Each step repeats all that came before it as the model's input. Only the first one's is read."""
    first = next((step for step in steps if "step_number" in step), None)
    return [step if step is first else {**step, "model_input_messages": None} for step in steps]


READER = Reader(
    matches,
    read,
    sign='"(?:step_number|task_images)" *:',
    tools=tool_table(aid="final_answer", ask="user_input", read="visit_webpage"),
    objects={
        "smolagents.MultiStepAgent": attrgetter("memory"),
        "smolagents.AgentMemory": lambda memory: _saved_steps(memory.get_full_steps()),
        "smolagents.RunResult": lambda run: _saved_steps(run.steps),
        "smolagents.MemoryStep": methodcaller("dict"),
    },
)
