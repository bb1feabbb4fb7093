"""Text as words, stems and hashed terms, in any script."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain, pairwise

from xxhash import xxh32_intdigest

CACHED_WORDS = 1 << 16
# Chinese, Japanese and Korean need no dictionary here: a run of kana is a word, and so is any other sign.
WIDE_WORD = "[ぁ-ゟ]+|[ァ-ヺー]+|[^\\W\0-\u2fff]|[^\\W_\u3000-\U0010ffff]+"


def words(text: str) -> list[str]:
    """In order, in lower case and without accents."""
    return list(chain.from_iterable(map(_split, text.split())))


@lru_cache(CACHED_WORDS)
def stem(word: str) -> str:
    """What the forms of a word share. It need not be a word."""
    if len(word) <= 3 or not word.isalpha():
        return word
    if not word.isascii():
        # With no rules for the language, the start of a word is the best guess.
        return word[:5]
    if word.endswith(("ies", "ied")):
        return word[:-3] + "y"
    if word[-1] == "s" and word[-2] not in "su":
        word = word[:-1]
    for ending in ("ing", "ed", "ly", "e"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word.removesuffix(ending)
            break
    return word[:-1] if word[-1] == word[-2] else word


def terms(run: str) -> list[int]:
    """What the index keeps of text between two spaces: even numbers that stand for its stems.

    Stems that touch count as pairs too, which singles out an identifier, a path or a Chinese word.
    """
    stems = [stem(word) for word in _split(run)]
    if len(stems) > 1:
        stems += map(" ".join, pairwise(stems[:]))
    return [xxh32_intdigest(each.encode()) & ~1 for each in stems]


@lru_cache(CACHED_WORDS)
def _split(run: str) -> list[str]:
    if run.isascii():
        return [run.lower()] if run.isalnum() else re.findall("[a-z0-9]+", run.lower())
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", run).casefold())
    return re.findall(WIDE_WORD, unicodedata.normalize("NFC", plain))
