"""Chooses what goes from a personal pool to the team's."""

from collections.abc import Sequence

from rbank.bank.add import bank
from rbank.bank.inputs import prepare
from rbank.bank.replies import Labels
from rbank.inputs.other_banks import from_item
from rbank.inputs.records import Records
from rbank.pool.curation import count_votes
from rbank.pool.items import StoredLesson
from rbank.pool.ledger import Ledger
from rbank.pool.store import Store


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
        self.lessons: list[StoredLesson] = trial.added
        self.episodes = trial.episodes

    def publish(self) -> None:
        bank(self.team, self.records.experiences, self.records.episodes)
