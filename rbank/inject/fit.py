"""Which of some lessons have room in so many characters."""

from collections.abc import Sequence
from typing import NamedTuple

from rbank.inject.layout import as_line, as_section, label_size, prompt
from rbank.pool.items import StoredLesson
from rbank.text.memory_tag import SHORT_KEY_SIZE
from rbank.text.plain import clip

SHORTENED = " [shortened]\n"
# A lesson cut to less than this says nothing, so the lead-in goes first.
LEAST_OF_A_LESSON = 60


class Entry(NamedTuple):
    lesson: StoredLesson
    # Printed once, above the entries that share it.
    lead_in: str
    text: str
    # The key as the opening tag shows it. Standing lessons are many and come with every task, so have none.
    tag_key: str
    shortened: bool = False
    # In a playbook, printed once above the entries that share it.
    heading: str = ""
    # The tag names it by the start of its key alone.
    in_file: bool = False

    @property
    def size(self) -> int:
        """With its label in the tag, and without its lead-in and heading."""
        if self.in_file:
            return len(self.text) + label_size(self.lesson.key[:SHORT_KEY_SIZE], "")
        return len(self.text) + label_size(self.lesson.memory_id, self.tag_key)

    def listed(self, *, in_file: bool) -> "Entry":
        """As one of a long list, whose tag has a key only where an id cannot tell two lessons apart."""
        needs_key = "~" in self.lesson.memory_id or not self.lesson.memory_id
        return self._replace(tag_key=self.lesson.key if needs_key else "", in_file=in_file)


def fit_standing(
    lessons: Sequence[StoredLesson], room: int, *, show_keys: bool, in_file: bool
) -> list[Entry]:
    """Whole lessons only. The user's rules must come first."""
    rules, findings = prompt("inject_rules"), prompt("inject_findings")
    if in_file:
        # Markdown would take a line that follows a list for a part of its last item.
        rules, findings = f"\n{rules}", f"\n{findings}"
    entries: list[Entry] = []
    for lesson in lessons:
        # This spares a long list the cost of redaction.
        if len(lesson.content) + len(lesson.memory_id) >= room:
            continue
        lead_in = rules if lesson.users_rule else findings
        entry = Entry(lesson, lead_in, as_line(lesson, show_key=show_keys), "").listed(in_file=in_file)
        size = entry.size
        if not entries or entries[-1].lead_in != entry.lead_in:
            size += len(entry.lead_in)
        if size <= room:
            entries.append(entry)
            room -= size
    return entries


def fit_task_lessons(lessons: Sequence[StoredLesson], room: int, *, is_first_part: bool) -> list[Entry]:
    """If the best is too long, the others of its task come first and it is cut to what they leave."""
    lead_in = prompt("inject") if is_first_part else "\n" + prompt("inject")
    best = Entry(lessons[0], lead_in, as_section(lessons[0]), lessons[0].key)
    least = min(best.size, best.size - len(best.text) + LEAST_OF_A_LESSON + len(SHORTENED) - 1)
    if room - len(lead_in) < least:
        best = best._replace(lead_in="")
    room -= len(best.lead_in)
    must_cut = best.size > room and not best.lesson.always
    entries = []
    for lesson in lessons:
        # This spares a whole bank the cost of redaction.
        if len(lesson.content) >= room and lesson is not best.lesson:
            continue
        if must_cut and _task_of(lesson) != _task_of(best.lesson):
            continue
        entry = Entry(lesson, best.lead_in, as_section(lesson), lesson.key)
        if entry.size <= room:
            entries.append(entry)
            room -= entry.size
    # A mere stump is given only if the block would otherwise have no lesson.
    if must_cut and (room >= least or (is_first_part and not entries)):
        entries += _shortened(best, room)
    return entries


def fit_error_lessons(lessons: Sequence[StoredLesson], room: int) -> list[Entry]:
    """Whole lessons. Only if none has room is the best one cut."""
    lead_in = prompt("inject_error")
    room -= len(lead_in)
    candidates = [Entry(lesson, lead_in, as_line(lesson), lesson.key) for lesson in lessons]
    entries = []
    for entry in candidates:
        if entry.size <= room:
            entries.append(entry)
            room -= entry.size
    if entries or lessons[0].always:
        return entries
    return _shortened(candidates[0], room)


def _shortened(entry: Entry, room: int) -> list[Entry]:
    excess = entry.size + len(SHORTENED) - room
    cut = clip(entry.text, len(entry.text) - excess)
    if not cut.strip("\n#- …"):
        return []
    return [entry._replace(text=cut + SHORTENED, shortened=True)]


def _task_of(lesson: StoredLesson) -> str:
    return lesson.sources[0].task_id if lesson.sources else ""
