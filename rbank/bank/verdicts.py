"""When a run is banked again with another outcome, the lessons that it taught follow."""

from collections.abc import Sequence

from rbank.pool.document import Pool
from rbank.pool.edits import with_part
from rbank.pool.episodes import Episode
from rbank.pool.items import as_text, judged, tags_of
from rbank.pool.ledger import Ledger


def follow_verdicts(pool: Pool, episodes: Sequence[Episode]) -> None:
    """Call it while the pool still has the runs' old outcomes."""
    new = {each["id"]: judged(each["outcome"]) for each in episodes if each["outcome"] != "unknown"}
    if not new:
        return
    places = [at for at, each in enumerate(pool.outline("episodes")) if as_text(each.get("id")) in new]
    old = {as_text(each["id"]): judged(each.get("outcome")) for each in pool.each("episodes", places)}
    changed = {run for run in old if old[run] != new[run]}
    if not changed:
        return
    ledger = Ledger(pool)
    for key, item in ledger.items.items():
        run = as_text(tags_of(item).get("episode"))
        # A lesson from one request of a long session may have an outcome of its own.
        if run in changed and ledger.lessons[key].sources[0].outcome == old[run]:
            ledger.put(with_part(item, "outcome", judged_outcome=new[run]))
    ledger.save()
