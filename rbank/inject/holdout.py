"""Withholds lessons at random, so that their effect can be measured."""

import os
from typing import NamedTuple

from rbank.errors import RbankError
from rbank.pool.items import StoredLesson
from rbank.text.plain import digest


class Holdout(NamedTuple):
    """Each lesson has a draw of its own, so that those which always come together can be told apart."""

    chance: float
    seed: str

    def withholds(self, lesson: StoredLesson) -> bool:
        if lesson.users_rule:
            return False
        return int(digest(self.seed, lesson.key, length=12), 16) / 16**12 < self.chance


def draw(chance: float | None, query: str, seed: object = None) -> Holdout | None:
    """With a seed, one query always has the same lessons withheld."""
    if not chance:
        return None
    if not 0 <= chance <= 1:
        raise RbankError(f"the holdout is a chance between 0 and 1, not {chance}")
    return Holdout(chance, os.urandom(8).hex() if seed is None else digest(str(seed), query.strip()))
