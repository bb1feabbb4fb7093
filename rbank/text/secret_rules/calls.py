"""Secrets that code passes by position to a function that logs in."""

import re
from collections.abc import Iterator

from rbank.text.secret_rules.values import QUOTE, Look, Span, read_value

HINTS = ("(", "[")
# A function that takes a credential has one of these in its name.
VERBS = ("login", "signin", "sign_in", "auth", "connect", "bind", "client", "pdo", "sequelize", "fernet")
# Or it is a method of one of these, as in `jwt.sign`.
OBJECTS = ("cred", "jwt", "hmac", "smtp", "keystore")
METHOD = r"\w{0,40}+\.?"
# The rest of the name, and the arguments, which may hold a call of their own. `auth=(…)` counts as a call.
CALL = (
    r"\w{0,40}+(?: ?= ?|: )?[(\[]"
    r"""((?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|\([^()]{0,100}\)|[^()\]]){1,300}+)"""
)
OTHER_WORDS = r"author(?!iz)|binding|credit"
# These take a user and a password and nothing else, so even a plain word there is a password.
USER_AND_PASSWORD = (
    r"""(?:login|auth|credentials?)[ =:]{0,3}\(["'][\w.@-]{1,64}["'], ?["'][^"']{1,200}["']$"""
)
# A user, a database, a region or a query.
OTHER_ARGUMENT = r"[a-z]+\d?|[a-z]+\d?(?:[_-](?:[a-z]+\d?|\d+))+|[\w-]+=.*[^=]"
SHORTEST_FIRST_ARGUMENT = 16


def find(text: str, lowered: str, hints: set[str]) -> Iterator[Span]:
    if '"' not in text and "'" not in text:
        return
    for word in VERBS + OBJECTS:
        if word in lowered:
            pattern = word + METHOD + CALL if word in OBJECTS else word + CALL
            for call in re.finditer(pattern, lowered):
                if not re.match(OTHER_WORDS, call[0]):
                    yield from _arguments(text, call)


def _arguments(text: str, call: re.Match[str]) -> Iterator[Span]:
    start, end = call.span(1)
    # The first argument is most often a user or a host.
    first = read_value(text, start + 1 if text.startswith("b", start) else start)
    if first.quoted and first.look is Look.RANDOM and len(first.text) >= SHORTEST_FIRST_ARGUMENT:
        yield first.span
    least = Look.WORDS if re.match(USER_AND_PASSWORD, call[0]) else Look.MADE_UP
    for comma in re.compile(rf",\s{{0,40}}b?(?={QUOTE})").finditer(text, start, end):
        value = read_value(text, comma.end())
        is_other = least is Look.MADE_UP and re.fullmatch(OTHER_ARGUMENT, value.text)
        if value.look is Look.RANDOM or (value.look >= least and not is_other):
            yield value.span
