"""DAEDALUS traces: turns of thought, code and output. `evaluation` is the answer key, and is never read."""

import re
from collections.abc import Iterable, Iterator

from rbank.pool.items import as_text
from rbank.transcripts.labels import joined, scored
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_flag, as_records, as_time, at, total
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import call, opening, output_of, result, run_id, said, text_of

# One line of words side by side, which no Python statement is unless it opens with a keyword.
SHELL_LINE = r"(?!(?:import|from|print|del|assert|raise|return|pass)\b)!?[\w./-]++(?: [\w./-][^\n(]*+)?"


def matches(record: Record) -> bool:
    return isinstance(record.get("turns"), list) and ("task_instruction" in record or "task_id" in record)


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    return (_trace(record) for record in records if "turns" in record)


def _trace(trace: Record) -> Transcript:
    messages = said("user", as_text(trace.get("task_instruction")), "task")
    for number, turn in enumerate(as_records(trace["turns"]), 1):
        messages += _turn(turn, str(number))
    config, tokens = trace.get("config"), trace.get("total_tokens")
    benchmark = joined(at(config, "benchmark"))
    domain = joined(at(config, benchmark or "", "domain") or at(config, "domain"))
    agent = joined(trace.get("experiment_name"), at(config, "agent", "model") or at(config, "model"))
    task_id = joined(benchmark, domain, trace.get("task_id")) if joined(trace.get("task_id")) else None
    started = as_time(trace.get("timestamp"))
    return Transcript(
        "daedalus",
        run_id(task_id, agent, started, messages=() if started else opening(messages)),
        messages,
        task_id=task_id,
        one_task=True,
        task_type=domain or benchmark,
        agent=agent,
        outcome=scored(trace.get("success")),
        started_at=started,
        # A lone number cannot be split, and only the sum is reported.
        input_tokens=total([at(tokens, "prompt"), at(tokens, "prompt_tokens"), tokens]),
        output_tokens=total([at(tokens, "completion"), at(tokens, "completion_tokens")]),
    )


def _turn(turn: Record, id: str) -> list[Message]:
    memories = said("system", text_of(turn.get("retrieved_memories")), id, hidden=True)
    messages = memories + said("assistant", as_text(turn.get("thought")), id)
    code, output = as_text(turn.get("code")), output_of(turn.get("execution_output"))
    if code:
        messages.append(call("execute_code", {"code": code}, id))
        if re.fullmatch(SHELL_LINE, code.strip()):
            messages[-1].command = code.strip().removeprefix("!")
    if code or output:
        # The flag is true unless it was set, so the output is read as well.
        flag = turn.get("execution_success")
        messages.append(result(output, id, failed=None if flag is None or as_flag(flag) else True))
    return messages


READER = Reader(matches, read, sign='"task_instruction" *:')
