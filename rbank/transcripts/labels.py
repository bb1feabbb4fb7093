"""The names and outcome that a file gives its run."""

import re

from rbank.pool.episodes import outcome_of
from rbank.pool.items import as_text
from rbank.transcripts.records import as_number


def joined(*parts: object) -> str | None:
    """An agent and its model, or a benchmark, its domain and a task, as one name."""
    return "/".join(text for part in parts if (text := as_text(part).strip())) or None


def instance_task(instance_id: object, benchmark: str) -> tuple[str | None, str | None]:
    """An instance's task id and type. SWE-bench's are the same from every harness, so agents pair up."""
    if not (instance := as_text(instance_id)):
        return None, None
    if match := re.fullmatch(r"[\w.-]{1,100}__([\w.-]{1,100})-\d+", instance):
        return joined("swe-bench", match[1], instance), match[1]
    return joined(benchmark, instance), benchmark


def scored(reward: object) -> str:
    """The outcome that a reward, a flag or a word stands for."""
    number = as_number(reward)
    if number is None:
        return outcome_of(reward) or "unknown"
    # Rewards are products of floats.
    return "success" if number > 1 - 1e-6 else "partial" if number > 0 else "failure"
