"""Tells a Codex thread's own lines from those that it has from the thread that it was forked from."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from rbank.errors import RbankError
from rbank.pool.items import as_text
from rbank.system.files import read_expanded
from rbank.transcripts.records import Record, as_number, as_record, as_time, at, records_in, total

# The mark on a line that `history_of` took from another file.
BORROWED = "borrowed"
# A version 7 UUID opens with the time at which it was made.
TIMED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}(?=-7)")
# A replay is written all at once.
REPLAY_TIME = timedelta(seconds=1)


def is_subagent(header: Record) -> bool:
    marks = ("parent_thread_id", "subagent_history_start_ordinal")
    by_source = at(header, "source", "subagent") or header.get("thread_source") == "subagent"
    return bool(by_source) or any(header.get(mark) for mark in marks)


class Replay:
    """Newer rollouts say where a thread's own lines begin. In older ones it shows in the turns."""

    def __init__(self, header: Record, started: datetime | None) -> None:
        self._first_ordinal = as_number(header.get("subagent_history_start_ordinal"))
        self._forked_at = _time_in(header.get("id")) if header.get("forked_from_id") else ""
        self._started = started
        self._ancestors = _parents(header)
        self._own_work_began = False
        self._replaying = False
        self._turns_are_timed = False
        self._prompts = 0

    def takes_header(self, header: Record) -> bool:
        """Whether this later header is part of the replay, and so opens no other session."""
        if self._own_work_began or as_text(header.get("id")) not in self._ancestors:
            return False
        self._ancestors |= _parents(header)
        return True

    def covers(self, line: Record, payload: Record, is_prompt: bool) -> bool:
        """Whether the line is the parent's. Give it every line after the header, in order."""
        replayed = self._is_replayed(line, payload, is_prompt)
        if not replayed and line.get("type") == "response_item":
            self._own_work_began = True
        return replayed

    def _is_replayed(self, line: Record, payload: Record, is_prompt: bool) -> bool:
        if line.get(BORROWED):
            return True
        ordinal = as_number(line.get("ordinal"))
        if self._first_ordinal is not None and ordinal is not None:
            return ordinal < self._first_ordinal
        opens_turn = payload.get("type") == "task_started" or line.get("type") == "turn_context"
        if opens_turn and self._forked_at and (turn_began := _time_in(payload.get("turn_id"))):
            self._replaying, self._turns_are_timed = turn_began < self._forked_at, True
        elif line.get("type") == "session_meta" and not self._prompts:
            self._replaying = True
        elif is_prompt and self._prompts and not self._turns_are_timed:
            # The first prompt is the parent's, however late it was written.
            self._replaying = self._replaying and self._is_early(as_time(line.get("timestamp")))
        self._prompts += is_prompt
        return self._replaying

    def _is_early(self, time: datetime | None) -> bool:
        return bool(time and self._started and time - self._started < REPLAY_TIME)


class Tokens:
    """A thread's running totals go on from its parent's."""

    def __init__(self, continues_another: bool) -> None:
        self._continues_another = continues_another
        self._before: Record = {}
        self._latest: Record = {}

    def add(self, info: Record, replayed: bool) -> None:
        totals, last = as_record(info.get("total_token_usage")), as_record(info.get("last_token_usage"))
        if not totals:
            return
        if replayed:
            self._before = totals
            return
        if not self._latest:
            if _count(totals, "input_tokens") < _count(self._before, "input_tokens"):
                # They began again from zero.
                self._before = {}
            elif self._continues_another and last and not self._before:
                self._before = {key: _count(totals, key) - _count(last, key) for key in totals}
        self._latest = totals

    def own(self, key: str) -> int | None:
        return total([_count(self._latest, key) - _count(self._before, key)])


def history_of(header_line: Record, name: str) -> list[Record]:
    """The earlier lines of a rollout that continues another file, oldest first, if that can be found."""
    lines: list[Record] = []
    path = Path(name).absolute()
    seen = {path}
    while base := as_record(at(header_line, "payload", "history_base")):
        source = next(
            (each for each in _rollouts(as_text(base.get("thread_id")), path) if each not in seen), None
        )
        size = as_number(base.get("end_byte_offset"))
        if source is None or not size:
            break
        seen.add(source)
        try:
            earlier = list(records_in(read_expanded(source)[: int(size)], []))
        except RbankError:
            # The run is read without it, with a warning.
            break
        lines[:0] = [line | {BORROWED: True} for line in earlier]
        header_line = earlier[0] if earlier else {}
    return lines


def _rollouts(id: str, beside: Path) -> Iterator[Path]:
    if re.fullmatch(r"[\w-]+", id):
        name = f"rollout-*{id}.jsonl*"
        yield from beside.parent.glob(name)
        # Rollouts are filed under sessions/YEAR/MONTH/DAY.
        if len(beside.parents) > 3 and beside.parents[3].name == "sessions":
            yield from beside.parents[3].glob(f"*/*/*/{name}")


def _parents(header: Record) -> set[str]:
    return {as_text(header[key]) for key in ("forked_from_id", "parent_thread_id") if header.get(key)}


def _time_in(id: object) -> str:
    match = TIMED_ID.match(as_text(id))
    return match[0] if match else ""


def _count(usage: Record, key: str) -> int:
    return int(as_number(usage.get(key)) or 0)
