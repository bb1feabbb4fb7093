"""What may stand between a name and its value, in code, configuration, headers, flags and prose."""

import re
from collections.abc import Iterator
from enum import IntEnum

from rbank.text.secret_rules.names import FACTS
from rbank.text.secret_rules.values import QUOTE, Value, is_identifier, read_value


class Link(IntEnum):
    """How surely the text says that the value belongs to the name."""

    MENTIONED = 0
    ASSIGNED = 1
    # Assigned, and where the value cannot be a variable or the next word of a sentence.
    LITERAL = 2


# How far back the start of a line or of an INI section is looked for.
LOOK_BACK = 250

# The quote, bracket or Markdown stars that close a name.
CLOSED = rf"(?:{QUOTE})?\]?\*{{0,2}}"
SPACE = r"[ \t]{0,40}"
# A line break, maybe escaped, with the line number or the sign of a diff that follows it.
NEW_LINE = rf"{SPACE}(?:\r?\n|\\n)(?: {{0,8}}\d{{1,6}}[\t→:-]|[+>-])?{SPACE}"
TYPE = r"(?:: ?[&\w\[\].]{3,24}(?: \| \w{4,9})?(?= =)| string|\[\d{0,4}\])?"
SIGN = r"(?:[:?]=|\|\|=|=>|[=!]==?(?= ?[\"'])|<-|:-|=(?!=)|:(?!:)|：)"
# What may wrap a literal: SecretStr("…"), []byte("…"), b"…".
WRAPPER = r"(?:(?:new )?(?:Secret\w{0,8}|\[\]byte|String::from|Some|Buffer\.from)\(|[bruN@])(?=[\"'])"
SCHEME = (
    rf"(?:{QUOTE})?(?i:basic|bearer|token|bot|oauth|ssws|splunk|negotiate|ntlm|[a-z-]{{0,12}}key|aws4\S+) "
)
# These go on about the password. A noun does not: "the password policy is …".
GOES_ON = r"(?:\d|for|of|on|in|at|from|that|which|we|I|you|they|was|is|has|had|should|must|will|got|here)\b"
CLAUSE = rf"(?= {GOES_ON})(?: (?!(?i:{FACTS})\b)[\w@'`()/.-]{{0,40}}[\w`)]){{1,8}}?"
VERB = r"(?:is|was|are|to|be|as|reads|ist|lautet|es|est)(?: now| still| just| currently)?:?"
# Terraform puts a variable's type and description before its default.
BLOCK = r" \{(?:\s{1,9}\w{1,16} {1,9}= [^\n]{1,80}){0,3}?"
VALUE_FIELD = rf"(?:{QUOTE})?(?:\w{{0,9}}[Vv]alue|default){CLOSED}{SPACE}[:=] ?"

ASSIGNMENTS = (
    # password = x, "password": "x", password: str = "x", Authorization: Basic x
    rf"{CLOSED}{TYPE}{SPACE}{SIGN}\*{{0,2}}{SPACE}(?:{WRAPPER}|{SCHEME})?",
    # YAML's block scalar
    rf": [|>][+-]?{NEW_LINE}",
    # name: PASSWORD, value: x
    rf"{CLOSED}(?:,|{BLOCK})?(?:{NEW_LINE}| ?){VALUE_FIELD}",
)
MENTIONS = (
    # <password>x</password>
    rf"{CLOSED}>(?:<!\[CDATA\[|\s{{0,40}}<value>)?(?=[^<]{{1,256}}</|\S{{1,256}}\]\]>)",
    # <key>password</key><string>x
    r"</\w{1,9}>\s{0,40}<\w{1,9}>",
    # ("password", "x"), setPassword("x"), field("password").fill("x"), env.PASSWORD || "x"
    rf"{CLOSED}(?:\]?{QUOTE})?\){{0,2}}(?:, ?(?:default=)?|(?:\.\w{{1,12}})?\(| (?:\|\||\?\?|or) )"
    rf"(?={QUOTE})(?:{SCHEME})?",
    # --token x, ENV PASSWORD x, secret set TOKEN --body x, a table's next cell
    rf"{CLOSED}[ \t]{{1,40}}(?:(?:--body|--value|-b|[|│—–→-]|->) {SPACE}|\(|{SCHEME})?",
    # On the next line, or in a list
    rf"{CLOSED}(?:[:=]{NEW_LINE}(?:- )?|: ?\[)",
    # the password for the staging database is x
    rf"{CLOSED}(?:{CLAUSE})??(?: {VERB}|:) \*{{0,2}}",
)


def linked_values(text: str, start: int, end: int) -> Iterator[tuple[Value, Link]]:
    """Each value that may belong to the name at this place."""
    name, before = text[start:end], text[max(start - LOOK_BACK, 0) : start]
    for pattern in ASSIGNMENTS:
        if between := re.compile(pattern).match(text, end):
            value = read_value(text, between.end())
            if _is_assigned_literal(text, name, before, between[0], value):
                yield value, Link.LITERAL
            else:
                # After a slash the name ends a path, as in a line of grep.
                yield value, Link.MENTIONED if before.endswith("/") else Link.ASSIGNED
    for pattern in MENTIONS:
        if between := re.compile(pattern).match(text, end):
            value = read_value(text, between.end())
            yield (
                value,
                Link.LITERAL if _is_mentioned_literal(text, name, between[0], value) else Link.MENTIONED,
            )


def _is_assigned_literal(text: str, name: str, before: str, between: str, value: Value) -> bool:
    if value.quoted:
        return _is_string(text, value)
    # A variable of the environment, a flag, or a parameter of a URL or a connection string.
    if between == "=" and (name.isupper() or name.startswith("-") or before.endswith(("?", "&", ";"))):
        return not (value.text.isupper() and is_identifier(value.text))
    after = text[value.end : value.end + 2]
    if is_identifier(value.text) or after.startswith((",", ")", " (")):
        return False
    if between == "=":
        is_argument = before.endswith(("(", ", "))
        return not is_argument
    # Code says `password = other`, and so does an INI file.
    if "=" in between and not re.search(r"(?m)^\[[\w .-]+\]$", before):
        return False
    # A setting has its line to itself, and a word with a capital is a type or a label.
    starts_line = not before.rpartition("\n")[2].strip(" \t-+>→0123456789")
    ends_line = after[:1] in ("", "\n", "\r") or after == "\\n"
    return (starts_line or name.isupper()) and ends_line and not value.text.istitle()


def _is_mentioned_literal(text: str, name: str, between: str, value: Value) -> bool:
    if between == ">":
        return text.startswith("</", value.end)
    if between == " is ":
        is_phrase = value.text.count("-") > 2 and not re.search("-(?:the|to|of|in|by|a)-", value.text)
        return is_phrase or value.text.isdigit() or _is_string(text, value)
    # password 'x' as in SQL, and a flag's quoted value.
    is_setting = name.isupper() or name.startswith("--") or name.lower().endswith(("password", "passphrase"))
    return between == " " and _is_string(text, value) and is_setting


def _is_string(text: str, value: Value) -> bool:
    """In Markdown, backticks hold the names of things."""
    return value.quoted and text[value.start - 1] != "`"
