"""Chooses what goes from a personal pool to the team's."""

from collections.abc import Sequence

from rbank.base.curation import count_votes
from rbank.base.items import Banked
from rbank.ops.bank import bank
from rbank.ops.curate.ledger import Ledger
from rbank.ops.inputs import prepare
from rbank.ops.replies import Labels
from rbank.services.banks.formats import from_item
from rbank.services.banks.read import Records
from rbank.services.store.store import Store


class Offer:
    """What would be published. It is fixed when it is shown, so nothing learned later slips in unseen."""

    def __init__(self, personal: Store, team: Store, names: Sequence[str], *, episodes: bool) -> None:
        pool = personal.read()
        ledger, votes = Ledger(pool), count_votes(pool.curation)
        lessons = [ledger.find_kept(name) for name in names] or [
            each for each in ledger.live() if not (each.key in votes and votes[each.key].blocked)
        ]
        experiences = [from_item(ledger.items[each.key])._replace(imported=False) for each in lessons]
        self.team = team
        self.records = prepare(Records(experiences, pool.episodes if episodes else []), Labels())
        trial = bank(team, self.records.experiences, self.records.episodes, dry_run=True)
        self.lessons: list[Banked] = trial.added
        self.episodes = trial.episodes

    def publish(self) -> None:
        bank(self.team, self.records.experiences, self.records.episodes)
