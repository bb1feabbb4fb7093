"""The table of repeated mistakes."""

from collections.abc import Sequence

from rbank.cli.views.report.parts import EXAMPLE, QUIET, Cell, Table, tidy
from rbank.cli.views.terminal import Styled
from rbank.pool.curation import LIVE
from rbank.reflect.findings import Frequency, Mistake


def mistakes_section(mistakes: Sequence[Mistake], left_out: int = 0) -> Table:
    names_projects = len({mistake.project for mistake in mistakes}) > 1
    rows: list[Sequence[Cell]] = []
    for mistake in mistakes:
        lines = [mistake.name]
        if names_projects and mistake.project:
            lines = [f"{mistake.name} (in {mistake.project})"]
        if remedy := _remedy(mistake):
            lines.append(f"→ {remedy}")
        counts = [f"{mistake.runs:,}", f"{mistake.steps:,}"]
        fractions = [_fraction(mistake.before), _fraction(mistake.after), _fraction(mistake.given)]
        rows.append(["\n".join(lines), *counts, *fractions, Styled(mistake.examples[0], QUIET)])
    columns = ["Mistake", ">Runs", ">Steps", ">Before", ">After", ">Given", EXAMPLE]
    return tidy(Table("Repeated mistakes", columns, rows, _caption(mistakes, left_out)))


def _remedy(mistake: Mistake) -> str:
    lesson = mistake.lesson
    if lesson and lesson.state == LIVE:
        return f"{mistake.remedy} ({lesson.memory_id})"
    if lesson:
        return f"Its lesson {lesson.memory_id} is {lesson.state}. {mistake.remedy or ''}".strip()
    if mistake.needs_review:
        return f"Risky, so read it first: {mistake.remedy}"
    return mistake.remedy or ""


def _fraction(frequency: Frequency | None) -> str:
    return f"{frequency.met:,}/{frequency.runs:,}" if frequency and frequency.runs else ""


def _caption(mistakes: Sequence[Mistake], left_out: int) -> str:
    notes = ["Steps are the failed tries and the search for a way past."]
    if any(mistake.before for mistake in mistakes):
        notes.append("Before and After are the runs that met it, of all up to its remedy and all since.")
    if any(mistake.given and mistake.given.runs for mistake in mistakes):
        notes.append("Given is the same for the later runs that had been given its lesson.")
    if any(mistake.remedy and not mistake.lesson for mistake in mistakes):
        notes.append("A remedy with no id is not in the pool yet: `rbank learn` on these runs banks it.")
    if any(not mistake.remedy and not mistake.lesson for mistake in mistakes):
        notes.append("Where no run showed a remedy, give one with `rbank add --on-error`.")
    if left_out:
        notes.append(f"Raise --limit for {left_out:,} more.")
    return "\n".join(notes)
