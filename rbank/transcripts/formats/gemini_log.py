"""Replays the changes in a Gemini CLI log (services/chatRecordingService.ts) to find what happened.

When the host masks old output or compresses, it saves the turns that it keeps again, under new ids and
with less in them. Each such copy is traced to its original, and only the original is read.
"""

from typing import Any

from rbank.pool.items import as_text
from rbank.transcripts.formats.gemini_wording import SNAPSHOT
from rbank.transcripts.records import Record, as_record, as_records, at
from rbank.transcripts.turns import text_of


class ChatLog:
    def __init__(self) -> None:
        # By id, in the order of their first saving.
        self.entries: dict[str, Record] = {}
        self.originals: dict[str, str] = {}
        self.undone: set[str] = set()
        self.summaries: set[str] = set()
        self.loose_ends = 0
        # The ids that the host has now, in its order.
        self._current: dict[str, None] = {}

    def apply(self, line: Record) -> None:
        if "$rewindTo" in line:
            self._rewind(as_text(line["$rewindTo"]))
        elif "$patch" in line:
            # Its `updates` only mask or trim what is already here.
            self._patch(as_record(line["$patch"]))
        elif isinstance(entries := at(line.get("$set", line), "messages"), list):
            # It stands for all that came before, read or not.
            self.loose_ends += 1
            self._keep_only([self._put(entry) for entry in as_records(entries)])
        elif "type" in line:
            self._put(line)

    def _put(self, entry: Record) -> str:
        id = as_text(entry.get("id")) or str(len(self.entries) + 1)
        earlier = self.entries.get(id, {})
        self.entries[id] = earlier | entry
        # A result that is saved again may have been masked.
        answered = {as_text(each.get("id")): each for each in _calls(earlier) if each.get("result")}
        answered.pop("", None)
        if answered:
            calls = _calls(entry) or _calls(earlier)
            self.entries[id]["toolCalls"] = [answered.get(as_text(each.get("id")), each) for each in calls]
        self._current[id] = None
        self.undone.discard(self._original(id))
        return id

    def _rewind(self, target: str) -> None:
        self.loose_ends += target not in self.entries
        while target in self._current:
            self.undone.add(self._original(self._current.popitem()[0]))

    def _patch(self, patch: Record) -> None:
        if removed := set(_ids(patch.get("removeIds"))):
            self.loose_ends += not removed <= self.entries.keys()
            order = [id for id in _ids(patch.get("orderIds")) if id in self._current]
            self._keep_only([id for id in order or self._current if id not in removed])

    def _keep_only(self, ids: list[str]) -> None:
        before, kept = list(self._current), dict.fromkeys(ids)
        self._current = kept
        dropped = [id for id in before if id not in kept]
        if not dropped:
            return
        newest = before[before.index(dropped[-1]) + 1 :]
        snapshots = {id for id in newest if self._is_snapshot(id)}
        self.summaries |= snapshots
        if any("model" in self.entries[id] for id in newest):
            # A copy does not name the model, so older turns were only dropped to save room.
            return
        self._trace_copies(newest, dropped)
        if snapshots:
            return
        # Only the end of a conversation can be taken back.
        survivors = {self._original(id) for id in kept}
        for id in reversed(before[: len(before) - len(newest)]):
            if self._original(id) in survivors:
                break
            self.undone.add(self._original(id))

    def _trace_copies(self, newest: list[str], dropped: list[str]) -> None:
        alike: dict[tuple[str, ...], list[str]] = {}
        for id in dropped:
            alike.setdefault(_likeness(self.entries[id]), []).append(id)
        # From the end, since it is the latest turns that are kept.
        for id in reversed(newest):
            if candidates := alike.get(_likeness(self.entries[id])):
                self.originals[id] = self._original(candidates.pop())

    def _original(self, id: str) -> str:
        return self.originals.get(id, id)

    def _is_snapshot(self, id: str) -> bool:
        entry = self.entries[id]
        return entry.get("type") == "user" and SNAPSHOT in text_of(entry.get("content"))


def parts_named(entry: Record, kind: str) -> list[Record]:
    """The entry's parts of one kind: `functionCall` or `functionResponse`."""
    return as_records([part.get(kind) for part in as_records(entry.get("content"))])


def _calls(entry: Record) -> list[Record]:
    return as_records(entry.get("toolCalls"))


def _ids(value: Any) -> list[str]:
    return [as_text(id) for id in value] if isinstance(value, list) else []


def _likeness(entry: Record) -> tuple[str, ...]:
    """What a copy shares with its original: the id of a call, or else its words."""
    kind = as_text(entry.get("type"))
    calls = _calls(entry) or parts_named(entry, "functionCall") or parts_named(entry, "functionResponse")
    if calls:
        return kind, "call", min(as_text(each.get("id") or each.get("name")) for each in calls)
    return kind, "text", "".join(text_of(entry.get("content")).split())
