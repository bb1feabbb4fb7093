"""Finds keys, tokens and passwords in text.

A secret is known by its shape (a vendor's prefix, a PEM block) or by its place (what it is assigned or passed
to), never by looking random alone, so hashes, ids and paths are left as they are. `names` judges whether a
name holds a secret, `values` whether a value could be one, and `settings` weighs the two. The modules in
`MODULES` each know one kind of place.

Nearly all patterns are kept as strings, so that they are compiled only when a text calls for them. Each
reads a bounded stretch from where it starts, or does not read it twice, which keeps the time linear. Where it
can, a pattern starts with a rare character and looks behind it, because a search skips to such a start.
"""

import re

from rbank.text.secret_rules import (
    calls,
    commands,
    containers,
    places,
    private_keys,
    prose,
    settings,
    vendors,
)
from rbank.text.secret_rules.hints import HintSearch
from rbank.text.secret_rules.values import Span

# A module's `find` runs only on text that has one of its hints, which keeps ordinary text cheap.
MODULES = (private_keys, places, settings, prose, containers, commands, calls)
FINDERS = [(frozenset(module.HINTS), module.find) for module in MODULES]
HINT_SEARCH = HintSearch(hint for module in MODULES for hint in module.HINTS)
# In an id, no secret has room for a setting.
ONE_WORD = re.compile(r"[A-Za-z0-9_.-]{0,48}+")


def find_secrets(text: str) -> list[Span]:
    """Where each secret starts and ends, in order. Spans may overlap."""
    spans = vendors.find(text)
    if " " not in text and ONE_WORD.fullmatch(text):
        return spans
    # It goes through ASCII since `lower` can change a text's length.
    lowered = text.encode("ascii", "replace").lower().decode()
    if hints := HINT_SEARCH.found_in(lowered):
        for wanted, find in FINDERS:
            if not hints.isdisjoint(wanted):
                spans += find(text, lowered, hints)
    return sorted(spans)
