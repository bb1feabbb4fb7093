"""A whole bank's task lessons as a list under headings."""

from collections.abc import Sequence

from rbank.inject.fit import Entry
from rbank.inject.layout import as_heading, as_line, prompt
from rbank.inject.topics import LONGEST_WORD, shared_subjects
from rbank.pool.items import StoredLesson

# A shorter list is read at a glance, and headings are drawn from the titles of only so many lessons.
FEWEST_TITLES, MOST_TITLES = 8, 1000


def fit_playbook(lessons: Sequence[StoredLesson], room: int, *, in_file: bool) -> tuple[list[Entry], int]:
    """Whole lessons, best first, and the room that is left."""
    lead_in = "\n" + prompt("inject_playbook")
    room -= len(lead_in)
    several_projects = len({lesson.project for lesson in lessons}) > 1
    # A heading from the titles is chosen last, and has two lessons or more to pay for it.
    half_a_heading = len(as_heading("", "x" * LONGEST_WORD)) // 2 if len(lessons) >= FEWEST_TITLES else 0
    entries = []
    headings = set()
    for lesson in lessons:
        # This spares a whole bank the cost of redaction.
        if len(lesson.content) >= room:
            continue
        heading = as_heading(lesson.project if several_projects else "", lesson.topic)
        entry = Entry(lesson, lead_in, as_line(lesson), "", heading=heading).listed(in_file=in_file)
        size = entry.size
        if not heading:
            size += half_a_heading
        elif heading not in headings:
            size += len(heading)
        if size <= room:
            entries.append(entry)
            headings.add(heading)
            room -= size
    return _under_subjects(entries, lessons[:MOST_TITLES]) if half_a_heading else entries, room


def _under_subjects(entries: list[Entry], bank: Sequence[StoredLesson]) -> list[Entry]:
    subjects = shared_subjects([entry.lesson for entry in entries if not entry.heading], bank)
    return [
        entry._replace(heading=entry.heading or as_heading("", subjects.get(entry.lesson.key, "")))
        for entry in entries
    ]
