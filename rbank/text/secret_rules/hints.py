"""Which of the rules' hints a text has. This is all the work that most texts need."""

from collections.abc import Iterable

# Hints that have one of these in common are all ruled out by one search. They only ever save time.
# A single sign is the quickest to search for, so those come first.
SHARED_PARTS = (*":_-$'\"<\\/3q", "pass", "sec", "sig", "ok", "pri", "pdp", "log", "auth", "sess", "use")


class HintSearch:
    def __init__(self, hints: Iterable[str]) -> None:
        self._groups: dict[str, list[str]] = {}
        for hint in set(hints):
            part = next((part for part in SHARED_PARTS if part in hint), hint)
            self._groups.setdefault(part, []).append(hint)
        self._parts = tuple(self._groups)

    def found_in(self, text: str) -> set[str]:
        return {hint for part in self._parts if part in text for hint in self._groups[part] if hint in text}
