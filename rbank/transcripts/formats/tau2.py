"""tau2-bench results. Of a task, only the ticket is read: the rest is the answer key or the user's script."""

from collections.abc import Iterable, Iterator

from rbank.pool.items import as_text
from rbank.transcripts.formats.chat import parts_of, token_counts
from rbank.transcripts.labels import joined, scored
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_flag, as_records, as_time, at
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import output_of, result, run_id, said


def matches(record: Record) -> bool:
    return isinstance(record.get("simulations"), list)


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    for results in records:
        tickets = {as_text(task.get("id")): task.get("ticket") for task in as_records(results.get("tasks"))}
        for simulation in as_records(results.get("simulations")):
            ticket = as_text(tickets.get(as_text(simulation.get("task_id"))))
            yield _simulation(simulation, results.get("info"), ticket)


def _simulation(run: Record, info: object, ticket: str) -> Transcript:
    entries = as_records(run.get("messages"))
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
        task_type=domain,
        agent=agent,
        outcome=scored(at(run, "reward_info", "reward")),
        started_at=as_time(run.get("start_time")),
        ended_at=as_time(run.get("end_time")),
        input_tokens=tokens[0],
        output_tokens=tokens[1],
    )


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


READER = Reader(matches, read, sign='"simulations" *:')
