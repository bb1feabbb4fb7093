"""Takes out of use the lessons that a commit added, when git reverts that commit."""

from rbank.pool.curation import LIVE, PROPOSED, PRUNED
from rbank.pool.document import Pool
from rbank.pool.ledger import Ledger
from rbank.text.times import stamp

REASON = "The commit that added it was reverted."


def take_back(pool: Pool, commit: Pool, before_it: Pool) -> None:
    """They are marked and not deleted, or the next merge with another clone would bring them back."""
    ledger = Ledger(pool)
    now = stamp()
    for key in sorted(Ledger(commit).items.keys() - Ledger(before_it).items.keys()):
        if key in ledger.items and ledger.state(key) in (LIVE, PROPOSED):
            ledger.mark(key, PRUNED, reason=REASON, pruned_at=now)
    ledger.save()
