"""Takes out of use the lessons that were shown to hurt or have gone stale, and puts them back."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from rbank.curate.deleted_files import DeletedFiles
from rbank.obstacles.derive import derive
from rbank.obstacles.weigh import histories
from rbank.pool.choice import GLOBAL, Pools
from rbank.pool.curation import LIVE, PRUNED, STALE
from rbank.pool.document import Pool
from rbank.pool.items import StoredLesson, as_text
from rbank.pool.ledger import Ledger
from rbank.pool.store import apply
from rbank.reflect.findings import HURTS, LessonEvidence, percent
from rbank.reflect.memory.lookup import evidence_by_key
from rbank.system.repositories import checkout_of
from rbank.text.redact import redacted


class Case(NamedTuple):
    """A lesson, and what speaks against it."""

    lesson: StoredLesson
    reason: str


class Pruning(NamedTuple):
    pruned: list[Case]
    # The user's rules that would have gone, had the user agreed.
    needs_consent: list[Case]
    # Lessons of which one or more hurts, where the runs do not say which.
    suspects: list[Case]

    def to_json(self) -> dict[str, Any]:
        ids = {name: [case.lesson.memory_id for case in cases] for name, cases in self._asdict().items()}
        cases = (*self.pruned, *self.needs_consent, *self.suspects)
        return {**ids, "reasons": {case.lesson.memory_id: case.reason for case in cases}}


def prune(pools: Pools, consent: Callable[[Case], bool], *, dry_run: bool = False) -> Pruning:
    """`consent` is asked about each of the user's rules that there is a case against."""
    stores = pools.with_lessons()
    ledgers = {label: Ledger(store.read()) for label, store in stores.items()}
    evidence = evidence_by_key([ledger.pool for ledger in ledgers.values()])
    # By key, since a lesson that was published is in two pools.
    cases: dict[str, Case] = {}
    suspects: dict[str, Case] = {}
    for label, ledger in ledgers.items():
        cases |= {case.lesson.key: case for case in _without_obstacle(ledger)}
        if deleted := _deleted_files(pools, label):
            cases |= {case.lesson.key: case for case in _without_file(ledger, deleted)}
        for lesson in ledger.live():
            found = evidence.get(lesson.key)
            if found and found.verdict == HURTS:
                among = cases if found.is_its_own else suspects
                among[lesson.key] = Case(lesson, _harm(found))
    result = Pruning([], [], [case for key, case in suspects.items() if key not in cases])
    for case in cases.values():
        may_go = not case.lesson.users_rule or consent(redacted(case))
        (result.pruned if may_go else result.needs_consent).append(case)
    # One time for all pools, by which `undo` knows what went together.
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    for label, ledger in ledgers.items():
        if any(case.lesson.key in ledger.lessons for case in result.pruned):
            apply(stores[label], partial(_set_aside, result.pruned, now), dry_run=dry_run)
    return result


def undo(pools: Pools, *, dry_run: bool = False) -> list[StoredLesson]:
    """Put back the lessons of the latest pruning."""
    times = {store: _pruned_at(Ledger(store.read())) for store in pools.with_lessons().values()}
    latest = max((time for by_key in times.values() for time in by_key.values()), default="")
    restored: dict[str, StoredLesson] = {}
    for store, by_key in times.items():
        if latest in by_key.values():
            restored |= apply(store, partial(_put_back, latest), dry_run=dry_run)
    return list(restored.values())


def _harm(evidence: LessonEvidence) -> str:
    rates = [percent(evidence.details[side]) for side in ("success_with", "success_without")]
    runs = evidence.counts["runs_with"] + evidence.counts["runs_without"]
    return f"It hurts: in {runs:,} runs, {rates[0]} succeed with it and {rates[1]} without, {evidence.size}."


def _deleted_files(pools: Pools, label: str) -> DeletedFiles | None:
    """Of the repository that this pool is about, if that is known."""
    if label == GLOBAL:
        return None
    file = pools.own[label].local_file()
    folder = pools.folder if pools.project or not file else file.absolute().parent
    checkout = checkout_of(folder)
    return DeletedFiles(checkout) if checkout else None


def _without_obstacle(ledger: Ledger) -> Iterator[Case]:
    """Banking sets such a lesson aside by itself, unless a person has accepted it."""
    accepted = [
        each for each in ledger.live() if ledger.is_obstacle(each.key) and ledger.is_accepted(each.key)
    ]
    known = histories(ledger.pool.episodes) if accepted else {}
    projects = {lesson.project for lesson in accepted} & known.keys()
    gone = {each.key for project in projects for each in derive(known[project]) if each.state == STALE}
    for lesson in accepted:
        if lesson.key in gone:
            yield Case(lesson, "It is stale: what used to fail now works without it.")


def _without_file(ledger: Ledger, deleted: DeletedFiles) -> Iterator[Case]:
    for lesson in ledger.live():
        banked_at = as_text(ledger.items[lesson.key].get("extraction_timestamp"))
        if path := deleted.named_by(lesson, banked_at):
            yield Case(lesson, f"It is stale: it names {path}, which has since been deleted or moved.")


def _set_aside(cases: list[Case], now: str, pool: Pool) -> None:
    ledger = Ledger(pool)
    places = {key: at for at, key in enumerate(ledger.order)}
    for lesson, reason in cases:
        if lesson.key in places:
            ledger.mark(lesson.key, PRUNED, reason=reason, pruned_at=now, position=places[lesson.key])
    ledger.save()


def _pruned_at(ledger: Ledger) -> dict[str, str]:
    return {each.key: as_text(ledger.marks[each.key].get("pruned_at")) for each in ledger.in_state(PRUNED)}


def _put_back(time: str, pool: Pool) -> dict[str, StoredLesson]:
    ledger = Ledger(pool)
    keys = [key for key, pruned_at in _pruned_at(ledger).items() if pruned_at == time]
    for key in keys:
        ledger.mark(key, LIVE)
    ledger.save()
    return {key: ledger.lessons[key] for key in keys}
