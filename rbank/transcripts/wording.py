"""How a host words what it files under the user's name, and so how to tell it from what was typed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

from rbank.text.memory_tag import TAG, strip_blocks
from rbank.transcripts.message import Message


class Wrapper(NamedTuple):
    """Boilerplate round a task that a person wrote."""

    before: str
    # If empty, the task runs to the end.
    after: str = ""
    # What else the prompt must hold, where `before` alone could have been typed.
    sign: str = ""


# SWE-bench's prompts, which are given to agents of every make.
COMMON_WRAPPERS = (
    Wrapper("<pr_description>", "</pr_description>"),
    Wrapper("<issue_description>", "</issue_description>"),
)
COMMON_PREAMBLES = ("Consider the following PR description:",)


@dataclass(frozen=True)
class Wording:
    # Patterns for the names of tags round the host's text, where they open a turn or follow such a tag.
    tags: tuple[str, ...] = ()
    # Those of the tags that the host also appends, on a new line, to what was typed.
    appended_tags: tuple[str, ...] = ()
    # All from one of these to the end of the turn is the host's.
    trailers: tuple[str, ...] = ()
    # A turn that opens with one of these is wholly the host's.
    openings: tuple[str, ...] = ()
    # It says that the user stopped the agent.
    interruptions: tuple[str, ...] = ()
    # It is a summary that a compaction left.
    summaries: tuple[str, ...] = ()
    wrappers: tuple[Wrapper, ...] = ()
    # What the host puts in front of a task.
    preambles: tuple[str, ...] = ()

    @staticmethod
    def of_all(wordings: Iterable["Wording"]) -> "Wording":
        merged: dict[str, tuple] = {field.name: () for field in fields(Wording)}  # type: ignore[type-arg]
        for wording in wordings:
            for name in merged:
                merged[name] += getattr(wording, name)
        return Wording(**merged)

    def split(self, text: str, id: str = "") -> list[Message]:
        """A user's turn as messages, of which the host's are hidden."""
        opening = text[:200].lstrip()
        if opening.startswith(self.summaries):
            return [Message("user", text, id, summary=True)]
        if opening.startswith(self.interruptions):
            return [Message("user", text, id, hidden=True, interruption=True)]
        if opening.startswith(self.openings):
            return [Message("user", text, id, hidden=True)]
        if "<" not in text and not any(trailer in text for trailer in self.trailers):
            return [Message("user", text, id)]
        messages = []
        for piece, by_host in self._pieces(text):
            if piece.strip():
                is_our_block = TAG in piece and not strip_blocks(piece)
                messages.append(Message("user", piece, id, hidden=by_host or is_our_block))
        return messages

    def unwrap(self, text: str) -> str:
        """A typed message without rbank's block, and without the boilerplate round its task."""
        text = strip_blocks(text).strip()
        for wrapper in self.wrappers + COMMON_WRAPPERS:
            if wrapper.sign in text and wrapper.before in text:
                task = text.partition(wrapper.before)[2]
                if wrapper.after:
                    # The task itself may hold what follows it, so the last one counts.
                    task = task.rpartition(wrapper.after)[0]
                if task.strip():
                    text = task.strip()
                    break
        for preamble in self.preambles + COMMON_PREAMBLES:
            text = text.removeprefix(preamble).strip()
        return text

    def _pieces(self, text: str) -> Iterator[tuple[str, bool]]:
        """A turn in pieces, and whether the host wrote each."""
        start = 0
        while start < len(text):
            end, by_host = self._piece_at(text, start)
            yield text[start:end], by_host
            start = end

    def _piece_at(self, text: str, start: int) -> tuple[int, bool]:
        if tag := self._tag.match(text, start):
            closing = f"</{tag[1]}>"
            end = text.find(closing, start)
            # A tag that is never closed was typed.
            return (len(text), False) if end < 0 else (end + len(closing), True)
        if text.startswith(self.trailers, start):
            return len(text), True
        addition = self._addition.search(text, start + 1)
        return (addition.start() if addition else len(text)), False

    @cached_property
    def _tag(self) -> re.Pattern[str]:
        return re.compile(rf"\s*+<({_either(self.tags + self.appended_tags)})(?: [^<>\n]{{0,200}})?>")

    @cached_property
    def _addition(self) -> re.Pattern[str]:
        trailers = _either(map(re.escape, self.trailers))
        return re.compile(rf"\n<(?:{_either(self.appended_tags)})>|{trailers}")


def _either(patterns: Iterable[str]) -> str:
    """With no patterns, one that matches nothing."""
    return "|".join(patterns) or "(?!)"


# For a format whose host adds nothing.
PLAIN = Wording()
