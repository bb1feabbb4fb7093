"""How a host words what it files under the user's name, and so how to tell it from what was typed.

The prompt hook loads this module, so it imports little.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal, NamedTuple

from rbank.text.memory_tag import TAG, strip_blocks


class Wrapper(NamedTuple):
    """Boilerplate round a task."""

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


class Piece(NamedTuple):
    text: str
    kind: Literal["typed", "host", "interruption", "summary"]


class Wording(NamedTuple):
    # Patterns for the names of tags round the host's text, where they open a turn or follow such a tag.
    tags: tuple[str, ...] = ()
    # More such tags, which the host also appends, on a new line, to what was typed.
    appended_tags: tuple[str, ...] = ()
    # All from one of these to the end of the turn is the host's, wherever it stands.
    trailers: tuple[str, ...] = ()
    # Likewise, but only where nothing typed precedes it.
    openings: tuple[str, ...] = ()
    # Openings which say that the user stopped the agent.
    interruptions: tuple[str, ...] = ()
    # Openings of the summary that a compaction leaves.
    summaries: tuple[str, ...] = ()
    wrappers: tuple[Wrapper, ...] = ()
    # What the host puts in front of a task.
    preambles: tuple[str, ...] = ()
    # Patterns whose group is an answer of the user's, in the result of a tool that asks a question.
    answers: tuple[str, ...] = ()

    def pieces(self, text: str) -> Iterator[Piece]:
        """A user's turn in pieces, by who wrote each."""
        start = 0
        while start < len(text):
            piece = self._piece_at(text, start)
            start += len(piece.text)
            if piece.kind == "typed" and TAG in piece.text and not strip_blocks(piece.text):
                yield Piece(piece.text, "host")
            elif not piece.text.isspace():
                yield piece

    def typed(self, text: str) -> str:
        """What a person typed in a user's turn, unwrapped: "" if all of it is the host's."""
        return self.unwrap("\n".join(piece.text for piece in self.pieces(text) if piece.kind == "typed"))

    def unwrap(self, text: str) -> str:
        """A typed message without rbank's block, and without the boilerplate round its task."""
        text = strip_blocks(text).strip()
        for wrapper in self.wrappers + COMMON_WRAPPERS:
            if task := _task_in(text, wrapper):
                text = task
                break
        for preamble in self.preambles + COMMON_PREAMBLES:
            text = text.removeprefix(preamble).strip()
        return text

    def _piece_at(self, text: str, start: int) -> Piece:
        opening = text[start : start + 200].lstrip()
        if opening.startswith(self.summaries):
            return Piece(text[start:], "summary")
        if opening.startswith(self.interruptions):
            return Piece(text[start:], "interruption")
        if opening.startswith(self.openings + self.trailers):
            return Piece(text[start:], "host")
        if opening.startswith("<") and (tag := _tag(self.tags + self.appended_tags).match(text, start)):
            closing = f"</{tag[1]}>"
            end = text.find(closing, start)
            # A tag that is never closed was typed.
            return (
                Piece(text[start:], "typed") if end < 0 else Piece(text[start : end + len(closing)], "host")
            )
        addition = _addition(self.appended_tags, self.trailers).search(text, start + 1)
        return Piece(text[start : addition.start() if addition else None], "typed")


# For a format whose host adds nothing.
PLAIN = Wording()


def together(wordings: Iterable[Wording]) -> Wording:
    """One wording, in which each field lists what that field lists in any of these."""
    return Wording(*(sum(field, ()) for field in zip(*wordings, strict=True)))


def _task_in(text: str, wrapper: Wrapper) -> str:
    if wrapper.sign not in text:
        return ""
    task = text.partition(wrapper.before)[2]
    if wrapper.after:
        # The task itself may hold what follows it, so the last one counts.
        task = task.rpartition(wrapper.after)[0]
    return task.strip()


@cache
def _tag(names: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"\s*+<({_either(names)})(?: [^<>\n]{{0,200}})?>")


@cache
def _addition(tags: tuple[str, ...], trailers: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(_either([*(f"\n<{tag}>" for tag in tags), *map(re.escape, trailers)]))


def _either(patterns: Iterable[str]) -> str:
    """With no patterns, one that matches nothing."""
    return "|".join(patterns) or "(?!)"
