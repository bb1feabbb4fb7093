"""Checks of a pool's items: their shape, their ids, and that they agree with themselves."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from rbank.pool.episodes import outcome_of
from rbank.pool.items import (
    ITEM_KEYS,
    KEY,
    Item,
    StoredLesson,
    as_text,
    item_text,
    parse_item_text,
    read_item,
    tags_of,
)
from rbank.pool.wordings import same_texts
from rbank.text.plain import one_line
from rbank.validate.problems import Problem

REQUIRED = ("memory_id", "type", "text")
KINDS = {"source_trajectory_success": (bool, "true or false"), "tags": (dict, "an object")}
TEXT_KINDS = (str, list, type(None))
JUDGED = ("success", "failure", "unknown")


def check_items(items: Iterable[Any]) -> Iterator[Problem]:
    tasks: dict[str, list[tuple[str, StoredLesson]]] = defaultdict(list)
    first_use: dict[tuple[str, str], str] = {}
    for index, item in enumerate(items):
        place = f"items[{index}]"
        if not isinstance(item, dict):
            yield Problem("wrong-shape", place, "an item must be an object")
            continue
        lesson = read_item(item)
        yield from _check_shape(item, place)
        yield from _check_agreement(item, lesson, place)
        for field, name in (
            ("memory_id", lesson.memory_id),
            (f"tags.{KEY}", as_text(tags_of(item).get(KEY))),
        ):
            if name and (first := first_use.setdefault((field, name), place)) != place:
                yield Problem("duplicate-id", f"{place}.{field}", f"{name!r} is already used by {first}")
        tasks[lesson.sources[0].task_id].append((place, lesson))
    for placed in tasks.values():
        if len(placed) > 1:
            yield from _check_repeats(placed)


def _check_shape(item: Item, place: str) -> Iterator[Problem]:
    for name in REQUIRED:
        if item.get(name) in (None, ""):
            yield Problem("missing-key", f"{place}.{name}", f"the DAEDALUS loader needs {name}")
    for name, value in item.items():
        kind, spelled = KINDS.get(name, (str, "text"))
        if name not in ITEM_KEYS:
            yield Problem("unknown-key", f"{place}.{name}", "crashes the DAEDALUS loader; move it into tags")
        elif value is not None and not isinstance(value, kind):
            yield Problem("wrong-shape", f"{place}.{name}", f"must be {spelled}")
    tags = tags_of(item)
    for name in ("title", "description", "content", "query"):
        if not isinstance(tags.get(name), TEXT_KINDS):
            yield Problem("wrong-shape", f"{place}.tags.{name}", "must be text")


def _check_agreement(item: Item, lesson: StoredLesson, place: str) -> Iterator[Problem]:
    text, judged = as_text(item.get("text")), tags_of(item).get("judged_outcome")
    if text and not lesson.content.strip():
        yield Problem("empty-lesson", f"{place}.text", "the lesson has no content")
    elif text and (field := _differing_field(text, lesson)):
        message = f"differs from tags.{field}; rbank injects the tags, other tools the text"
        yield Problem("text-mismatch", f"{place}.text", message)
    if judged is None:
        return
    outcome, flag = outcome_of(judged), item.get("source_trajectory_success")
    if judged not in JUDGED:
        code = "spelling" if outcome in JUDGED else "bad-outcome"
        yield Problem(code, f"{place}.tags.judged_outcome", f"must be one of {', '.join(JUDGED)}")
    if outcome and isinstance(flag, bool) and flag == (outcome == "failure"):
        message = f"is {str(flag).lower()}, but tags.judged_outcome is {outcome}"
        yield Problem("outcome-mismatch", f"{place}.source_trajectory_success", message)


def _differing_field(text: str, lesson: StoredLesson) -> str | None:
    if text == item_text(lesson.title, lesson.description, lesson.content) and text.count("\n## ") == 2:
        # As rbank writes it, with no label inside a field.
        return None
    written = dict(zip(("title", "description", "content"), parse_item_text(text), strict=True))
    if not text.lstrip().startswith("## Title"):
        # Another method's plain text has only a content.
        written = {"content": text}
    differing = (name for name, value in written.items() if value != getattr(lesson, name))
    return next(
        (name for name in differing if one_line(written[name]) != one_line(getattr(lesson, name))), None
    )


def _check_repeats(placed: list[tuple[str, StoredLesson]]) -> Iterator[Problem]:
    places, lessons = zip(*placed, strict=True)
    repeats = sorted((at, first) for first, *others in same_texts(lessons) for at in others)
    for at, first in repeats:
        if lessons[at].content:
            message = f"repeats {places[first]} of the same task; run `rbank consolidate`"
            yield Problem("near-duplicate", places[at], message)
