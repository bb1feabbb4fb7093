"""tau-bench results. Their `info` is the answer key, and is never read."""

import re
from collections.abc import Iterable, Iterator

from rbank.transcripts.formats.chat_messages import messages_of, unread
from rbank.transcripts.labels import joined, scored
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_records
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import run_id


def matches(record: Record) -> bool:
    return "traj" in record and "task_id" in record


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    runs = [(run, messages_of(as_records(run["traj"]))) for run in records if "traj" in run]
    # A run that crashed has no messages, and so takes the domain of the others.
    usual = next(filter(None, (_domain(messages) for _, messages in runs)), None)
    for run, messages in runs:
        domain = _domain(messages) or usual
        task_id = joined("tau-bench", domain, run.get("task_id"))
        outcome = scored(run.get("reward"))
        yield Transcript(
            "tau-bench",
            # A run has no id or time, but is saved only once it has ended, so all of it can name it.
            run_id(task_id, run.get("trial"), outcome, messages=messages),
            messages,
            task_id=task_id,
            one_task=True,
            task_type=domain,
            outcome=outcome,
            warnings=unread(as_records(run["traj"])),
        )


def _domain(messages: list[Message]) -> str | None:
    """Only the heading of the agent's policy names it."""
    policy = messages[0].text[:200] if messages and messages[0].role == "system" else ""
    heading = re.search(r"(?i)\b(\w+) agent policy", policy)
    return heading[1].lower() if heading else None


READER = Reader(matches, read, sign='"(?:traj|user_info|reward)" *:')
