"""Reads a value out of text, and judges how much it looks like a secret."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from rbank.text.secret_rules.randomness import LONGEST_JUDGED, TERMS, is_random

Span = tuple[int, int]

MASK = "[REDACTED]"

# A quote, which may be escaped because the text was taken from JSON.
QUOTE = r"""\\{0,3}["'`]"""
QUOTED = (
    rf"(?P<quote>{QUOTE})(?!\s)"
    r"(?P<quoted>(?:(?!(?P=quote))[^\n\\]|\\[^\n]){1,256}?)(?P=quote)(?!\w)"
)
# A bare value ends where a shell word, a URL's parameter, an XML element or a Markdown link would, and at a
# script that has no spaces.
BARE_CHARACTER = r"""(?=[!-\u04ff…])(?!</|\)?\]\()[^\s"'`\\,;&]"""
# A password may hold one of these, unless the next setting follows.
INNER_SIGN = r"[,;&](?=[\w!@#$%^*])(?![\w .-]{1,32}[=:])"
BARE = rf"(?:{BARE_CHARACTER}|{INNER_SIGN}){{1,256}}+[A-Za-z0-9_+/.%~-]*+=*+"
VALUE = rf"{QUOTED}|(?:{QUOTE})?(?P<bare>{BARE})"

# What stands in for a secret: a template's slot, a variable, something struck out, or the next flag.
STAND_IN = (
    r"[$#]\{[\w{ ].*\}|^[$#]\{|^\$\(|\{\{|^%(?:[sdvq]$|\(|\w+%)|^\$(?:[A-Z_\d]+|[a-z_]+\d?|env:\w+)(?:/|$)"
    r"|\*{3}|\.{3}|…|•|xxxx|XXXX|^(?:-[a-z]+|--[a-z][A-Za-z-]*)(?:=|$)|^#[\da-fA-F]{6}$"
)
# These stand in for one too, unless what they hold is random: <password>, {token}, $dbPassword, your-key.
LIKELY_STAND_IN = (
    r"^[<\[{(]|\{[\w.\[\]'\"]*\}|^[$@:#!][A-Za-z_.>-]+$"
    r"|(?i:your|example|sample|placeholder|change.?(?:me|it|this)|replace|redacted|dummy|fake|todo|[_-]here$)"
)
# What says where a secret is kept: a path, a URL, a file, a host or a mailbox.
ADDRESS = (
    r"^(?:\.{0,2}/|~/|[A-Za-z]:[\\/]|[a-z][\w+]*://|(?:arn|env|file|vault|ssm|sha\d+):)"
    r"|^[\w./@-]+\.[a-z]{2,8}\d{0,2}(?::\d+)*$|^[a-z][\w.-]*(?:/[a-z\d][\w.-]*)+$"
)
# Words that describe a secret or switch it on, and defaults that every manual prints.
COMMON_WORDS = frozenset(
    """
    true false null none nil undefined empty blank unset yes off auto default enabled disabled
    str string text bytes bool boolean integer number varchar object
    required optional missing invalid incorrect wrong expired failed passed denied hidden masked
    read write inherit include omit prompt always never
    authorization pass passwd password passphrase secret token admin root guest test postgres mysql
    """.split()  # noqa: SIM905
)


class Look(IntEnum):
    """How much a value looks like a secret. The less sure its place, the more is asked of it."""

    HARMLESS = 0  # $TOKEN, <password>, /run/secrets/db, true
    WORDS = 1  # swordfish, db_password, 123456
    MADE_UP = 2  # hunter22, Blue-Tiger-Lamp7
    RANDOM = 3  # what a generator gives


class Value(NamedTuple):
    text: str
    start: int
    quoted: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def look(self) -> Look:
        return _look(self.text[:LONGEST_JUDGED], self.quoted)

    def after(self, sign: str) -> "Value":
        """What follows the first such sign, as the password does in `user:password`."""
        rest = self.text.partition(sign)[2]
        return Value(rest, self.end - len(rest), self.quoted)


def read_value(text: str, start: int) -> Value:
    """The value that starts here, without its quotes. It is empty if there is none."""
    match = re.compile(VALUE).match(text, start)
    if not match:
        return Value("", start)
    if match["quoted"]:
        return Value(match["quoted"], match.start("quoted"), quoted=True)
    if match["bare"].startswith(MASK):
        return Value(MASK, match.start("bare"))
    # The full stop of a sentence, or the bracket round it, is not part of the value.
    return Value(match["bare"].rstrip(".:?)]}>"), match.start("bare"))


# In prose, the same few words follow "key" and "token" again and again.
@lru_cache(4096)
def _look(value: str, quoted: bool) -> Look:
    return Look.HARMLESS if not quoted and _is_code(value) else look_of(value)


def look_of(value: str) -> Look:
    value = value[:LONGEST_JUDGED]
    if len(value) < 4 or value.lower().strip("!*") in COMMON_WORDS or re.search(STAND_IN, value):
        return Look.HARMLESS
    if MASK in value or not any(character.isalnum() for character in value):
        return Look.HARMLESS
    if re.search(ADDRESS, value) and not _is_encoded(value):
        return Look.HARMLESS
    if " " not in value and is_random(value):
        return Look.RANDOM
    if re.search(LIKELY_STAND_IN, value):
        return Look.HARMLESS
    if " " in value:
        return Look.HARMLESS if _is_message(value) else Look.WORDS
    return Look.MADE_UP if _is_made_up(value) else Look.WORDS


def is_identifier(value: str) -> bool:
    """Whether its words are joined as those of a name in code are."""
    return bool(re.fullmatch(r"[A-Za-z_][\w.]*", value) and re.search(r"[_.]|[a-z][A-Z]", value))


def _is_made_up(value: str) -> bool:
    """Whether it mixes letters with digits or signs, as people do to make a password."""
    rest = re.sub(TERMS, "", value).strip("*")
    if len(value) < 6 or not re.search(r"[^\W\d_]{2}", rest):
        return False
    return bool(re.search(r"\d|[!@#$%^&*+].", rest))


def _is_encoded(value: str) -> bool:
    """Base64 may have slashes and a token may have dots, as an address does."""
    if "://" in value or len(value) < 20 or re.search(r"\.[a-z]{2,5}$", value):
        return False
    return len(re.findall("[a-z0-9][A-Z]", value)) > 2 and is_random(value)


def _is_code(value: str) -> bool:
    """A field, a call, a subscript or a structure."""
    if re.fullmatch(r"[a-z_]\w*(?:[?!]?\.[A-Za-z_]\w*)+!?", value):
        return not is_random(value)
    head = re.match(r"[&*!$@]?([A-Za-z_][\w.:>?-]*)(?:[(\[{]|<[A-Za-z]+$)", value)
    if not head:
        return False
    # A generated password may have a bracket after its first few characters.
    if re.search(r"[!#%^~@]|\d[A-Za-z]", value) and is_random(value):
        return False
    return not is_random(head[1])


def _is_message(value: str) -> bool:
    """A sentence or a label, as opposed to a passphrase."""
    words = r"(?i)\b(?:is|are|be|not|must|the|a|an|to|of|or|at|too|pass\w+|secret|token|key)\b"
    return bool(re.search(words, value) or re.search(r"^[A-Z][a-z]+ [a-z]|[.:,(/]|\s$", value))
