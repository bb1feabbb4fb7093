"""Adds lessons and episodes to a pool. Doing it twice changes nothing."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from rbank.bank import keep_true
from rbank.bank.bans import Marks, add_bans
from rbank.bank.change import Banking, Change
from rbank.bank.episodes import add_episodes
from rbank.bank.grown_runs import GrownRuns
from rbank.bank.imported_rules import follow_rule_files
from rbank.bank.obstacle_lessons import learn_obstacles
from rbank.bank.project_lessons import add_project_lessons
from rbank.bank.task_lessons import TaskIndex
from rbank.bank.verdicts import follow_verdicts
from rbank.pool.document import Pool
from rbank.pool.episodes import Episode
from rbank.pool.items import Source, belongs_to_project
from rbank.pool.lessons import NOTHING, Experience, Lesson
from rbank.pool.store import Store, apply
from rbank.text.times import stamp

# What follows from new lessons and episodes, in order. Each step works on `change.ledger`, which is saved
# after the last. A step that leaves the ledger unopened keeps banking a plain task lesson fast.
STEPS: tuple[Callable[[Change], None], ...] = (learn_obstacles, keep_true.after_banking)


def bank(
    store: Store,
    experiences: Sequence[Experience],
    episodes: Sequence[Episode] = (),
    *,
    bans: Marks = NOTHING,
    rule_files: Mapping[Path, Sequence[Lesson]] = NOTHING,
    dry_run: bool = False,
) -> Banking:
    """The input must be redacted already, as `extract` and `read_inputs` leave it."""
    now = stamp()
    return apply(
        store, lambda pool: bank_into(pool, experiences, episodes, now, bans, rule_files), dry_run=dry_run
    )


def bank_into(
    pool: Pool,
    experiences: Sequence[Experience],
    episodes: Sequence[Episode],
    now: str,
    bans: Marks = NOTHING,
    rule_files: Mapping[Path, Sequence[Lesson]] = NOTHING,
) -> Banking:
    runs = [episode for experience in experiences for episode in experience.episodes]
    runs += episodes
    grown = GrownRuns(pool, runs)
    change = Change(pool, list(map(grown.episode, runs)), now)
    change.result.known_as = grown.known_as
    follow_verdicts(pool, change.episodes)
    add_bans(change, bans)
    _add_lessons(change, list(map(grown.experience, experiences)))
    if rule_files:
        follow_rule_files(change, rule_files)
    if change.episodes:
        change.result.episodes = add_episodes(pool, change.episodes)
    for step in STEPS:
        step(change)
    return change.finish()


def _add_lessons(change: Change, experiences: Sequence[Experience]) -> None:
    for_tasks, for_projects = [], []
    for experience in experiences:
        source = Source(experience.task_id, experience.query, experience.outcome)
        plain = []
        for lesson in experience.lessons:
            if belongs_to_project(lesson.tags):
                for_projects.append((lesson, source))
            else:
                plain.append(lesson)
        if plain:
            for_tasks.append(experience._replace(lessons=plain))
    if for_tasks:
        TaskIndex(change.pool, change.result, change.now).add_all(for_tasks)
    if for_projects:
        add_project_lessons(change, for_projects)
        # The episodes are about to be tied to the lessons in the pool.
        change.save()
