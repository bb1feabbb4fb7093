"""Takes stock of a project's pools: what was learned, what was given, and which mistakes have stopped."""

from collections.abc import Sequence
from math import comb
from typing import Any, NamedTuple

import msgspec

from rbank.inject.recall import Request, recall
from rbank.pool.curation import FORGOTTEN, LIVE, PROPOSED, STALE
from rbank.pool.document import Pool
from rbank.pool.episodes import Episode
from rbank.pool.items import StoredLesson, as_text
from rbank.pool.ledger import Ledger
from rbank.pool.refusals import is_refused, refusals_of, united
from rbank.pool.store import Store
from rbank.reflect.findings import Frequency, Mistake
from rbank.reflect.mistakes import repeated_mistakes
from rbank.retrieve.retriever import Retriever

MOST_MISTAKES = 1000
# A fall in a mistake counts only if luck would bring it about less often than this.
CHANCE = 0.05

STOPPED, RARER, STILL_MADE, TOO_EARLY = "stopped", "rarer", "still made", "too early to say"
NOT_GIVEN, AT_THE_ERROR = "not given yet", "fix comes at the error"
NO_LESSON, WAITS, GONE = "no lesson", "waits for review", "went away"


class Trend(NamedTuple):
    """What has become of a repeated mistake."""

    mistake: Mistake
    verdict: str
    # The runs that had not been given its lesson, and those that had. None if no run can have had one.
    without: Frequency | None = None
    given: Frequency | None = None

    def to_json(self) -> dict[str, Any]:
        fields = {**msgspec.to_builtins(self.mistake), "verdict": self.verdict}
        return fields | {"without": msgspec.to_builtins(self.without)}


class Stock(NamedTuple):
    runs: int
    # When the newest run began.
    latest_run: str | None
    # The lessons in use, and those of them that a session is given at its start.
    lessons: list[StoredLesson]
    at_start: list[StoredLesson]
    proposed: int
    # The runs that were given a lesson, and how many different lessons they had.
    runs_given: int
    lessons_given: int
    # The costliest first.
    mistakes: list[Trend]

    @property
    def at_errors(self) -> int:
        return sum(bool(lesson.on_error) for lesson in self.lessons)

    @property
    def for_tasks(self) -> int:
        return sum(not lesson.always and not lesson.on_error for lesson in self.lessons)

    def to_json(self) -> dict[str, Any]:
        return {
            "runs": self.runs,
            "latest_run": self.latest_run,
            "lessons": {
                "in_use": len(self.lessons),
                "at_start": len(self.at_start),
                "at_errors": self.at_errors,
                "for_tasks": self.for_tasks,
                "proposed": self.proposed,
            },
            "given": {"runs": self.runs_given, "lessons": self.lessons_given},
            "mistakes": [trend.to_json() for trend in self.mistakes],
        }


def take_stock(stores: Sequence[Store]) -> Stock:
    # In this order a large pool takes least memory: an index may have to be built, and lessons are the bulk.
    at_start = recall(Retriever(stores), Request(standing=True, every_project=True)).used
    pools = [store.read() for store in stores]
    lessons, proposed = _in_use_and_proposed(pools)
    # A run or a lesson that was published is in two pools.
    episodes = list({as_text(run.get("id")): run for pool in pools for run in pool.episodes}.values())
    given = [labels for labels in map(_lessons_given, episodes) if labels]
    ids_at_start = {lesson.memory_id for lesson in at_start}
    mistakes = repeated_mistakes(episodes, pools, MOST_MISTAKES)
    return Stock(
        runs=len(episodes),
        latest_run=max((as_text(run.get("occurred_at")) for run in episodes), default="") or None,
        lessons=lessons,
        at_start=at_start,
        proposed=proposed,
        runs_given=len(given),
        lessons_given=len(set().union(*given)),
        mistakes=[_trend(each, ids_at_start) for each in mistakes if _state(each) != FORGOTTEN],
    )


def _in_use_and_proposed(pools: list[Pool]) -> tuple[list[StoredLesson], int]:
    refusals = united(map(refusals_of, pools))
    live: dict[str, StoredLesson] = {}
    proposed: set[str] = set()
    for ledger in map(Ledger, pools):
        live |= {each.key: each for each in ledger.live() if not is_refused(each, refusals)}
        proposed |= {each.key for each in ledger.in_state(PROPOSED) if not is_refused(each, refusals)}
    return list(live.values()), len(proposed - set(live))


def _lessons_given(episode: Episode) -> set[str]:
    labels = episode.get("lessons_used")
    return set(map(as_text, labels)) if isinstance(labels, list) else set()


def _state(mistake: Mistake) -> str | None:
    return mistake.lesson.state if mistake.lesson else None


def _trend(mistake: Mistake, ids_at_start: set[str]) -> Trend:
    before, after, given = mistake.before, mistake.after, mistake.given
    if mistake.lesson is None or mistake.lesson.state != LIVE:
        verdicts: dict[str | None, str] = {PROPOSED: WAITS, STALE: GONE}
        return Trend(mistake, verdicts.get(_state(mistake), NO_LESSON))
    if mistake.lesson.memory_id not in ids_at_start:
        # Only a run that has made the mistake is given this lesson, so there is nothing to compare.
        return Trend(mistake, AT_THE_ERROR)
    if before is None or after is None or given is None:
        return Trend(mistake, NOT_GIVEN)
    without = Frequency(met=before.met + after.met - given.met, runs=before.runs + after.runs - given.runs)
    return Trend(mistake, verdict_on(without, given), without, given)


def verdict_on(without: Frequency, given: Frequency) -> str:
    if not given.runs:
        return NOT_GIVEN
    if _chance_of_so_few(without, given) < CHANCE:
        return RARER if given.met else STOPPED
    return STILL_MADE if given.met else TOO_EARLY


def _chance_of_so_few(without: Frequency, given: Frequency) -> float:
    """Fisher's exact test, one-sided: if the lesson changed nothing, how often would the counts fall so?"""
    met = without.met + given.met
    ways = sum(comb(given.runs, count) * comb(without.runs, met - count) for count in range(given.met + 1))
    return ways / comb(without.runs + given.runs, met)
