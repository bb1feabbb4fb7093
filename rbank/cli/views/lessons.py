"""How banked lessons are shown."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import to_builtins

from rbank.cli.views.report.parts import TONES
from rbank.cli.views.terminal import Styled, is_terminal, outcome_cell, print_table, print_text
from rbank.curate.browse import Details, Entry
from rbank.pool.curation import BLOCKED, LIVE
from rbank.pool.items import StoredLesson
from rbank.reflect.findings import RANDOMISED
from rbank.text.plain import clip, one_line, plural

MASKED = "What looked like a secret was stored as [REDACTED]. If it was none, say it in other words."
# How a lesson was made, by its `found` tag.
ORIGINS = {
    "typed": "typed by the user",
    "said": "said by the user",
    "noted": "noted by the agent",
    "offline": "read from a run, without a model",
    "model": "written by a model",
}
REQUEST_CHARS = 200


def kind_of(lesson: StoredLesson) -> str:
    if lesson.always:
        return "standing and error" if lesson.on_error else "standing"
    return "error" if lesson.on_error else "task"


def when_given(lesson: StoredLesson) -> str:
    times = ["with every task"] if lesson.always else []
    times += [f'at the error "{trigger.error}"' for trigger in lesson.on_error]
    return " and ".join(times) or "to requests like its task"


def summary(lesson: StoredLesson, limit: int = 100) -> str:
    return clip(one_line(lesson.title or lesson.content), limit)


def excerpt(lesson: StoredLesson, limit: int = 500) -> str:
    """The content, for where a person has to judge it or tell two lessons apart."""
    return clip(one_line(lesson.content), limit)


def own_title(lesson: StoredLesson) -> str:
    """Empty where the title only quotes the start of the content."""
    return "" if one_line(lesson.content).startswith(one_line(lesson.title).rstrip("…")) else lesson.title


def counts(lessons: int, episodes: int) -> str:
    text = plural(lessons, "lesson")
    return f"{text} and {plural(episodes, 'episode')}" if episodes else text


def brief_json(lesson: StoredLesson) -> dict[str, str]:
    return {"memory_id": lesson.memory_id, "key": lesson.key, "title": summary(lesson)}


def lesson_json(lesson: StoredLesson) -> Any:
    record = lesson._asdict()
    record["sources"] = [source._asdict() for source in lesson.sources]
    record["on_error"] = [trigger._asdict() for trigger in lesson.on_error]
    record["project"] = lesson.project or None
    record["learned_at"] = lesson.learned_at or None
    record["found"] = lesson.found or None
    record["rules_file"] = lesson.rules_file or None
    record["topic"] = lesson.topic or None
    record["banked_at"] = lesson.banked_at or None
    record["support"] = record.pop("runs")
    return {**record, "kind": kind_of(lesson)}


def print_brief(lessons: Iterable[StoredLesson], title: str) -> None:
    print_table(["=id", "lesson"], [(each.memory_id, summary(each)) for each in lessons], title=title)


def entry_json(entry: Entry) -> dict[str, Any]:
    lesson = lesson_json(entry.lesson)
    facts = {"state": entry.state, "banked_at": entry.banked_at or None, "found": entry.found or None}
    facts["outdated_by"] = entry.outdated_by
    facts["reason"] = entry.reason
    lesson["evidence"] = to_builtins(entry.evidence)
    if entry.pool:
        facts["pool"] = entry.pool
    lesson["accepted"] = entry.accepted
    return {**lesson, **next(iter(lesson["sources"]), {}), **entry.votes._asdict(), **facts}


def print_entries(entries: Sequence[Entry], caption: str) -> None:
    if is_terminal():
        print_table(["=id", "lesson"], [row for each in entries for row in _stacked(each)], caption=caption)
        return
    columns = ["=id", "lesson", "=outcome", "notes"]
    rows: list[Sequence[object]] = [_row(entry) for entry in entries]
    if any(verdicts := [_verdict(entry) for entry in entries]):
        columns.append("evidence")
        rows = [(*row, verdict) for row, verdict in zip(rows, verdicts, strict=True)]
    if any(entry.pool for entry in entries):
        columns.append("=pool")
        rows = [(*row, entry.pool) for row, entry in zip(rows, entries, strict=True)]
    print_table(columns, rows, caption=caption)


def print_proposals(entries: Sequence[Entry], caption: str) -> None:
    """With all of each lesson's text, which is what a person is asked to accept."""
    rows = [(each.lesson.memory_id, each.lesson.content, about_proposal(each)) for each in entries]
    print_table(["=id", "lesson", "notes"], rows, caption=caption)


def print_offered(lessons: Sequence[StoredLesson]) -> None:
    """What `publish` would share, uncut: the ids and the tasks come from the user's own prompts."""
    rows: list[Sequence[object]] = []
    for lesson in lessons:
        requests = "\n".join(source.query for source in lesson.sources if source.query)
        if not is_terminal():
            rows.append((lesson.memory_id, lesson.title, lesson.content, requests))
            continue
        rows.append((lesson.memory_id, f"{own_title(lesson)}\n{lesson.content}".strip()))
        if requests:
            rows.append(("", Styled(f"From the request: {requests}", "dim")))
    columns = ["=id", "lesson"] if is_terminal() else ["id", "title", "lesson", "from the request"]
    if rows:
        print_table(columns, rows)


