"""Finds the lessons that would say again, in other words, what a block says already.

It runs at the start of every session, and to hide a rule wrongly is worse than to give one twice. So two
rules are one only if the same words, with their endings and synonyms levelled, stand in the same order.
"""

import re
from collections.abc import Sequence

from rbank.pool.items import StoredLesson
from rbank.text.rules.terms import term

# The first of each pair is replaced by the second, in this order.
PHRASES = (
    *((f" {words} ", " ") for words in ("make sure to", "be sure to", "remember to", "from now on")),
    *((f" in this {place} ", " ") for place in ("repo", "repository", "project", "codebase")),
    *((f" {words} ", " not ") for words in ("do not", "don't", "never", "instead of", "rather than")),
    (" not always ", " not-always "),
)
FILLERS = frozenset(("a", "an", "the", "always", "ever", "please", "you", "we", "our", "should", "must"))
OCCASIONS = ("before", "after", "when", "if", "in", "for")
# How a task lesson that was found offline quotes its error, or the user.
ERROR_LEAD, CORRECTION_LEAD = " failed, and its output said “", "The user corrected the agent"


def without_rewordings(lessons: Sequence[StoredLesson], room: int) -> list[StoredLesson]:
    """Each rule in its first wording. Those so far down that they have no room are not compared."""
    wordings: dict[str, StoredLesson] = {}
    repeats = set()
    for lesson in lessons:
        room -= len(lesson.content) // 2
        if room < 0:
            break
        # Two obstacles' lessons are about two errors.
        if lesson.found != "offline" and wordings.setdefault(_levelled(lesson.content), lesson) != lesson:
            repeats.add(lesson)
    for lesson in wordings.values():
        # An imported rule has its heading in front, and the same rule with none holds wherever it does.
        heading, _, rule = lesson.content.partition(": ")
        if lesson.rules_file and rule[:1].isupper() and " not " not in f" {_levelled(heading)} ":
            general = wordings.get(_levelled(rule))
            if general and general.users_rule and general is not lesson:
                repeats.add(lesson)
    return [lesson for lesson in lessons if lesson not in repeats] if repeats else list(lessons)


def is_retold(lesson: StoredLesson, standing: Sequence[StoredLesson]) -> bool:
    """Whether a task lesson only tells of an error or a correction that a standing lesson is about."""
    subject, lead, rest = lesson.content.partition(ERROR_LEAD)
    is_correction = lesson.content.startswith(CORRECTION_LEAD)
    if not (lead or is_correction) or lesson.key != lesson.wording_digest():
        return False
    if is_correction:
        rule = _levelled(lesson.content.partition("“")[2].removesuffix("”"))
        return any(rule == _levelled(each.content) for each in standing)
    from rbank.transcripts.failure import Failure

    # The quotation may stop short of the line's end.
    failure = Failure(rest.partition("”")[0].removesuffix("…"))
    for trigger in (trigger for each in standing for trigger in each.on_error):
        known = Failure(trigger.error).signature
        if not failure.is_vague and f"{known} ".startswith(f"{failure.signature} "):
            return True
        if known == failure.signature and trigger.call and trigger.call in subject:
            return True
    return False


def _levelled(rule: str) -> str:
    text = rule[:1].lower() + rule[1:].replace("’", "'")
    if " because " in text:
        text = re.sub(r",? because [^.;`]*\.?$", "", text)
    if text.partition(" ")[0] in OCCASIONS and text.count(", ") == 1:
        occasion, order = text.split(", ")
        text = f"{order.rstrip('.')} {occasion}"
    words = []
    for at, piece in enumerate(text.split("`")):
        # Code is kept as it is.
        words += [piece] if at % 2 else _plain_words(piece)
    return " ".join(words)


def _plain_words(prose: str) -> list[str]:
    text = " ".join(["", *(word.rstrip(".,;!") for word in prose.split()), ""])
    for phrase, replacement in PHRASES:
        text = text.replace(phrase, replacement)
    return [term(word) if word.islower() else word for word in text.split() if word not in FILLERS]
