"""The tags round injected lessons, by which a later transcript shows what the agent was given."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote

TAG = "rbank-memory"
CLOSE = f"</{TAG}>"
# No quotes or spaces in a value, so the tag reads the same inside JSON, shell output and Markdown.
OPENING = rf"<{TAG}((?: [a-z]+=[^\s<>]*)*)>"
# How the line opens in which an agent leaves a note, in lower case.
NOTE_OPENING = "noted for next time"
# A file that people read names each lesson by the start of its key. After a tilde, that serves as an id.
SHORT_KEY, SHORT_KEY_SIZE = "~", 6


class Marker(NamedTuple):
    """What one block held or withheld, as keys by memory id."""

    used: Mapping[str, str]
    withheld: Mapping[str, str]
    holdout: float | None = None
    # Under a holdout, how many of `used` are the user's rules, which are given however the draw falls.
    rules: int = 0


def label(memory_id: str, key: str) -> str:
    """How the opening tag names one lesson. With no key, by its id alone."""
    parts = (memory_id, key) if key else (memory_id,)
    return "@".join(quote(part, safe="#/:", errors="replace") for part in parts)


def short_id(key: str) -> str:
    return SHORT_KEY + key[:SHORT_KEY_SIZE]


def keys_by_short_id(keys: Iterable[str]) -> dict[str, str]:
    """Without the ids that two keys share."""
    found: dict[str, str] = {}
    for key in set(keys):
        found[short_id(key)] = "" if short_id(key) in found else key
    return {name: key for name, key in found.items() if key}


def keys_tag(keys: Iterable[str]) -> str:
    return f"<{TAG} keys={','.join(label(key[:SHORT_KEY_SIZE], '') for key in keys)}>"


def opening_tag(marker: Marker) -> str:
    fields = {
        "used": ",".join(label(*pair) for pair in marker.used.items()),
        "withheld": ",".join(label(*pair) for pair in marker.withheld.items()),
        "holdout": "" if marker.holdout is None else str(marker.holdout),
        "rules": str(marker.rules or ""),
    }
    return f"<{TAG}{''.join(f' {name}={value}' for name, value in fields.items() if value)}>"


def find_markers(text: str) -> list[Marker]:
    if TAG not in text:
        return []
    markers = []
    for match in re.findall(OPENING, text):
        fields = dict(field.split("=", 1) for field in match.split())
        used, withheld = _keys(fields.get("used")), _keys(fields.get("withheld"))
        used |= {short_id(start): "" for start in _keys(fields.get("keys"))}
        rules = int(fields["rules"]) if re.fullmatch(r"[0-9]{1,9}", fields.get("rules", "")) else 0
        markers.append(Marker(used, withheld, _chance(fields.get("holdout")), rules))
    return markers


def opening_tags(text: str) -> list[str]:
    return [match[0] for match in re.finditer(OPENING, text)]


def strip_blocks(text: str) -> str:
    """The text without rbank's own blocks, so that rbank never learns from itself."""
    if TAG not in text:
        return text
    # A block that lost its end to clipping runs to the end of the text.
    return re.sub(rf"(?s){OPENING}.*?(?:{CLOSE}|\Z)", "", text).strip()


def _keys(value: str | None) -> dict[str, str]:
    pairs = (entry.partition("@") for entry in (value or "").split(",") if entry)
    return {unquote(memory_id): unquote(key) for memory_id, _, key in pairs}


def _chance(value: str | None) -> float | None:
    try:
        return float(value) if value and 0 <= float(value) <= 1 else None
    except ValueError:
        return None
