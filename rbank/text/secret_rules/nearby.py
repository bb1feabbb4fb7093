"""Secrets that stand near their name, in a form that no other rule describes.

Little is known of the place, so much is asked of the value, and it must not be said to be something else.
"""

import re
from collections.abc import Iterator

from rbank.text.secret_rules.names import Holds, is_about_something_else
from rbank.text.secret_rules.randomness import oddness
from rbank.text.secret_rules.values import MASK, Look, Span, read_value

REACH = 100
# More than is asked of a value that follows its name.
LEAST_ODDNESS = 0.4
# A sentence or a statement ends here. One that ends in a colon or opens a block goes on below.
END = r"[.?;]\s|&&|\|\||(?<![:=(\[{\\\n])(?<!EOF)(?<!EOF')(?:\n|\\n)"
# The start of a word that is long enough to be a secret.
CANDIDATE = r"""(?<![^\s"'`=:(\[,>])[^\s"'`=:(),\[\]<>]{8}"""
PREVIOUS_WORD = r"([\w-]{1,40})\W{1,8}(?:(?:is|was)\W{1,3})?$"


def find_near(text: str, name: Span, holds: Holds) -> Iterator[Span]:
    """The secrets in the sentence or statement of this name."""
    start, stop = max(name[0] - REACH, 0), name[1] + REACH
    # With a mask in reach, the name's own secret has been found.
    if holds is Holds.MAYBE or MASK in text[start:stop]:
        return
    for end in re.compile(END).finditer(text, start, name[0]):
        start = end.end()
    if end_after := re.compile(END).search(text, name[1], stop):
        stop = end_after.start() + 1
    for word in re.compile(CANDIDATE).finditer(text, start, stop + 8):
        if word.start() >= stop or name[0] <= word.start() < name[1]:
            continue
        value = read_value(text, word.start())
        if not _is_striking(value.text, holds) or value.look < Look.MADE_UP:
            continue
        previous = re.search(PREVIOUS_WORD, text[max(value.start - 50, 0) : value.start])
        if not previous or not is_about_something_else(previous[1]):
            yield value.span


def _is_striking(value: str, holds: Holds) -> bool:
    if re.fullmatch("[0-9a-f]{32}", value):
        return True
    # A commit or a checksum has one letter case, and an id has a prefix such as `req_`.
    if value.islower() or value.isupper() or re.match(r"[a-z]+\d?[_-]|\w+[:=][^=]|[$#@-]", value):
        return False
    if holds is Holds.PASSWORD and re.fullmatch(r"[\w!@#$%^&*+/=-]{8,}", value):
        is_strong = re.search(r"\d", value) and re.search(r"[!@#$%^&*]", value)
        return bool(is_strong) or (len(value) >= 10 and oddness(value) >= LEAST_ODDNESS)
    return bool(re.fullmatch(r"[\w+/-]{20,}=*", value)) and oddness(value) >= LEAST_ODDNESS
