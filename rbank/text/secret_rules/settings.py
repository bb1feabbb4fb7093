"""Secrets that go with a name, and the one judgement of name, link and value."""

import re
from collections.abc import Iterator

from rbank.text.secret_rules.links import Link, linked_values
from rbank.text.secret_rules.names import LONGEST_NAME, STEMS, Holds, is_other_kind, what_it_holds
from rbank.text.secret_rules.nearby import find_near
from rbank.text.secret_rules.values import Look, Span, Value, is_identifier

HINTS = STEMS
NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_.-"
SHORTEST_KEY = 16
SHORTEST_MENTIONED_TOKEN = 12
# Keys that open nothing: a GPG key's id, words with a hash after them as a cache's key has, and a pattern.
OTHER_KEYS = r"(?:[\dA-F]{16}|[\dA-F]{40})$|(?:(?:[A-Z]?[a-z]{2,}|v\d)[-/:.]){2}|.*[\[%]\w[-.]"


def find(text: str, lowered: str, hints: set[str]) -> Iterator[Span]:
    for start, end in _names(lowered, hints.intersection(STEMS)):
        holds = _holds_here(text, start, end)
        if not holds:
            continue
        for value, link in linked_values(text, start, end):
            if is_secret(text[start:end], holds, value, link):
                yield value.span
                break
        else:
            yield from find_near(text, (start, end), holds)


def is_secret(name: str, holds: Holds, value: Value, link: Link) -> bool:
    """The surer the name and the link, the less the value needs to look like a secret."""
    look = value.look
    if not look or not holds:
        return False
    if holds is Holds.MAYBE:
        return (
            look is Look.RANDOM and len(value.text) >= SHORTEST_KEY and not re.match(OTHER_KEYS, value.text)
        )
    if look is Look.WORDS:
        return link is Link.LITERAL and _is_chosen_word(name, holds, value.text[:LONGEST_NAME])
    if link is Link.MENTIONED and re.match(r"[a-z_]+=[^=]", value.text):
        return False  # The next setting.
    is_sure = holds is Holds.PASSWORD or link > Link.MENTIONED
    if look is Look.RANDOM:
        is_id = re.match(OTHER_KEYS, value.text) and name.isalpha()
        return is_sure or (len(value.text) >= SHORTEST_MENTIONED_TOKEN and not is_id)
    if link is Link.LITERAL and (holds is Holds.PASSWORD or name.isupper()):
        return True
    return (is_sure or name.isupper() or name.startswith("--")) and not _names_something(value)


def _names(lowered: str, stems: set[str]) -> set[Span]:
    """Where each name with one of these stems in it starts and ends."""
    found = set()
    for stem in stems:
        for match in re.finditer(stem + "[a-z0-9_.-]*", lowered):
            before = lowered[max(match.start() - LONGEST_NAME, 0) : match.start()]
            head = len(before) - len(before.rstrip(NAME_CHARACTERS))
            # The n of an escaped line break is no part of the name after it.
            if before[: len(before) - head].endswith("\\") and head:
                head -= 1
            end = match.start() + len(match[0].rstrip(".-"))
            found.add((max(match.start() - head, end - LONGEST_NAME), end))
    return found


def _holds_here(text: str, start: int, end: int) -> Holds:
    """What the name holds, given what stands round it."""
    name = text[start:end]
    holds = what_it_holds(name)
    if not holds or text.startswith("=", end):
        return holds
    before = text[max(start - LONGEST_NAME, 0) : start]
    if name == "PASS":
        return Holds.NOTHING  # A test's verdict.
    if re.search(r"\w:$", before) and text.startswith(":", end):
        return Holds.NOTHING  # One part of an ARN or of a Redis key.
    if holds < Holds.PASSWORD and name.isalpha() and before.endswith(" "):
        # Prose writes a name as two words: "API key", "cache key".
        word = before[:-1].rpartition(" ")[2]
        if is_other_kind(word):
            return Holds.NOTHING
        if name.lower() == "key":
            return max(holds, what_it_holds(f"{word} key"))
    return holds


def _is_chosen_word(name: str, holds: Holds, words: str) -> bool:
    """People choose words for a password or a secret, while a "token" made of words is something else."""
    if is_identifier(words) and what_it_holds(words):
        return False
    if holds is Holds.PASSWORD:
        return True
    is_label = words.isupper() or re.search(r"(?i)^my-|-(?:key|token|auth)$", words)
    is_chosen = name.isupper() or name.lower().endswith(("secret", "key"))
    return is_chosen and len(words) >= 8 and not is_label


def _names_something(value: Value) -> bool:
    """Whether it is a type, a variable such as `password2`, or a resource such as `db-creds-2024`."""
    text = value.text[:LONGEST_NAME]
    if re.fullmatch(r"[A-Za-z]\w*[a-z]", text) and re.search(r"\w(?:Key|Token|Secret|Credential)", text):
        return True
    if re.fullmatch(r"[A-Za-z_]+\d?(?:_[A-Za-z_]+)?", text):
        return bool(what_it_holds(text)) or (is_identifier(text) and not value.quoted)
    is_slug = re.fullmatch(r"[a-z\d]+(?:[./:=-](?:[a-z]+\d?|\d+))+", text)
    return bool(is_slug) and not re.search(r"[a-z]\d+[a-z]", text)
