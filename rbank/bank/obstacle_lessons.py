"""Keeps the pool's lesson for each obstacle true to the episodes."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from rbank.bank.change import Change
from rbank.pool import items
from rbank.pool.curation import FORGOTTEN, LIVE, PRUNED, SET_ASIDE, STALE
from rbank.pool.edits import edit_count, with_text
from rbank.pool.items import Item, Source, as_text, new_item, with_tags
from rbank.pool.ledger import Ledger
from rbank.pool.support import support_of

if TYPE_CHECKING:
    from rbank.bank.one_for_each_error import WrittenLessons
    from rbank.obstacles.derive import Derived

EVIDENCE = (items.SUPPORT, items.COST, items.LEARNED_AT)
TRIGGERS = (items.ALWAYS, items.ON_ERROR)


def learn_obstacles(change: Change) -> None:
    """Derive again the lessons of each project that this change has evidence for."""
    telling = [run for run in change.episodes if run.get("obstacles") or run.get("commands")]
    projects = {as_text(run.get("task_type")) for run in telling}
    if projects and any(run.get("obstacles") for run in change.pool.episodes):
        update_obstacle_lessons(change.ledger, projects, change.now)


def update_obstacle_lessons(ledger: Ledger, projects: Collection[str], now: str) -> None:
    from rbank.bank.one_for_each_error import WrittenLessons
    from rbank.obstacles.derive import derive
    from rbank.obstacles.weigh import histories

    banned = {key for key in ledger.marks if ledger.state(key) == FORGOTTEN}
    known = histories(ledger.pool.episodes)
    # A project with only an evaluation's runs has no history.
    wanted = sorted(known.keys() & projects)
    derived = {each.key: each for project in wanted for each in derive(known[project], banned)}
    runs = {as_text(episode.get("id")) for episode in ledger.pool.episodes}
    written = WrittenLessons(ledger)
    for each in derived.values():
        _keep(ledger, each, written, runs, now)
    for lesson in ledger.live():
        if lesson.key in derived or lesson.project not in projects or not ledger.is_obstacle(lesson.key):
            continue
        # Later runs have undone its grounds, as when a test that always failed is mended.
        if runs.issuperset(support_of(ledger.items[lesson.key])) and not ledger.is_accepted(lesson.key):
            ledger.mark(lesson.key, STALE)


def _keep(ledger: Ledger, derived: "Derived", written: "WrittenLessons", runs: set[str], now: str) -> None:
    key = derived.key
    if ledger.state(key) not in (LIVE, *SET_ASIDE):
        return
    if key not in ledger.items:
        # It took several runs, so it belongs to no one task.
        item = new_item(derived.lesson, "", Source(f"obstacle-{key[:6]}", "", "unknown"), now)
        ledger.add(item, derived.state)
    held = ledger.items[key]
    if ledger.lessons[key].runs > len(derived.lesson.tags[items.SUPPORT]) and not runs.issuperset(
        support_of(held)
    ):
        # It rests on more runs than this pool has, as after an import or a pruning.
        return
    # What a person has reworded or accepted is theirs, and only its evidence goes on growing.
    is_edited = bool(items.former_wordings(held))
    is_accepted = ledger.is_accepted(key)
    names = EVIDENCE if is_edited or edit_count(held, "triggers") else EVIDENCE + TRIGGERS
    item = with_tags(held, **{name: derived.lesson.tags.get(name) for name in names})
    ledger.put(item if is_edited or is_accepted else _reworded(item, derived))
    if is_accepted or ledger.state(key) == PRUNED:
        return
    has_new_runs = support_of(item) != support_of(held)
    state, by = written.settle(key, derived.state, derived.by, has_new_runs=has_new_runs)
    if by:
        ledger.mark(key, state, by=by)
    elif ledger.state(key) != state:
        ledger.mark(key, state)


def _reworded(item: Item, derived: "Derived") -> Item:
    title, description, content = derived.lesson[:3]
    evidence = derived.lesson.tags["evidence"]
    return with_text(with_tags(item, evidence=evidence), title, description, content)
