"""Secrets that stand beside their name: in code, configuration, headers, long flags and prose."""

import re
from collections.abc import Iterator
from enum import IntEnum

from rbank.text.secret_rules.names import FACTS, STEMS, Holds, is_other_kind, what_it_holds
from rbank.text.secret_rules.values import QUOTE, Look, Span, Value, is_identifier, read_value

HINTS = STEMS
NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_.-"
LONGEST_NAME = 64
SHORTEST_KEY = 16
# Keys that open nothing: a GPG key's id, and words with a hash after them, as a cache's key has.
OTHER_KEYS = r"(?:[\dA-F]{16}|[\dA-F]{40})$|(?:(?:[A-Z]?[a-z]{2,}|v\d)[-/:.]){2}"


class Link(IntEnum):
    """How surely the text says that the value belongs to the name."""

    MENTIONED = 0
    ASSIGNED = 1
    # Assigned, and where the value cannot be a variable or the next word of a sentence.
    LITERAL = 2


CLOSED = rf"(?:{QUOTE})?\]?\*{{0,2}}"
# A line break, maybe escaped, with the line number or the sign of a diff that follows it.
NEW_LINE = r"[ \t]{0,8}(?:\r?\n|\\n)(?: {0,8}\d{1,6}[\t→:-]|[+>-])?[ \t]{0,40}"
TYPE = r"(?:: ?[&\w\[\].]{3,24}(?: \| \w{4,9})?(?= =)| string|\[\d{0,4}\])?"
SIGN = r"(?:[:?]=|=>|[=!]==?(?= ?[\"'])|<-|:-|=(?!=)|:(?!:)|：)"
# What may wrap a literal: SecretStr("…"), []byte("…"), b"…".
WRAPPER = r"(?:(?:new )?(?:Secret\w{0,8}|\[\]byte|String::from|Some|Buffer\.from)\(|[bru@])(?=[\"'])"
SCHEME = rf"(?:{QUOTE})?(?i:basic|bearer|token|api-?key|bot|key|oauth|ssws|splunk|negotiate|ntlm|[a-z]{{1,12}}-?key) "
VERB = r"(?:is|was|are|to|be|as|reads|ist|es|est)(?: now| still| just| currently)?:?"

# What may stand between a name and its value. Each that fits is tried.
LINKS = (
    # password = x, "password": "x", password: str = "x", Authorization: Basic x
    (Link.ASSIGNED, rf"{CLOSED}{TYPE}[ \t]{{0,40}}{SIGN}\*{{0,2}}[ \t]{{0,40}}(?:{WRAPPER}|{SCHEME})?"),
    # YAML's block scalar
    (Link.ASSIGNED, rf": [|>][+-]?{NEW_LINE}"),
    # name: PASSWORD, value: x in JSON, YAML, XML and Terraform
    (
        Link.ASSIGNED,
        rf"{CLOSED}(?:,| \{{(?:\s{{1,9}}\w{{1,16}} {{1,9}}= [^\n]{{1,80}}){{0,3}}?)?(?:{NEW_LINE}| ?)(?:{QUOTE})?(?:\w{{0,9}}[Vv]alue|default){CLOSED} {{0,9}}[:=] ?",
    ),
    # <password>x, <key>password</key><string>x
    (
        Link.MENTIONED,
        rf"{CLOSED}>(?:<!\[CDATA\[|\s{{0,40}}<value>)?(?=[^<]{{1,256}}</|\S{{1,256}}\]\]>)|</\w{{1,9}}>\s{{0,40}}<\w{{1,9}}>",
    ),
    # ("password", "x"), setPassword("x"), field("password").fill("x"), env.PASSWORD || "x"
    (
        Link.MENTIONED,
        rf"{CLOSED}(?:\]?{QUOTE})?\){{0,2}}(?:, ?(?:default=)?|(?:\.\w{{1,12}})?\(| (?:\|\||\?\?|or) )(?={QUOTE})(?:{SCHEME})?",
    ),
    # --token x, ENV PASSWORD x, secret set TOKEN --body x, a table's next cell, a value on the next line
    (
        Link.MENTIONED,
        rf"{CLOSED}(?:[ \t]{{1,40}}(?:(?:--body|--value|-b|[|│—–→-]|->)[ \t]{{1,40}}|\()?|[:=]{NEW_LINE})",
    ),
    # the password for the staging database is x
    (
        Link.MENTIONED,
        rf"{CLOSED}(?: (?!(?i:{FACTS})\b)[\w@'`()/.-]{{0,40}}[\w`)]){{0,7}}?(?: {VERB}|:) \*{{0,2}}",
    ),
)


def find(text: str, lowered: str) -> Iterator[Span]:
    for start, end in _names(lowered):
        name = text[start:end]
        holds = what_it_holds(name)
        if holds and (value := _secret_of(text, start, end, holds)):
            yield value.span


