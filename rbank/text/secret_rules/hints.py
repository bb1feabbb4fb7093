"""Which of the rules' hints a text has. This is all the work that most texts need."""

import re
from collections import defaultdict
from collections.abc import Iterable

# A search skips from one of these to the next, so it stops seldom. The rarest come first.
# The choice only ever changes the time.
RARE = "$<\\_\"'3/:-kgpcub"


class HintSearch:
    def __init__(self, hints: Iterable[str]) -> None:
        # Hints by their rarest character. The others, and lone signs, are looked for one by one.
        self._by_character: dict[str, list[str]] = defaultdict(list)
        self._others = []
        for hint in sorted(set(hints)):
            rare = [character for character in RARE if character in hint]
            if rare and len(hint) > 1:
                self._by_character[rare[0]].append(hint)
            else:
                self._others.append(hint)
        self._pattern = re.compile("|".join(_within_a_hint(*each) for each in self._by_character.items()))

    def found_in(self, text: str) -> set[str]:
        found = {hint for hint in self._others if hint in text}
        for character in set(self._pattern.findall(text)):
            for hint in self._by_character[character]:
                if hint in text:
                    found.add(hint)
        return found


def _within_a_hint(character: str, hints: list[str]) -> str:
    """A pattern for the character where it is part of one of the hints: c(?=ret(?<=secret)|red(?<=cred))."""
    endings = (f"{re.escape(hint.partition(character)[2])}(?<={re.escape(hint)})" for hint in hints)
    return f"{re.escape(character)}(?={'|'.join(endings)})"
