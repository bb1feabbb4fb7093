"""Headings for lessons that have no topic, from the words that their titles share."""

import re
from collections import Counter
from collections.abc import Sequence

from rbank.inject.layout import title_and_content
from rbank.pool.items import StoredLesson
from rbank.retrieve.tokens import rarity
from rbank.text.words import stem

# Commoner words, such as "first", name no subject.
LEAST_RARITY = 7.5
LONGEST_WORD = 14


def shared_subjects(chosen: Sequence[StoredLesson], bank: Sequence[StoredLesson]) -> dict[str, str]:
    """By key, a word that the lesson's title shares with another's under the same heading.

    The words are ranked by the whole bank, so that a change to one lesson seldom moves another.
    """
    waiting = {lesson.key: set(map(_form, _title_words(lesson))) for lesson in chosen}
    headings = {}
    for subject in _subjects(bank):
        group = [key for key, forms in waiting.items() if _form(subject) in forms]
        if len(group) > 1:
            for key in group:
                headings[key] = subject[0].upper() + subject[1:]
                del waiting[key]
    return headings


def _subjects(bank: Sequence[StoredLesson]) -> list[str]:
    """The commonest first. A title tends to end in a noun, so those words are taken for subjects."""
    titles = [words for words in map(_title_words, bank) if words]
    counts = Counter(form for words in titles for form in set(map(_form, words)))
    spellings: dict[str, str] = {}
    for word in sorted(words[-1] for words in titles):
        # A word that most titles have tells none apart.
        if _may_head(word) and 1 < counts[_form(word)] <= len(bank) / 2:
            spellings.setdefault(_form(word), word)
    return [spellings[form] for form in sorted(spellings, key=lambda form: (-counts[form], form))]


def _title_words(lesson: StoredLesson) -> list[str]:
    """Without the first, which tends to be a verb."""
    return re.findall(r"[\w-]+", title_and_content(lesson)[0])[1:]


def _may_head(word: str) -> bool:
    return word.isalpha() and 2 < len(word) <= LONGEST_WORD and rarity(word.lower()) >= LEAST_RARITY


def _form(word: str) -> str:
    return stem(word.lower())
