"""An episode: the facts of one run. What is unknown is None, never zero."""

import math
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, TypedDict, cast

from rbank.errors import RbankError
from rbank.text.times import parse_time, stamp

OUTCOMES = ("success", "failure", "partial", "unknown")
# The arms of an evaluation: all of a task's lessons, none, or a draw for each.
WITH, WITHOUT, PER_LESSON = "with", "without", "per-lesson"
OUTCOME_SPELLINGS = {
    **dict.fromkeys(("success", "succeeded", "successful", "pass", "passed", "true"), "success"),
    **dict.fromkeys(("failure", "fail", "failed", "false"), "failure"),
    **dict.fromkeys(("unknown", "none", ""), "unknown"),
    "partial": "partial",
}
MEMORY_FIELDS = ("lessons_used", "lessons_withheld", "lesson_keys", "holdout")


class ToolError(TypedDict):
    tool: str
    message: str


class Episode(TypedDict, total=False):
    id: str
    task_id: str | None
    task_type: str | None
    agent: str | None
    outcome: str
    # Only where the caller gave them.
    trial: str | int
    reward: float
    occurred_at: str | None
    duration_seconds: float | None
    tokens_used: int | None
    context_chars: int | None
    actions: list[str] | None
    errors: list[ToolError] | None
    lessons_used: list[str] | None
    lessons_withheld: list[str] | None
    # The permanent key behind each id in the two lists above: a merge can rename an id.
    lesson_keys: dict[str, str] | None
    holdout: float | None
    # Of a run that `eval` made: which evaluation, its side, and why it has no outcome if it has none.
    evaluation: str | None
    arm: str | None
    fault: str | None
    # Digests of its lessons' contents, which tell whether one has been reworded since.
    lesson_contents: list[str] | None
    # Each failure with what followed it, and the commands that never failed.
    obstacles: list[dict[str, Any]] | None
    commands: list[str] | None
    # Of a run whose file gives it no id: see courses.py.
    course: str


def outcome_of(value: object) -> str | None:
    """One of OUTCOMES, or None if the value names no outcome."""
    return OUTCOME_SPELLINGS.get(str(value).strip().lower())


def parse_outcome(value: object) -> str:
    if outcome := outcome_of(value):
        return outcome
    raise RbankError(f"{str(value)[:40]!r} is not an outcome; use {', '.join(OUTCOMES)}")


def parse_episode(record: Mapping[str, Any]) -> Episode:
    """Check an episode from outside and give its fields one spelling. Unknown fields are kept."""
    if record.get("id") in (None, "") or "outcome" not in record:
        raise RbankError("an episode needs an id and an outcome")
    episode = {**record, "outcome": parse_outcome(record["outcome"])}
    for field, parse in FIELDS.items():
        value = record.get(field)
        # Most fields are names that are text already, and parsing those would change nothing.
        if value is None or (parse is _name and value and type(value) is str):
            continue
        try:
            episode[field] = None if _is_blank(value, parse) else parse(value)
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
            raise RbankError(f"the episode's {field} cannot be {str(value)[:60]!r}") from error
    return cast(Episode, episode)


def update_episode(old: Episode, new: Episode) -> Episode:
    """Two readings of one run as one. What is known is never replaced by what is not."""
    before, after = old.get("actions") or [], new.get("actions")
    if after is not None and len(after) < len(before) and before[: len(after)] == after:
        # The new reading is of an earlier copy of the file.
        old, new = new, old
    known = {name: value for name, value in new.items() if value is not None or name not in old}
    if known.get("outcome") == "unknown" and old.get("outcome"):
        del known["outcome"]
    if _lessons_in(new) < _lessons_in(old):
        # The old reading was told of blocks that the messages do not show.
        known = {name: value for name, value in known.items() if name not in MEMORY_FIELDS}
    return cast(Episode, {**old, **known})


def _lessons_in(episode: Episode) -> set[str]:
    lists = (episode.get("lessons_used"), episode.get("lessons_withheld"))
    return {str(label) for labels in lists if isinstance(labels, list) for label in labels}


def occurred_before(episode: Episode, moment: datetime) -> bool:
    """False where the episode has no readable date."""
    try:
        return bool(episode.get("occurred_at")) and parse_time(episode["occurred_at"]) < moment
    except RbankError:
        return False


def _is_blank(value: object, parse: Callable[[Any], object]) -> bool:
    """Spreadsheets and pandas have their own ways to say that a value is unknown."""
    if isinstance(value, str):
        return not value or (parse is not _name and value in ("n/a", "N/A", "NA", "null"))
    return value != value


def _name(value: object) -> str:
    if isinstance(value, (dict, list)):
        raise TypeError
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _amount(value: Any) -> float:
    number = value if type(value) is int else float(value)
    if not 0 <= float(number) < math.inf:
        raise ValueError
    return number


def _chance(value: Any) -> float:
    if isinstance(value, bool) or _amount(value) > 1:
        raise ValueError
    return float(value)


def _action(value: Any) -> str:
    return _name(value["type"] if isinstance(value, dict) else value)


def _error(value: Any) -> dict[str, Any]:
    error = {"message": value} if isinstance(value, str) else value
    message = "" if error["message"] is None else _name(error["message"])
    return {**error, "tool": _name(error.get("tool") or ""), "message": message}


def _errors(values: Any) -> list[dict[str, Any]]:
    return list(map(_error, _list(values)))


def _actions(values: Any) -> list[str]:
    return [value if type(value) is str else _action(value) for value in _list(values)]


def _names(values: Any) -> list[str]:
    return list(map(_name, _list(values)))


def _list(values: Any) -> list[Any]:
    if not isinstance(values, list):
        raise TypeError
    return values


FIELDS: dict[str, Callable[[Any], object]] = {
    "id": _name,
    "task_id": _name,
    "task_type": _name,
    "agent": _name,
    "occurred_at": lambda value: stamp(parse_time(value)),
    "duration_seconds": _amount,
    "tokens_used": lambda value: round(_amount(value)),
    "context_chars": lambda value: round(_amount(value)),
    "actions": _actions,
    "errors": _errors,
    "lessons_used": _names,
    "lessons_withheld": _names,
    "lesson_keys": lambda keys: {label: _name(key) for label, key in keys.items()},
    "holdout": _chance,
    "evaluation": _name,
    "arm": _name,
    "lesson_contents": _names,
}