def about_proposal(entry: Entry) -> str:
    lesson = entry.lesson
    facts = (
        f"would be given {when_given(lesson)}",
        lesson.project and f"in {lesson.project}",
        ORIGINS.get(entry.found, entry.found),
        _support(lesson),
    )
    return "; ".join(fact for fact in facts if fact)


def print_question(entry: Entry, heading: str) -> None:
    """With its task, since a remark such as "Use pagination" is hard to judge alone."""
    lesson = entry.lesson
    lines = [f"{heading}: {lesson.memory_id}", "", lesson.content, "", f"It {about_proposal(entry)}."]
    if lesson.sources and (request := lesson.sources[0].query):
        lines.append(f"It came up in the task: {clip(one_line(request), REQUEST_CHARS)}")
    print_text("\n" + "\n".join(lines) + "\n")


def print_details(details: Details) -> None:
    entry, lesson, evidence = details.entry, details.entry.lesson, details.evidence
    rows = [
        ("id", f"{lesson.memory_id} (key {lesson.key})"),
        ("title", own_title(lesson)),
        ("description", lesson.description),
        ("content", lesson.content),
        ("kind", f"{kind_of(lesson)}, your own rule" if lesson.users_rule else kind_of(lesson)),
        ("given", when_given(lesson)),
        ("project", lesson.project),
        ("pool", entry.pool),
        ("support", _support(lesson)),
        ("state", f"merged into {details.merged_into}" if details.merged_into else _state(entry).text),
        ("why", entry.reason),
        ("banked", entry.banked_at),
        ("found", ORIGINS.get(entry.found, entry.found)),
        ("run", details.episode),
        *(("task", f"{each.task_id} ({each.outcome}) {each.query}") for each in lesson.sources),
        *(("merged from", f"{each.memory_id}: {each.content}") for each in details.merged_from),
        ("votes", f"{entry.votes.helpful} helpful, {entry.votes.harmful} harmful"),
        ("evidence", evidence.message if evidence else "No recorded run has used it yet."),
        ("next step", evidence.command if evidence else None),
    ]
    print_table(["=", ""], [(Styled(label, "dim"), text) for label, text in rows if text])


def print_episode(episode: Mapping[str, Any]) -> None:
    def spelled(value: object) -> str:
        if isinstance(value, dict):
            return ": ".join(map(str, value.values()))
        if isinstance(value, list):
            return ("\n" if value and isinstance(value[0], dict) else ", ").join(map(spelled, value))
        return str(value)

    known = (
        (name, value) for name, value in episode.items() if value not in (None, []) and name != "lesson_keys"
    )
    print_table(["=", ""], [(Styled(name, "dim"), spelled(value)) for name, value in known])


def _support(lesson: StoredLesson) -> str:
    facts = (
        lesson.runs and plural(lesson.runs, "run"),
        lesson.cost and f"{plural(lesson.cost, 'step')} lost",
        lesson.learned_at and f"last on {lesson.learned_at[:10]}",
    )
    return ", ".join(fact for fact in facts if fact)


def _verdict(entry: Entry) -> Styled | None:
    evidence = entry.evidence
    if not evidence or evidence.basis != RANDOMISED or not evidence.size:
        return None
    text = f"{evidence.verdict}, {evidence.size.point()}"
    if evidence.runs_needed:
        text = f"{evidence.verdict}, needs about {evidence.runs_needed:,} more runs"
    if not evidence.is_its_own:
        text += ", shared with others"
    return Styled(text, TONES.get(evidence.verdict, "dim"))


def _state(entry: Entry) -> Styled:
    if entry.state == BLOCKED:
        return Styled("blocked: not injected", "red")
    if entry.outdated_by:
        return Styled(f"outdated by {entry.outdated_by}", "yellow")
    return Styled(entry.state, "dim" if entry.state == LIVE else "yellow")


def _stacked(entry: Entry) -> list[Sequence[object]]:
    """Its facts go under its text: beside a long id, a terminal has no room for more columns."""
    memory_id, text, outcome, notes = _row(entry)
    judged = outcome.text in ("success", "failure")
    facts = (notes.text, judged and f"from a {outcome.text}", entry.pool)
    below = [Styled("; ".join(fact for fact in facts if fact), notes.style), _verdict(entry)]
    return [(memory_id, text), *(("", each) for each in below if each and each.text)]


def _row(entry: Entry) -> tuple[str, str, Styled, Styled]:
    lesson, votes, state = entry.lesson, entry.votes, _state(entry)
    outcome = lesson.sources[0].outcome if lesson.sources else ""
    tasks = len({source.task_id for source in lesson.sources})
    notes = (
        entry.state != LIVE and state.text,
        kind_of(lesson) != "task" and kind_of(lesson),
        lesson.project and f"in {lesson.project}",
        lesson.runs and plural(lesson.runs, "run"),
        any(votes) and f"votes +{votes.helpful} -{votes.harmful}",
        tasks > 1 and plural(tasks, "task"),
    )
    return (
        lesson.memory_id,
        summary(lesson),
        outcome_cell(outcome),
        Styled(", ".join(note for note in notes if note), state.style),
    )
