"""tau2-bench results. Of a task, only the ticket is read: the rest is the answer key or the user's script."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from rbank.errors import RbankError
from rbank.pool.items import as_text
from rbank.system.files import read_bytes
from rbank.transcripts.formats.chat_messages import parts_of, token_counts, unread
from rbank.transcripts.labels import joined, scored
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_flag, as_records, as_time, at, records_in
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import output_of, result, run_id, said


def matches(record: Record) -> bool:
    is_results = isinstance(record.get("simulations"), list) or "simulation_index" in record
    return is_results or _is_simulation(record)


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    info, tickets = None, {}
    for record in records:
        if _is_simulation(record):
            simulations = [record]
        else:
            info = record.get("info")
            tickets = {
                as_text(task.get("id")): task.get("ticket") for task in as_records(record.get("tasks"))
            }
            simulations = as_records(record.get("simulations"))
        for simulation in simulations:
            yield _simulation(simulation, info, as_text(tickets.get(as_text(simulation.get("task_id")))))


def heading(record: Record, name: str) -> list[Record]:
    """Where each simulation has a file in `simulations/`, `results.json` names their domain and agent."""
    if not _is_simulation(record) or not os.path.isfile(name):
        return []
    path = Path(name).resolve().parent.parent / "results.json"
    with suppress(OSError, RbankError):
        results = _results_in(path, path.stat().st_mtime_ns) if path.is_file() else {}
        if any(entry.get("id") == record.get("id") for entry in as_records(results.get("simulation_index"))):
            return [{"info": results.get("info"), "tasks": results.get("tasks")}]
    return []


@lru_cache(1)
def _results_in(path: Path, changed_at: int) -> Record:
    """Parsed once for all the simulations of a folder, and again if it changes."""
    return next(records_in(read_bytes(path)), {})


def _is_simulation(record: Record) -> bool:
    return "reward_info" in record and "termination_reason" in record


def _simulation(run: Record, info: object, ticket: str) -> Transcript:
    entries = as_records(run.get("messages")) or _entries_of_ticks(as_records(run.get("ticks")))
    messages = [part for position, entry in enumerate(entries, 1) for part in _parts(entry, position)]
    if not any(message.role == "user" for message in messages):
        messages = said("user", ticket, "ticket") + messages
    domain = joined(at(info, "environment_info", "domain_name"))
    task_id = joined("tau2", domain, run.get("task_id"))
    agent = joined(at(info, "agent_info", "implementation"), at(info, "agent_info", "llm"))
    tokens = token_counts(entry.get("usage") for entry in entries if entry.get("role") == "assistant")
    return Transcript(
        "tau2",
        run_id(task_id, run.get("trial"), run.get("id"), as_time(run.get("start_time")), agent),
        said("system", as_text(at(info, "environment_info", "policy")), "policy") + messages,
        task_id=task_id,
        one_task=True,
        warnings=unread(entries),
        task_type=domain,
        agent=agent,
        outcome=scored(at(run, "reward_info", "reward")),
        started_at=as_time(run.get("start_time")),
        ended_at=as_time(run.get("end_time")),
        input_tokens=tokens[0],
        output_tokens=tokens[1],
    )


def _entries_of_ticks(ticks: list[Record]) -> list[Record]:
    """A voice run is saved in slices of time, in which both sides may speak. Join each side's words up."""
    entries: list[Record] = []
    speaking: dict[str, list[str]] = {}
    for tick in ticks:
        for role, key in (("user", "user_chunk"), ("assistant", "agent_chunk")):
            words = as_text(at(tick, key, "content"))
            if not words:
                speaking.pop(role, None)
            elif role in speaking:
                speaking[role].append(words)
            elif entries and entries[-1]["role"] == role and "words" in entries[-1]:
                # After a pause.
                speaking[role] = entries[-1]["words"]
                speaking[role].append(f" {words.lstrip()}")
            else:
                speaking[role] = [words]
                entries.append({"role": role, "words": speaking[role]})
        if calls := as_records(tick.get("agent_tool_calls")):
            entries.append({"role": "assistant", "tool_calls": calls})
        entries += [each | {"role": "tool"} for each in as_records(tick.get("agent_tool_results"))]
    for entry in entries:
        if isinstance(entry.get("words"), list):
            entry["content"] = "".join(map(as_text, entry["words"]))
    return entries


def _parts(entry: Record, position: int) -> list[Message]:
    """The simulated user has tools too, which the agent never sees."""
    if entry.get("role") == "tool":
        return [
            result(output_of(each.get("content")), str(position), each.get("id"), as_flag(each.get("error")))
            for each in as_records(entry.get("tool_messages")) or [entry]
            if each.get("requestor") != "user"
        ]
    parts = parts_of(entry, position)
    return [part for part in parts if part.role != "tool_call" or entry.get("role") == "assistant"]


READER = Reader(matches, read, sign='"(?:simulations|termination_reason)" *:', heading=heading)
