"""A person's verdict on the lessons that are set aside."""

from collections.abc import Sequence
from typing import NamedTuple

from rbank.bank.keep_true import keep_true
from rbank.curate.edit import find_editable
from rbank.curate.forget import clear_caches, forget_lessons
from rbank.errors import RbankError
from rbank.pool.curation import LIVE, OUTDATED
from rbank.pool.document import Pool
from rbank.pool.items import ALWAYS, FOUND, LEARNED_AT, USERS_RULE, StoredLesson, tags_of, with_tags
from rbank.pool.ledger import Ledger
from rbank.pool.store import Store, apply
from rbank.text.times import stamp


class Review(NamedTuple):
    accepted: list[StoredLesson]
    rejected: list[StoredLesson]


def review(
    store: Store, accept: Sequence[str] = (), reject: Sequence[str] = (), *, dry_run: bool = False
) -> Review:
    """Put proposed, outdated or stale lessons into use, and ban others. One wrong id stops it all."""

    def change(pool: Pool) -> Review:
        ledger = Ledger(pool)
        wanted = {find_editable(ledger, name).key: name for name in accept}
        if both := [name for name in reject if ledger.find(name) in wanted]:
            raise RbankError(f"{both[0]} cannot be both accepted and rejected")
        accepted = [_accept(ledger, key) for key in wanted]
        rejected = forget_lessons(ledger, reject).forgotten if reject else []
        keep_true(ledger)
        ledger.save()
        return Review(accepted, rejected)

    result = apply(store, change, dry_run=dry_run)
    if result.rejected and not dry_run:
        clear_caches(store, result.rejected)
    return result


def _accept(ledger: Ledger, key: str) -> StoredLesson:
    item = ledger.items[key]
    if ledger.state(key) == OUTDATED and not ledger.is_obstacle(key):
        # To ask for it back is to say it again.
        item = with_tags(item, **{LEARNED_AT: stamp()})
    if ledger.state(key) != LIVE or not ledger.is_accepted(key):
        ledger.mark(key, LIVE, accepted=True)
    if tags_of(item).get(FOUND) == "said":
        item = with_tags(item, **{ALWAYS: True, USERS_RULE: True})
    return ledger.put(item)
