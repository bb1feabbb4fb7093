"""Builds the block that puts lessons into a prompt, within a budget."""

import os
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from rbank.errors import RbankError
from rbank.llm.templates import render
from rbank.pool.items import StoredLesson
from rbank.pool.lessons import title_for
from rbank.retrieve.retriever import Hit
from rbank.text.memory_tag import CLOSE, TAG, Marker, label, opening_tag
from rbank.text.plain import clip, defuse, digest, one_line, printable
from rbank.text.redact import redact

if TYPE_CHECKING:
    from rbank.context.fields import Context

BUDGET = 6000
SHORTENED = " [shortened]"
# A lesson cut to less than this says nothing, so the instruction goes first.
LEAST_OF_A_LESSON = 60


class Injection(NamedTuple):
    # Ends in a newline, or is empty.
    text: str
    used: list[StoredLesson]
    dropped: list[StoredLesson]
    withheld: list[StoredLesson]
    # Whether the one lesson in `used` had to be cut.
    shortened: bool = False

    def to_json(self) -> dict[str, Any]:
        lists = {"used": self.used, "dropped": self.dropped, "withheld": self.withheld}
        ids = {name: [redact(lesson.memory_id) for lesson in lessons] for name, lessons in lists.items()}
        return {"text": self.text, **ids, "shortened": self.shortened}


class Holdout(NamedTuple):
    """The chance of withholding a block, and how the draw fell."""

    chance: float
    withhold: bool


def draw(chance: float | None, query: str, seed: object = None) -> Holdout | None:
    """Decide at random whether to withhold. With a seed, one query always gets the same answer."""
    if not chance:
        return None
    if not 0 <= chance <= 1:
        raise RbankError(f"the holdout is a chance between 0 and 1, not {chance}")
    number = os.urandom(6).hex() if seed is None else digest(str(seed), query.strip(), length=12)
    return Holdout(chance, int(number, 16) / 16**12 < chance)


def lessons_of(hits: Iterable[Hit]) -> list[StoredLesson]:
    return [lesson for hit in hits for lesson in hit.lessons]


def build_block(
    lessons: Iterable[StoredLesson],
    budget: int = BUDGET,
    *,
    skip: Collection[str] = (),
    holdout: Holdout | None = None,
    context: "Context | None" = None,
) -> Injection:
    """The block for these lessons, best first, without those whose key is in `skip`.

    Working memory shares the budget. It gets half if it needs it, and whatever the lessons leave.
    """
    wanted = _distinct(lessons, skip)
    chance = holdout.chance if holdout else None
    memory = _memory(context, budget // 2) if wanted else ""
    # Both arms of a holdout must choose the same lessons, so there is room for the longer tag.
    frame = _frame(Marker({}, {}, chance), " withheld" if chance else " used")
    room = budget - len(memory) - len(frame)
    instruction, entries, shortened = _fit(wanted, room)
    chosen = list(entries)
    names = {_name(lesson): lesson.key for lesson in chosen}
    dropped = [lesson for lesson in wanted if lesson not in entries]
    if holdout and holdout.withhold and chosen:
        marker, body = Marker({}, names, chance), ""
        result = Injection("", [], dropped, chosen)
    else:
        marker, body = Marker(names, {}, chance if chosen else None), instruction + "".join(entries.values())
        result = Injection("", chosen, dropped, [], shortened)
    body += _memory(context, budget - len(_frame(marker, body)))
    return result._replace(text=_frame(marker, body) if chosen or body else "")


def _distinct(lessons: Iterable[StoredLesson], skip: Collection[str]) -> list[StoredLesson]:
    """Each text once, though several tasks taught it, and each under a name of its own."""
    lessons = list(lessons)
    texts = {_wording(lesson) for lesson in lessons if lesson.key in skip}
    kept: dict[str, StoredLesson] = {}
    for lesson in lessons:
        if (text := _wording(lesson)) not in texts:
            texts.add(text)
            # Two pools may use one id for different lessons.
            name = f"{lesson.memory_id}~{lesson.key}" if lesson.memory_id in kept else lesson.memory_id
            kept[name] = lesson if name == lesson.memory_id else lesson._replace(memory_id=name)
    return list(kept.values())


def _wording(lesson: StoredLesson) -> str:
    return one_line(f"{lesson.title}\0{lesson.content}")


def _fit(lessons: list[StoredLesson], room: int) -> tuple[str, dict[StoredLesson, str], bool]:
    """The instruction, the text of each lesson that has room, and whether the best had to be cut."""
    if not lessons:
        return "", {}, False
    instruction = defuse(render("inject"), TAG) + "\n"
    best, entry = lessons[0], _entry(lessons[0])
    room -= _label_size(best)
    if room - len(instruction) < min(len(entry), LEAST_OF_A_LESSON + len(SHORTENED)):
        instruction = ""
    room -= len(instruction)
    if len(entry) > room:
        cut = clip(entry, room - len(SHORTENED) - 1)
        return (instruction, {best: f"{cut}{SHORTENED}\n"}, True) if cut.strip("\n# …") else ("", {}, False)
    entries = {best: entry}
    room -= len(entry)
    for lesson in lessons[1:]:
        # This spares a whole bank the cost of redaction.
        if len(lesson.content) >= room:
            continue
        if (size := len(entry := _entry(lesson)) + _label_size(lesson)) <= room:
            entries[lesson] = entry
            room -= size
    return instruction, entries, False


def _entry(lesson: StoredLesson) -> str:
    # Invisible characters go first, since one could hide a secret's shape.
    title, content = (redact(printable(text)).strip() for text in (one_line(lesson.title), lesson.content))
    if not title or title == title_for(content):
        return defuse(f"\n{content}\n", TAG)
    return defuse(f"\n### {title}\n{content}\n", TAG)


def _name(lesson: StoredLesson) -> str:
    return redact(lesson.memory_id)


def _label_size(lesson: StoredLesson) -> int:
    return len(label(_name(lesson), lesson.key)) + 1


def _frame(marker: Marker, body: str) -> str:
    return f"{opening_tag(marker)}\n{body}{CLOSE}\n"


def _memory(context: "Context | None", room: int) -> str:
    if context is None or room < 2:
        return ""
    from rbank.context.render import render_context

    text = render_context(context, room - 1)
    return text and f"\n{text}"
