"""The summary that a host left at a compaction, which may be all that remains of the session's start."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rbank.distill.dialogue import passages_of
from rbank.distill.notes import Line, once
from rbank.distill.plan import STALE_AFTER
from rbank.distill.rules import has_plain_order, rule_line, rules_in
from rbank.text.prose import Sentence, plain, sentences, shorten
from rbank.transcripts.message import Message

# What the host tells the agent after a summary.
TRAILER = r"\n(?:If you need specific details from before|Please continue the conversation)"
# The heading under which it quotes the user, and a quotation in a list.
USERS_MESSAGES = r"(?i)\buser(?:'s)? messages\b"
QUOTATION = r'(?m)^[ \t]*+(?:[-*]|\d+\.) ["“](.+)["”]'
MOST_ORDERS = 6
PASSAGE_CHARS = 2000


class HostSummary(NamedTuple):
    outline: list[Line]
    # Those in the user's messages that it quotes.
    rules: list[Line]


def read_host_summary(messages: Sequence[Message]) -> HostSummary:
    """The last one among these messages."""
    places = [place for place, message in enumerate(messages) if message.summary]
    if not places:
        return HostSummary([], [])
    text = _body(messages[places[-1]].text)
    found = sentences(text)
    calls_since = sum(message.role == "tool_call" for message in messages[places[-1] :])
    outline = _ranked(passages_of(found), is_stale=calls_since >= STALE_AFTER)
    # A passage may be cut before it gets to an order, so each has a line of its own too.
    orders = [Line(plain(each.text)) for each in found if has_plain_order(each.text) and not _is_quoted(each)]
    rules = []
    for quotation in _users_messages(text):
        rules += [rule_line(rule) for rule in rules_in(quotation)]
    return HostSummary(once([*outline, *orders[:MOST_ORDERS]]), rules)


def _body(summary: str) -> str:
    # Claude Code's thinks aloud first, and says the same again under this word.
    _, word, rest = summary.partition("\nSummary:")
    return re.split(TRAILER, rest if word else summary)[0]


def _ranked(passages: list[str], *, is_stale: bool) -> list[Line]:
    """It opens with the goal and ends with the next step, which misleads once the work has moved on."""
    lines = []
    for place, passage in enumerate(passages):
        from_end = len(passages) - 1 - place
        if place == 0:
            rank = -1
        elif is_stale:
            rank = place
        else:
            rank = min(place, from_end)
        lines.append(Line(shorten(passage, PASSAGE_CHARS), rank))
    return lines


def _users_messages(text: str) -> list[str]:
    quotations = []
    for paragraph in text.split("\n\n"):
        heading, _, items = paragraph.strip().partition("\n")
        if re.search(USERS_MESSAGES, heading):
            quotations += re.findall(QUOTATION, items)
    return quotations


def _is_quoted(sentence: Sentence) -> bool:
    is_of_user = re.search(USERS_MESSAGES, sentence.heading) is not None
    return is_of_user and re.search('["“”]', sentence.text) is not None
