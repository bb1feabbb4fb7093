"""Withholds lessons at random, so that their effect can be measured."""

import os
from typing import NamedTuple

from rbank.errors import RbankError
from rbank.text.plain import digest


class Holdout(NamedTuple):
    """The chance of withholding a block, and how the draw fell."""

    chance: float
    withhold: bool


def draw(chance: float | None, query: str, seed: object = None) -> Holdout | None:
    """Decide at random whether to withhold. With a seed, one query always gets the same answer."""
    if not chance:
        return None
    if not 0 <= chance <= 1:
        raise RbankError(f"the holdout is a chance between 0 and 1, not {chance}")
    number = os.urandom(6).hex() if seed is None else digest(str(seed), query.strip(), length=12)
    return Holdout(chance, int(number, 16) / 16**12 < chance)
