"""Where each item lies in a pool's bytes, so that one can be read without the rest."""

from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

import msgspec
import orjson

from rbank.pool.document import Pool
from rbank.pool.items import StoredLesson, read_item
from rbank.system import jsonio


class Items(NamedTuple):
    pool: Pool
    # The pool's own bytes where they can be read in pieces, else a plain copy of its items.
    data: bytes
    starts: list[int]
    texts: list[msgspec.Raw] | list[bytes]

    def lesson(self, number: int) -> StoredLesson:
        try:
            return read_item(orjson.loads(memoryview(self.texts[number])))
        except (orjson.JSONDecodeError, AttributeError):
            # The pool reads what orjson cannot, or else says what is wrong.
            return read_item(self.pool.items[number])

    def holding(self, *texts: str) -> list[int]:
        """The numbers of the items whose JSON holds any of these texts. It parses none of them."""
        numbers = set()
        for text in map(str.encode, texts):
            at = -1
            while (at := self.data.find(text, at + 1)) >= 0:
                number = bisect_right(self.starts, at) - 1
                if number >= 0 and at < self.starts[number] + len(self.texts[number]):
                    numbers.add(number)
        return sorted(numbers)


def locate_items(pool: Pool, data: bytes) -> Items:
    section = pool.stored_text("items")
    if not isinstance(section, memoryview):
        # A byte-order mark, UTF-16 or NaN.
        copies = [jsonio.dumps(item) for item in pool.items]
        return Items(pool, b"".join(copies), [0, *accumulate(map(len, copies))][:-1], copies)
    texts = msgspec.json.decode(section, type=list[msgspec.Raw])
    # msgspec gives views of `data`, but not their offsets. Any place with the same bytes will do.
    starts, end = [], 0
    for text in texts:
        start = data.find(b"{", end)
        if not data.startswith(text, start):
            start = data.find(text, end)
        starts.append(start)
        end = start + len(text)
    return Items(pool, data, starts, texts)
