"""Small pure helpers for text that rbank did not write."""

import re
import unicodedata
from collections.abc import Iterable
from typing import TypeVar

import xxhash

T = TypeVar("T")

# Terminal controls, and what hides or reorders text. Joiners are left out: emoji and Persian need them.
INVISIBLE = (
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
    "\U000e0000-\U000e007f]"
)
ANSI_COLOUR = "\x1b\\[[0-9;?]{0,32}[A-Za-z]"


def digest(*parts: str, length: int = 12) -> str:
    """A short, stable hexadecimal name for these texts."""
    return xxhash.xxh3_128_hexdigest("\0".join(parts).encode("utf-8", "surrogatepass"))[:length]


def one_line(text: str) -> str:
    return " ".join(text.split())


def folded(text: str) -> str:
    """The form in which texts that differ only in case, spacing and how accents are encoded are equal."""
    return unicodedata.normalize("NFC", one_line(text)).casefold()


def mentions(text: str, pieces: Iterable[str]) -> bool:
    """Whether it holds one of these lower-case pieces, in any case. A pattern takes ten times as long."""
    return any(map(text.lower().__contains__, pieces))


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, ending in an ellipsis if any were cut."""
    if len(text) <= limit:
        return text
    return text[: limit - 1].rstrip() + "…" if limit > 0 else ""


def printable(text: str) -> str:
    """Drop whatever would drive a terminal or hide from a reader."""
    if text.replace("\n", " ").replace("\t", " ").isprintable():
        return text
    return re.sub(f"{ANSI_COLOUR}|{INVISIBLE}|[\ud800-\udfff]", "", re.sub("\r\n?", "\n", text))


def defuse(text: str, *tags: str) -> str:
    """Make text safe to put inside these tags: it can neither open nor close one that starts so."""
    text = printable(text)
    if "<" not in text:
        return text
    return re.sub(rf"(?i)<(?=[^\w<]{{0,8}}(?:{'|'.join(tags)}))", "&lt;", text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_list(values: str | Iterable[T]) -> list[T | str]:
    """A caller who gives one text where several may stand does not mean its characters."""
    return [values] if isinstance(values, str) else list(values)
