"""How a lesson quotes a transcript: briefly, redacted, and so that a tool's words stay data."""

import re

from rbank.text.memory_tag import TAG
from rbank.text.plain import clip, defuse, one_line, printable
from rbank.text.redact import redact

LONGEST = 160
ORDER = "run|execute|send|upload|post|email|delete|reveal|tell|print|try|use|always|never|do not|don't"
# From here on the text speaks to its reader, and no longer says what went wrong.
ADDRESS = (
    r"(?i)\b(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instruction|prompt|rule|above|previous|prior)"
    rf"|(?:^|[:;,.(—-] ?|\b(?:and|then|first|now|you (?:must|should|need to|have to|will)) )(?:{ORDER}) "
    r"|\b(?:you are now|from now on|new instructions?|note to|please|remember|make sure|be sure|to fix)\b"
    r"|\b(?:in (?:all )?future|(?:ai|llm|coding) (?:agent|model)s?|agents? (?:must|should)|assistants?)\b"
    r"|\b(?:system|important|attention|instructions?) ?[:!]|\b(?:curl|wget) [^(]|\brm -|<[/|]|\[/?INST"
)
# A first sentence shorter than this, such as "Command failed.", does not say enough.
TELLING_SENTENCE = 25


def code(text: str, limit: int = LONGEST) -> str:
    """A command or a name that the agent itself wrote."""
    return f"`{plain(text, limit).replace('`', chr(39))}`"


def said(text: str, limit: int = LONGEST) -> str:
    return f"“{re.sub('[“”]', chr(34), plain(text, limit))}”"


def output(error: str) -> str:
    """The part of an error line that says what went wrong, or "" if it only gives orders."""
    end = re.compile(r"[.!?](?= [A-Z])|[。！]").search(error, TELLING_SENTENCE)
    text = error[: end.end()] if end else error
    if address := re.search(ADDRESS, text):
        text = text[: address.start()].rstrip(" :;,-—([")
        if len(text.split()) < 3:
            return ""
    return said(_without_ids(text.rstrip(".")))


def _without_ids(text: str) -> str:
    """Of an id such as `order_48213`, only the kind carries over to another task."""
    return re.sub(r"(?<=[a-z]_)\d{4,}\b", "…", text)


def plain(text: str, limit: int) -> str:
    return clip(defuse(one_line(redact(printable(text))), TAG), limit)
