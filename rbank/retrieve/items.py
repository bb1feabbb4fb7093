"""Where each item lies in a pool's bytes, so that one can be read without the rest."""

from itertools import accumulate
from typing import NamedTuple

import msgspec
import numpy as np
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


def locate_items(pool: Pool, data: bytes) -> Items:
    section = pool.stored_text("items")
    if not isinstance(section, memoryview):
        # A byte-order mark, UTF-16 or NaN.
        copies = [jsonio.dumps(item) for item in pool.items]
        return Items(pool, b"".join(copies), [0, *accumulate(map(len, copies))][:-1], copies)
    texts = msgspec.json.decode(section, type=list[msgspec.Raw])
    # msgspec gives views of `data`, but not their offsets.
    end = np.frombuffer(section, "B").ctypes.data - np.frombuffer(data, "B").ctypes.data
    starts = []
    for text in texts:
        starts.append(start := data.find(b"{", end))
        end = start + len(text)
    return Items(pool, data, starts, texts)
