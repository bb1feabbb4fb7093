"""The details by which a run's customer could be known, and text without them.

A word is not known for a name by its looks. It is one because the customer introduced it as such, or because
a call or a result files it under a name such as `last_name`. It is then hidden in any letter case.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rbank.system.jsonio import dumps
from rbank.transcripts.failure import BLANK
from rbank.transcripts.step import Step

# Not `git@host:path`, nor a package at a version.
EMAIL = r"(?<![\w.+-])[\w.+-]++(?:@|%40)[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}+(?![\w-]|:[\w~])"
CARD = r"(?<![\w.-])[3-6]\d{3}(?:[ -]?\d){9,15}(?![\w-])"
# A short or round number is a count or a limit, which the next call must keep to as well.
LIMIT = r"\d{1,3}|\d{1,2}0+"
# An id that the customer knows by heart, such as `ann_lee_42`, may spell their name.
HANDLE = r"\b[a-z]++[_.][a-z]++_?\d++\b"
PERSON = "customer|user|client|patient|passenger|guest|member|contact|recipient|account|holder"
NUMBERED = f"{PERSON}|order|booking|reservation|confirmation|invoice|ticket|tracking|card|phone|zip|postcode"

# What the customer typed. Each pattern's group is the detail.
NOT_A_NAME = r"(?!(?:a|an|the|my|not|so|very|and|but|or|i|in|on|at|to|for|from|with|here)\b)"
NAME = rf"(?:{NOT_A_NAME}[^\W\d_][\w'’-]*+ ?){{1,3}}+"
OWN_NAME = rf"(?i)\b(?:my (?:\w+ )?name(?: is|['’]s|:)|call me) ({NAME})"
MAYBE_OWN_NAME = rf"(?i)\b(?:i am|i['’]?m|this is|it['’]s) ({NAME})(?=[,.;!(\n]|$|\b(?:and|here|from|with)\b)"
GIVEN_NUMBER = (
    rf"(?i)\b(?:{NUMBERED})s?\b(?:\W{{1,3}}[a-z]++){{0,3}}?\W{{1,4}}((?=[\w-]*\d)\w[\w-]*+(?: \d{{3,}}+)*+)"
)
LONG_NUMBER = r"(?<![\w.-])([\w-]*?\d{6}[\w-]*+|\d{3}[ .-]\d{3}[ .-]\d{4})"
STREET = r"(?i)\b(\d{1,5}(?: [^\W\d]++){1,3}? (?:street|st|road|rd|avenue|ave|lane|drive))\b"

# What a call or a result files under a name: as a key, a flag or a setting.
NAME_FIELD = rf"(?:first|last|full|given|family|sur|{PERSON})[_-]?name"
FIELD = (
    rf"{NAME_FIELD}|name|(?:{NUMBERED})(?:[_-]?(?:id|no|number|code))?"
    r"|last[_-]?(?:4|four)|street|address\d?|dob|date[_-]of[_-]birth"
)
FILED = (
    rf"""(?<![\w-])(?:--({FIELD})[ =]|({FIELD})\\?["']?(?: ?= ?|: ?(?=\\?["'\d])))"""
    r"""(?:\\?["']([^"'\\\n]{2,80})\\?["']|([\w#%+.-]{2,80}))"""
)
# A query or a command that looks a person up has them in quotes.
QUOTED_WORDS = r"""["']%?([^\W\d_]++(?: [^\W\d_]++){1,2})%?\\?["']"""
# These bound the work on a long run.
MOST_DETAILS, LONGEST_TEXT = 200, 20_000


class Customer(NamedTuple):
    details: tuple[str, ...] = ()
    # Whether the run only serves them, so that any address or card number in it is somebody's.
    is_served: bool = False

    def hide(self, text: str, *, number: str = BLANK) -> str:
        """`number` stands for an id or a number, where the text is to keep its signature."""

        def blank(detail: re.Match[str]) -> str:
            return number if re.fullmatch(r"#?[A-Za-z]{0,4}[\d -]+", detail[0]) else BLANK

        if self.is_served:
            text = re.sub(f"{EMAIL}|{CARD}", blank, text)
        if self.details:
            # A command may join the words of a name, or the parts of a number, in any way.
            forms = (r"(?:%20|[\W_]){0,2}".join(re.findall(r"[^\W_]+", each)) for each in self.details)
            text = re.sub(rf"(?i)(?<![^\W_])#?(?:{'|'.join(forms)})(?![^\W_])", blank, text)
        return re.sub(rf"{BLANK}(?:[ _.-]{BLANK})+", BLANK, text)


NOBODY = Customer()


def customer_of(typed: str, steps: Sequence[Step]) -> Customer:
    typed = typed[:LONGEST_TEXT]
    found = re.findall(EMAIL, typed) if "@" in typed else []
    found += re.findall(CARD, typed)
    for name in re.findall(OWN_NAME, typed):
        found += [name, *name.split()]
    # In work on code, names and numbers are the code's own, and lessons need them.
    is_served = not any(step.edited_paths for step in steps)
    if is_served:
        found += [*_in_their_words(typed), *_in_steps(steps, typed.casefold())]
    details = [each.strip() for each in dict.fromkeys(found) if _is_telling(each.strip())][:MOST_DETAILS]
    # The longest first, so that a whole name goes before its parts.
    return Customer(tuple(sorted(details, key=len, reverse=True)), is_served)


def _in_their_words(typed: str) -> Iterator[str]:
    for pattern in (HANDLE, GIVEN_NUMBER, LONG_NUMBER, STREET):
        yield from re.findall(pattern, typed)
    for name in re.findall(MAYBE_OWN_NAME, typed):
        words = name.split()
        if name.istitle():
            yield from (name, *words)
        elif len(words) > 1 and not any(word.endswith(("ing", "ed", "ly")) for word in words):
            yield name
    for email in re.findall(EMAIL, typed):
        if len(words := re.findall(r"[^\W\d_]+", email.partition("@")[0])) > 1:
            yield " ".join(words)


def _in_steps(steps: Sequence[Step], typed: str) -> Iterator[str]:
    # Lessons quote commands whole. In a run with none, results are searched only for names, which is quicker.
    reads_all = any(step.command for step in steps)
    for step in steps:
        if step.paths:
            continue
        asked = dumps(step.call.input).decode()[:LONGEST_TEXT]
        answer = step.result.text[:LONGEST_TEXT] if step.result else ""
        if not reads_all:
            answer = " ".join(piece for piece in answer.split(",") if "name" in piece.lower())
        is_about_a_person = re.search(PERSON, f"{step.tool} {asked}".lower()) is not None
        for flag, key, quoted, bare in re.findall(FILED, f"{asked}\n{answer}".lower()):
            yield from _filed(flag or key, quoted or bare, is_about_a_person)
        for words in re.findall(QUOTED_WORDS, asked):
            if words.casefold() in typed and step.command and (is_about_a_person or words.istitle()):
                yield words


def _filed(field: str, value: str, is_about_a_person: bool) -> list[str]:
    if re.fullmatch(NAME_FIELD, field):
        return [value, *value.split()]
    if field == "name":
        # Products and files have names too.
        return [value] if is_about_a_person and " " in value else []
    # One word, as in `order=asc` or `--user root`, is a setting.
    return [value] if re.search(r"[\d ]", value) else []


def _is_telling(detail: str) -> bool:
    return len(re.sub(r"[\W_]", "", detail)) > 2 and not re.fullmatch(LIMIT, detail)
