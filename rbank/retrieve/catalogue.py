"""Makes a pool's catalogue: where each item lies in the file, and what its curation says of lessons.

It is all of the cache that depends on the pool's bytes. The indexes depend only on the list of items, so
a write of episodes, votes or working memory leaves them as they are.
"""

import json
import re
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

import msgspec
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from rbank.errors import RbankError
from rbank.pool.curation import count_votes
from rbank.pool.document import Pool
from rbank.pool.items import KEY, Item, as_text, tags_of
from rbank.pool.refusals import dated_keys, refusals_in
from rbank.pool.serialize import parse
from rbank.retrieve.index_file import Content, IndexFile, packed, text_digest
from rbank.system import jsonio

# Up to the first item, where no other list or object comes before.
OPENING = re.compile(rb'[ \t\r\n]*\{[^\[{\\]{0,1000}?"items"[ \t\r\n]*:[ \t\r\n]*\[[ \t\r\n]*')
COMMA = re.compile(rb"[ \t\r\n]*,[ \t\r\n]*")
# With more new items than this, or a longer one, the pool is parsed whole.
MOST_NEW_ITEMS, LONGEST_NEW_ITEM = 500, 1 << 16


class Listing(NamedTuple):
    # To read the curation from. It may lack most of the items.
    pool: Pool
    # The pool's own bytes where they can be read in pieces, else a plain copy of its items.
    data: bytes
    digests: list[int]
    starts: list[int]
    lengths: list[int]

    def item(self, number: int) -> Item:
        start = self.starts[number]
        item: Item = parse(self.data[start : start + self.lengths[number]])
        return item


def build_catalogue(data: bytes, name: str, old: IndexFile | None) -> tuple[Content, bytes]:
    """The catalogue, and the bytes that its places are in. Raises RbankError if this is no sound pool."""
    listing = None
    if old and old.header["in_place"]:
        # Parsing it whole will say what is wrong, and where.
        with suppress(RbankError, ValueError, RecursionError):
            listing = _list_changed(data, name, old)
    listing = listing or _list_all(data, name)

    curation = listing.pool.curation
    dated = set(map(text_digest, dated_keys(curation)))
    keys = _keys(listing, old) if dated else []
    dated_items = [listing.item(number) for number, key in enumerate(keys) if key in dated]
    arrays = packed(item=listing.digests, start=listing.starts, length=listing.lengths, key=keys)
    header = {
        "pool_size": len(data),
        "pool_digest": xxh3_64_hexdigest(data),
        "items_size": sum(listing.lengths),
        "items_digest": xxh3_64_hexdigest(arrays["item"]),
        "in_place": listing.data is data,
        "votes": count_votes(curation),
        "refused": refusals_in(curation, dated_items),
    }
    return Content(header, arrays), listing.data


def _list_all(data: bytes, name: str) -> Listing:
    pool = Pool(data, name)
    if not _is_plain_json(pool):
        copies = [jsonio.dumps(item) for item in pool.items]
        lengths = list(map(len, copies))
        starts = [0, *accumulate(lengths)][:-1]
        return Listing(pool, b"".join(copies), list(map(xxh3_64_intdigest, copies)), starts, lengths)
    texts = msgspec.json.decode(pool.stored_text("items"), type=list[msgspec.Raw])
    # msgspec gives views of `data`, but not their offsets. Any place with the same bytes will do.
    starts, end = [], 0
    for text in texts:
        start = data.find(b"{", end)
        if not data.startswith(text, start):
            start = data.find(text, end)
        starts.append(start)
        end = start + len(text)
    if any(data[start] != ord("{") for start in starts):
        # This names the item that is no object.
        pool.section("items")
    return Listing(pool, data, list(map(xxh3_64_intdigest, texts)), starts, list(map(len, texts)))


def _list_changed(data: bytes, name: str, old: IndexFile) -> Listing | None:
    """Go through the items, expecting the old ones in their old order, and parse only the others."""
    if not (opening := OPENING.match(data)):
        return None
    old_digests, old_lengths = old["item"].tolist(), old["length"].tolist()
    # An end mark that nothing matches.
    old_digests.append(0)
    old_lengths.append(0)
    view = memoryview(data)
    digests, starts, lengths, new_texts = [], [], [], []
    expected, start = 0, opening.end()
    while True:
        end = start + old_lengths[expected]
        digest = xxh3_64_intdigest(view[start:end])
        if digest == old_digests[expected]:
            expected += 1
        else:
            text = _object_at(data, start)
            new_texts.append(text)
            if len(new_texts) > MOST_NEW_ITEMS:
                return None
            digest, end = xxh3_64_intdigest(text), start + len(text)
            if digest in old_digests:
                # It was moved, or those before it were removed.
                expected = old_digests.index(digest) + 1
        digests.append(digest)
        starts.append(start)
        lengths.append(end - start)
        if not (comma := COMMA.match(data, end)):
            break
        start = comma.end()
    # The old items are known to be sound. With only the last of them, the pool is quick to check and read.
    pool = Pool(b"".join([opening[0], *(text + b"," for text in new_texts), view[start:]]), name)
    return Listing(pool, data, digests, starts, lengths) if _is_plain_json(pool) else None


def _is_plain_json(unparsed: Pool) -> bool:
    """Only then are its items a view of the file's bytes. With a byte-order mark or NaN they are a copy."""
    return isinstance(unparsed.stored_text("items"), memoryview)


def _object_at(data: bytes, start: int) -> bytes:
    """Raises ValueError if no JSON object starts here."""
    # Latin-1 has one character for each byte.
    value, length = json.JSONDecoder().raw_decode(data[start : start + LONGEST_NEW_ITEM].decode("latin-1"))
    if not isinstance(value, dict):
        raise ValueError("not an object")
    return data[start : start + length]


def _keys(listing: Listing, old: IndexFile | None) -> list[int]:
    """The digest of each item's key. The old catalogue has either all of its own, or none."""
    known = dict(zip(old["item"], old["key"], strict=False)) if old else {}
    return [
        known.get(digest) or text_digest(as_text(tags_of(listing.item(number)).get(KEY)))
        for number, digest in enumerate(listing.digests)
    ]
