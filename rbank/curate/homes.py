"""Changes a lesson where it lives, among a project's pools. One that was published lives in two."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from rbank.curate.edit import Changes, Edited, Feedback, edit, give_feedback
from rbank.curate.forget import Forgetting, forget, lift_ban
from rbank.curate.locate import Locator
from rbank.curate.review import Review, review
from rbank.errors import RbankError
from rbank.pool.choice import Pools
from rbank.pool.items import StoredLesson
from rbank.pool.store import Store
from rbank.text.plain import as_list
from rbank.text.times import parse_time

T = TypeVar("T")


def edit_at_home(pools: Pools, name: str, changes: Changes, *, dry_run: bool) -> Edited:
    names = _by_home(Locator(pools), [name])

    def change(store: Store, dry_run: bool) -> Edited:
        return edit(store, names[store][0], changes, dry_run=dry_run)

    return _in_each(list(names), change, dry_run)[0]


def feedback_at_home(pools: Pools, name: str, vote: str, *, dry_run: bool) -> Feedback:
    """One vote is cast once. A pool that blocks a lesson keeps out the other pools' copies too."""
    home = Locator(pools).homes(name)[0]
    return give_feedback(home.store, home.name, vote, dry_run=dry_run)


def forget_at_home(pools: Pools, ids: Sequence[str], before: str | None, *, dry_run: bool) -> Forgetting:
    if not ids and not before:
        raise RbankError("name the lessons to forget, or a date before which to prune episodes")
    cutoff = parse_time(before) if before else None
    locator = Locator(pools)
    names = _by_home(locator, ids)
    stores = list(locator.stores.values()) if cutoff else list(names)

    def change(store: Store, dry_run: bool) -> Forgetting:
        return forget(store, names[store], cutoff, dry_run=dry_run)

    results = _in_each(stores, change, dry_run)
    return Forgetting(
        forgotten=_once_each([result.forgotten for result in results]),
        twins=[twin for result in results for twin in result.twins],
        episodes=sum(result.episodes for result in results),
    )


def lift_at_home(pools: Pools, ids: Sequence[str], *, dry_run: bool) -> list[str]:
    if not ids:
        raise RbankError("name the forgotten lessons whose ban is to be lifted")
    names = _by_home(Locator(pools), ids, forgotten=True)

    def change(store: Store, dry_run: bool) -> list[str]:
        return lift_ban(store, names[store], dry_run=dry_run)

    results = _in_each(list(names), change, dry_run)
    return list(dict.fromkeys(memory_id for lifted in results for memory_id in lifted))


def review_at_home(
    pools: Pools, accept: str | Sequence[str], reject: str | Sequence[str], *, dry_run: bool
) -> Review:
    locator = Locator(pools)
    accepted, rejected = _by_home(locator, as_list(accept)), _by_home(locator, as_list(reject))

    def change(store: Store, dry_run: bool) -> Review:
        return review(store, accepted[store], rejected[store], dry_run=dry_run)

    results = _in_each(list(accepted | rejected), change, dry_run)
    return Review(
        accepted=_once_each([result.accepted for result in results]),
        rejected=_once_each([result.rejected for result in results]),
    )


def _by_home(locator: Locator, names: Sequence[str], *, forgotten: bool = False) -> dict[Store, list[str]]:
    """What each pool calls those of these lessons that it has."""
    found = defaultdict(list)
    for name in names:
        for home in locator.homes(name, forgotten=forgotten):
            found[home.store].append(home.name)
    return found


def _in_each(stores: Sequence[Store], change: Callable[[Store, bool], T], dry_run: bool) -> list[T]:
    """A change that one of the pools refuses is made in none."""
    if len(stores) > 1 and not dry_run:
        for store in stores:
            change(store, True)
    return [change(store, dry_run) for store in stores]


def _once_each(lists: Sequence[Sequence[StoredLesson]]) -> list[StoredLesson]:
    return list({lesson.key: lesson for lessons in lists for lesson in lessons}.values())
