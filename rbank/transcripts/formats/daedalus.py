"""DAEDALUS traces: turns of thought, code and output. `evaluation` is the answer key, and is never read."""

import re
from collections.abc import Iterable, Iterator

from rbank.pool.items import as_text
from rbank.transcripts.labels import joined, scored
from rbank.transcripts.message import Message
from rbank.transcripts.reader import Reader
from rbank.transcripts.records import Record, as_flag, as_records, as_time, at, embedded, total
from rbank.transcripts.transcript import Transcript
from rbank.transcripts.turns import call, opening, output_of, result, run_id, said, text_of

# One line of words side by side, which no Python statement is unless it opens with a keyword.
SHELL_LINE = r"(?!(?:import|from|print|del|assert|raise|return|pass)\b)!?[\w./-]++(?: [\w./-][^\n(]*+)?"
TOOL_CALL = re.compile(r"(?!print\()([\w-]+)\((\{.*\})\)")
# In a conversation, the user's reply is saved as the output of a turn with no code.
USER_SAYS = "User: "


def matches(record: Record) -> bool:
    return isinstance(record.get("turns"), list) and ("task_instruction" in record or "task_id" in record)


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    return (_trace(record) for record in records if "turns" in record)


def _trace(trace: Record) -> Transcript:
    messages = said("user", as_text(trace.get("task_instruction")), "task")
    memories: list[Record] = []
    for number, turn in enumerate(as_records(trace["turns"]), 1):
        messages += _turn(turn, str(number))
        memories += as_records(turn.get("retrieved_memories"))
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
        outcome=_outcome(trace),
        lessons_given=[id for memory in memories if (id := as_text(memory.get("memory_id")))],
        started_at=started,
        # A lone number cannot be split, and only the sum is reported.
        input_tokens=total([at(tokens, "prompt"), at(tokens, "prompt_tokens"), tokens]),
        output_tokens=total([at(tokens, "completion"), at(tokens, "completion_tokens")]),
    )


def _outcome(trace: Record) -> str:
    """A trace is saved after each turn, with `success` false and a blank evaluation until it is judged."""
    evaluation = trace.get("evaluation")
    if isinstance(evaluation, dict) and not as_flag(trace.get("success")):
        is_judged = evaluation.get("reward") is not None or any(evaluation.values())
        if not is_judged:
            return "unknown"
    return scored(trace.get("success"))


def _turn(turn: Record, id: str) -> list[Message]:
    memories = said("system", text_of(turn.get("retrieved_memories")), id, hidden=True)
    messages = memories + said("assistant", as_text(turn.get("thought")), id)
    code, output = as_text(turn.get("code")), output_of(turn.get("execution_output"))
    # The flag is true unless it was set, so the output is read as well.
    flag = turn.get("execution_success")
    failed = None if flag is None or as_flag(flag) else True
    if not code and output.startswith(USER_SAYS):
        return messages + said("user", output.removeprefix(USER_SAYS), f"{id}.user")
    if calls := _tool_calls(code, id):
        return messages + calls + _tool_results(calls, output, failed, id)
    if code:
        messages.append(call("execute_code", {"code": code}, id))
        if re.fullmatch(SHELL_LINE, code.strip()):
            messages[-1].command = code.strip().removeprefix("!")
    if code or output:
        messages.append(result(output, id, failed=failed))
    return messages


def _tool_calls(code: str, id: str) -> list[Message]:
    """Where the agent calls tools, the code is a line `tool({…})` for each. Any other code gives none."""
    calls = []
    for number, line in enumerate(code.strip().split("\n"), 1):
        written = TOOL_CALL.fullmatch(line)
        arguments = embedded(written[2]) if written else None
        if written is None or arguments is None:
            return []
        calls.append(call(written[1], arguments, id, f"{id}.{number}"))
    return calls


def _tool_results(calls: list[Message], output: str, failed: bool | None, id: str) -> list[Message]:
    """The results are joined by line breaks, and share one flag."""
    lines = output.split("\n")
    if len(calls) == 1 or len(lines) != len(calls):
        return [result(output, id, calls[-1].call_id, failed)]
    return [result(line, id, made.call_id) for made, line in zip(calls, lines, strict=True)]


READER = Reader(matches, read, sign='"task_instruction" *:')
