"""WordLlama's token list: how a word is spelt in tokens, and how rare it is."""

import json
import math
from bisect import bisect_left
from contextlib import ExitStack
from functools import cache, lru_cache
from pathlib import Path

from rbank.errors import RbankError
from rbank.retrieve.cache_file import CacheFile, usable_folder
from rbank.retrieve.index_file import VERSION, Content, packed, text_digest
from rbank.retrieve.words import CACHED_WORDS
from rbank.system.folders import shipped

WORD_START = "▁"
LONGEST_TOKEN = 16
# The tokens before this one stand for single bytes. The rest are listed commonest first.
FIRST_TOKEN = 259
COMMON, RARE = 3.0, 11.0
# Rare in the language at large, but any task may start so: "fix the typo" is not like "fix the login test".
ASKING = frozenset(("fix", "add", "write", "create", "implement", "update", "refactor", "please", "help"))


def shipped_file(name: str) -> Path:
    """One of WordLlama's files, which the build puts into the package."""
    path = shipped("word_vectors") / name
    if not path.is_file():
        raise RbankError(
            f"the word vectors are missing ({path}); install rbank again, "
            "or in a checkout run `pip install -e .`, which downloads them"
        )
    return path


def spell(word: str) -> list[int]:
    """The longest token that fits, again and again. It matches as well as byte-pair merging does."""
    rest, tokens = WORD_START + word, []
    while rest:
        for size in range(min(len(rest), LONGEST_TOKEN), 0, -1):
            if (token := _token(rest[:size])) is not None:
                tokens.append(token)
                break
        rest = rest[size:]
    return tokens


@lru_cache(CACHED_WORDS)
def rarity(word: str) -> float:
    """From COMMON to RARE, in the language at large: a pool of one task has no counts to go by."""
    if word >= "ぁ":
        # Half of a word, or less. The vocabulary has the commonest signs.
        if is_grammar(word):
            return COMMON
        return 8.0 if _token(word) is None else 6.0
    if word in ASKING:
        return COMMON
    if word.isdigit():
        return min(2.0 + 2.0 * len(word), RARE)
    token = _token(WORD_START + word)
    return RARE if token is None else max(math.log(token - FIRST_TOKEN + 1), COMMON)


def is_grammar(word: str) -> bool:
    """Japanese writes its particles and endings in hiragana."""
    return "ぁ" <= word[0] <= "ゟ"


def _token(text: str) -> int | None:
    digests, tokens = _table()
    at = bisect_left(digests, digest := text_digest(text))
    return tokens[at] if at < len(digests) and digests[at] == digest else None


@cache
def _table() -> tuple[memoryview, memoryview]:
    """The sorted digests of the tokens' texts, and those tokens. Parsing the list would slow every hook."""
    saved = CacheFile(usable_folder("words"), f"{VERSION}.tokens")
    with ExitStack() as stack:
        table = saved.open(stack)
        if not table:
            vocabulary = json.loads(shipped_file("tokenizer.json").read_bytes())["model"]["vocab"]
            tokens = {text_digest(text): token for text, token in vocabulary.items()}
            digests = sorted(tokens)
            table = saved.save(
                Content({}, packed(term=digests, number=map(tokens.__getitem__, digests))), None
            )
        return table["term"], table["number"]
