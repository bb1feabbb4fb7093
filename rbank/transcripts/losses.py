"""Warnings that part of a file was not understood, whatever its format."""

from collections.abc import Sequence

from rbank.text.plain import clip, one_line, plural, printable
from rbank.transcripts.message import Message

# The provider runs these itself, and saves no result.
WITHOUT_RESULT = ("web_search",)


def damage_warning(lines: Sequence[int]) -> str:
    if len(lines) == 1:
        return f"line {lines[0]} is not JSON, and was left out"
    return f"{len(lines):,} lines are not JSON, and were left out; the first is line {lines[0]}"


def left_out(kinds: Sequence[str], noun: str, why: str = "an unknown type") -> list[str]:
    """A warning, if there are any, of the entries that a reader did not know. `kinds` has one for each."""
    if not kinds:
        return []
    names = clip(one_line(printable(", ".join(dict.fromkeys(kind or "none" for kind in kinds)))), 80)
    return [f"left out {plural(len(kinds), noun)} with {why} ({names})"]


def pairing_warnings(messages: Sequence[Message]) -> list[str]:
    """Any run may lose a result or two. Where half are lost, they were probably saved in an unknown shape."""
    asked = {message.call_id for message in messages if message.role == "tool_call"}
    answered = {message.call_id for message in messages if message.role == "tool_result"}
    if asked == answered:
        return []
    warnings = []
    calls = _calls_that_ended(messages)
    if lost := _lost(calls, answered):
        count = plural(len(calls), "tool call")
        warnings.append(f"no result was found for {lost} of {count}, so failures may be missed")
    results = [message for message in messages if message.role == "tool_result"]
    if lost := _lost(results, asked):
        count = plural(len(results), "tool result")
        warnings.append(f"no call was found for {lost} of {count}, so actions and failures may be missed")
    return warnings


def _calls_that_ended(messages: Sequence[Message]) -> list[Message]:
    """Those after the agent's last words may still be running."""
    last_words = max((at for at, message in enumerate(messages) if message.role == "assistant"), default=0)
    return [m for m in messages[:last_words] if m.role == "tool_call" and m.tool not in WITHOUT_RESULT]


def _lost(messages: list[Message], partners: set[str]) -> int:
    """How many have no partner, if that is half or more."""
    count = sum(message.call_id not in partners for message in messages)
    return count if 2 * count >= len(messages) else 0
