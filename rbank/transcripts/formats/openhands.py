"""OpenHands evaluation output, a run to a line. `instance` holds the answer key, and is never read."""

from collections.abc import Iterable, Iterator

from rbank.pool.items import as_text
from rbank.transcripts.formats import openhands_events, openhands_sdk
from rbank.transcripts.formats.chat_messages import token_counts
from rbank.transcripts.labels import instance_task, joined, scored
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_records, at
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import run_id, said
from rbank.transcripts.wording import Wording, Wrapper

WORDING = Wording(wrappers=(Wrapper("<issue>", "</issue>", sign="<uploaded_files>"),))


def matches(record: Record) -> bool:
    return "instance_id" in record and "history" in record


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    return (_evaluation(record) for record in records if "instance_id" in record)


def _evaluation(record: Record) -> Transcript:
    events = _events(record.get("history"))
    session = openhands_sdk.session if events and "kind" in events[0] else openhands_events.session
    run = session(events)
    asked = [message for message in run.messages if message.typed]
    if not asked:
        run.messages[:0] = said("user", as_text(record.get("instruction")), "instruction")
    # After the task, it is the harness that tells the agent to go on.
    for message in asked[1:]:
        message.hidden = True
    run.task_id, run.task_type = instance_task(record["instance_id"], "openhands")
    run.one_task = True
    if model := at(record, "metadata", "llm_config", "model") or at(record, "metadata", "llm", "model"):
        run.agent = joined("openhands", model)
    run.run_id = run_id(run.run_id, run.task_id, model, at(record, "metadata", "start_time"))
    reports = (record, record.get("report"), at(record, "test_result", "report"))
    run.outcome = scored(next((v for each in reports if (v := at(each, "resolved")) is not None), None))
    tokens = token_counts([at(record, "metrics", "accumulated_token_usage")])
    if any(tokens):
        run.input_tokens, run.output_tokens = tokens
    return run


def _events(history: object) -> list[Record]:
    """The oldest files pair each action with its observation."""
    entries = history if isinstance(history, list) else []
    return [event for entry in entries for event in as_records(entry if isinstance(entry, list) else [entry])]


READER = Reader(matches, read, sign='"instance_id" *:', wording=WORDING)