def is_secret(name: str, holds: Holds, value: Value, link: Link) -> bool:
    """The one judgement: the surer the name and the link, the less the value needs to look like a secret."""
    look = value.look
    if not look or not holds:
        return False
    if holds is Holds.MAYBE:
        is_id = re.match(OTHER_KEYS, value.text)
        return look is Look.RANDOM and len(value.text) >= SHORTEST_KEY and not is_id
    if look is Look.RANDOM:
        return link > Link.MENTIONED or holds is Holds.PASSWORD or len(value.text) >= 12
    if look is Look.MADE_UP:
        if link is Link.LITERAL and (holds is Holds.PASSWORD or name.isupper()):
            return True
        if _names_something(value):
            return False
        return holds is Holds.PASSWORD or link > Link.MENTIONED or name.isupper() or name.startswith("--")
    if link is not Link.LITERAL or (is_identifier(value.text) and what_it_holds(value.text[:LONGEST_NAME])):
        return False
    if holds is Holds.PASSWORD:
        return True
    # Words may be chosen for a secret, while a "token" or "credentials" made of words is something else.
    is_chosen = name.isupper() or name.lower().endswith(("secret", "key"))
    return is_chosen and len(value.text) >= 8 and not value.text.isupper()


def _names(lowered: str) -> Iterator[Span]:
    """Where each name with a stem in it starts and ends."""
    found = set()
    for stem in STEMS:
        if stem not in lowered:
            continue
        for match in re.finditer(rf"{stem}[a-z0-9_.-]*", lowered):
            before = lowered[max(match.start() - LONGEST_NAME, 0) : match.start()]
            start = match.start() - len(before) + len(before.rstrip(NAME_CHARACTERS))
            end = match.start() + len(match[0].rstrip(".-"))
            found.add((max(start, end - LONGEST_NAME), end))
    yield from found


def _secret_of(text: str, start: int, end: int, holds: Holds) -> Value | None:
    name, before = text[start:end], text[max(start - 250, 0) : start]
    if name == "PASS" and not text.startswith("=", end):
        return None  # A test's verdict.
    if before.endswith(":") and text.startswith(":", end):
        return None  # One part of an ARN or of a Redis key.
    if name.isalpha() and before.endswith(" "):
        # Prose writes a name as two words: "API key", "cache key".
        word = before[:-1].rpartition(" ")[2]
        if is_other_kind(word):
            return None
        if name.lower() == "key":
            holds = max(holds, what_it_holds(f"{word[-LONGEST_NAME:]} key"))
    for link, pattern in LINKS:
        if match := re.compile(pattern).match(text, end):
            value = read_value(text, match.end())
            if _is_literal(text, name, before, match[0], value, link):
                link = Link.LITERAL
            elif link is Link.ASSIGNED and before.endswith("/"):
                # The name ends a path, as in `-v /etc/passwd:/etc/passwd`, or a line of grep.
                link = Link.MENTIONED
            if is_secret(name, holds, value, link):
                return value
    return None


def _is_literal(text: str, name: str, before: str, between: str, value: Value, link: Link) -> bool:
    after = text[value.end : value.end + 2]
    if between == ">":
        return after == "</"
    if link is Link.MENTIONED:
        if between == " is ":
            return value.text.isdigit() or (value.quoted and text[value.start - 1] != "`")
        # SQL's PASSWORD 'x', and a flag's quoted value.
        return between == " " and value.quoted and (name == "PASSWORD" or name.startswith("--"))
    if value.quoted:
        return text[value.start - 1] != "`"
    if between == "=" and (name.isupper() or name.startswith("-") or before.endswith(("?", "&", ";"))):
        return not value.text.isupper() or not is_identifier(value.text)
    if is_identifier(value.text) or after.startswith((",", ")", " (")):
        return False
    if between == "=":
        return not before.endswith(("(", ", "))
    # A setting has its line to itself, as in YAML. Code says `password = other`, and a type has a capital.
    starts_line = not before.rpartition("\n")[2].strip(" \t-+>→0123456789")
    ends_line = after[:1] in ("", "\n", "\r") or after == "\\n"
    is_ini = bool(re.search(r"(?m)^\[[\w .-]+\]$", before))
    return (
        (starts_line or name.isupper())
        and ends_line
        and not value.text.istitle()
        and ("=" not in between or is_ini)
    )


def _names_something(value: Value) -> bool:
    """Whether it is a variable such as `password2`, or a resource such as `db-creds-2024`."""
    text = value.text[:LONGEST_NAME]
    if re.fullmatch(r"[A-Za-z_]+\d?(?:_[A-Za-z_]+)?", text):
        return bool(what_it_holds(text)) or (is_identifier(text) and not value.quoted)
    is_slug = re.fullmatch(r"[a-z\d]+(?:[/:=-](?:[a-z]+\d?|\d+))+", text)
    return bool(is_slug) and not re.search(r"[a-z]\d+[a-z]", text)
