"""Text as words, stems and hashed terms, in any script."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

CACHED_WORDS = 1 << 16
# Chinese, Japanese and Korean need no dictionary here: a run of kana is a word, and so is any other sign.
WIDE_WORD = "[ぁ-ゟ]+|[ァ-ヺー]+|[^\\W\0-\u2fff]|[^\\W_\u3000-\U0010ffff]+"
SPACE, JOINT = b" ", b"_"
# Lower case for letters, a joint for punctuation, and no change beyond ASCII.
SPELLING = b"".join(
    each.lower() if each.isalnum() or each >= b"\x80" else SPACE if each <= SPACE else JOINT
    for each in (bytes([code]) for code in range(256))
)
# Odd constants that spread a word's bytes over a number.
MIX, OTHER_MIX = 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F


def spelled(text: str) -> bytes:
    """Lower-case words without accents, with nothing between them but spaces and joints."""
    if not text.isascii():
        text = " ".join([run if run.isascii() else "_".join(_split_wide(run)) for run in text.split()])
    return text.encode().translate(SPELLING)


def words(text: str) -> list[str]:
    return spelled(text).replace(JOINT, SPACE).decode().split()


def terms(text: str) -> set[int]:
    """What the index keeps of a text: an even number for each word. `postings.py` does the same in bulk.

    Words that touch count as a pair too, which singles out an identifier, a path or a Chinese word.
    """
    return set().union(*map(_terms_of_run, spelled(text).split()))


@lru_cache(1 << 12)
def _terms_of_run(run: bytes) -> list[int]:
    numbers = list(map(_number, run.split(JOINT)))
    if len(numbers) > 1:
        numbers += [one * OTHER_MIX + other for one, other in pairwise(numbers) if one and other]
    return [number >> 32 & 0xFFFFFFFE for number in numbers if number]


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


def _number(word: bytes) -> int:
    """From the first and last eight bytes, without a plural's s."""
    word = word.removesuffix(b"s") if len(word) > 3 else word
    head, tail = int.from_bytes(word[:8], "little"), int.from_bytes(word[-8:], "little")
    return (head * MIX + (tail * OTHER_MIX if len(word) > 8 else 0)) % 2**64


def _split_wide(run: str) -> list[str]:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", run).casefold())
    plain = unicodedata.normalize("NFC", plain)
    # Most texts have no wide sign, and the patterns for those are slow to compile.
    if max(plain, default="") < "\u3000":
        return re.findall(r"[^\W_]+", plain)
    # Loanwords in katakana are joined with no sign of the seam, so they are cut into overlapping pairs.
    spaced = re.sub("(?<=[ァ-ー])([ァ-ー])(?=[ァ-ー])", r"\1 \1", plain)
    return re.findall(WIDE_WORD, spaced)
