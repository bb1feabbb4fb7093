"""Secrets that code passes by position to a function that logs in."""

import re
from collections.abc import Iterator

from rbank.text.secret_rules.values import QUOTE, Look, Span, read_value

# A function that takes a credential has one of these in its name.
VERBS = (
    "login",
    "signin",
    "sign_in",
    "auth",
    "credential",
    "connect",
    "bind",
    "pdo",
    "client",
    "jwt.",
    "hmac",
    "fernet",
)
HINTS = ('"', "'")
# The rest of the name, and the arguments, which may hold a call of their own. `auth=(…)` counts as a call.
ARGUMENTS = r"""[\w.]{0,40}+(?: ?= ?|: )?[(\[]((?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|\([^()]{0,100}\)|[^()\]]){1,300}+)"""
# A user, a database or a query.
OTHER_ARGUMENT = r"[a-z]+\d?|[a-z]+(?:[_-][a-z]+)*[_-]\d+|[\w-]+=.*[^=]"
SHORTEST_FIRST_ARGUMENT = 16


def find(text: str, lowered: str) -> Iterator[Span]:
    for verb in VERBS:
        if verb not in lowered:
            continue
        for call in re.finditer(re.escape(verb) + ARGUMENTS, lowered):
            if re.match(r"author(?!iz)|binding", call[0]):
                continue
            # The first argument is most often a user or a host.
            first = read_value(text, call.start(1))
            if first.quoted and first.look is Look.RANDOM and len(first.text) >= SHORTEST_FIRST_ARGUMENT:
                yield first.span
            for comma in re.compile(rf",\s{{0,40}}b?(?={QUOTE})").finditer(text, *call.span(1)):
                value = read_value(text, comma.end())
                if value.look >= Look.MADE_UP and not re.fullmatch(OTHER_ARGUMENT, value.text):
                    yield value.span
