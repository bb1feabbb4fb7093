"""The pool's `curation` section: what people and `consolidate` have decided about lessons, by key.

`marks` maps a key to {state, revision, memory_id, ...}; docs/pool-format.md has every field.
`originals` holds the items that were merged away, and `set_aside` those that are proposed, outdated,
stale or pruned. `feedback` lists {id, key, vote, at}.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

Curation = Mapping[str, Any]

LIVE, MERGED, FORGOTTEN = "live", "merged", "forgotten"
# A lesson that a model wrote for a cluster, and that was taken back.
UNDONE = "undone"
# Kept outside `items`, so that no tool injects them. An outdated lesson's mark names the newer in `by`.
PROPOSED, OUTDATED, STALE = "proposed", "outdated", "stale"
# A pruned lesson's mark has the `reason`, and in `pruned_at` the time of its pruning.
PRUNED = "pruned"
# A model found it needless in a consolidation. Its mark has the `reason`.
DROPPED = "dropped"
SET_ASIDE = (PROPOSED, OUTDATED, STALE, PRUNED, DROPPED)
# The parts of `curation` that hold items.
ITEM_PARTS = ("originals", "set_aside")
# Never stored: a live lesson that votes keep out of prompts.
BLOCKED = "blocked"


class Votes(NamedTuple):
    helpful: int = 0
    harmful: int = 0

    @property
    def blocked(self) -> bool:
        """Whether the lesson is kept out of prompts."""
        return self.harmful > self.helpful


def marks_of(curation: Curation) -> Mapping[str, Mapping[str, Any]]:
    return curation.get("marks") or {}


def items_outside(curation: Curation) -> list[dict[str, Any]]:
    """The items that are kept outside `items`."""
    return [item for part in ITEM_PARTS for item in curation.get(part) or ()]


def is_retired(curation: Curation, key: str) -> bool:
    """Whether the lesson was forgotten, merged away or taken back, and so must not be banked again."""
    return marks_of(curation).get(key, {}).get("state") in (MERGED, FORGOTTEN, UNDONE)


def current_key(curation: Curation, key: str) -> str:
    """The key of the lesson that stands for this one now."""
    marks, seen = marks_of(curation), set()
    while (mark := marks.get(key)) and mark.get("state") == MERGED and key not in seen:
        seen.add(key)
        key = mark.get("into", key)
    return key


def count_votes(curation: Curation) -> dict[str, Votes]:
    """Votes by key. A merged lesson has those of its originals."""
    counts: dict[str, Votes] = {}
    for entry in curation.get("feedback") or ():
        key = current_key(curation, entry.get("key", ""))
        helpful, harmful = counts.get(key, Votes())
        vote = entry.get("vote")
        counts[key] = Votes(helpful + (vote == "helpful"), harmful + (vote == "harmful"))
    return counts


def refused_keys(curation: Curation) -> set[str]:
    """Lessons that are forgotten, out of date, pruned or blocked. No other pool's copy may be given."""
    marks = marks_of(curation)
    blocked = {key for key, votes in count_votes(curation).items() if votes.blocked}
    out_of_use = (FORGOTTEN, OUTDATED, STALE, PRUNED)
    refused = blocked | {key for key in marks if marks[key].get("state") in out_of_use}
    return refused | {key for key in marks if current_key(curation, key) in refused}
