"""WordLlama's token list: how a word is spelt in tokens, and how rare it is."""

import json
import math
from functools import cache, lru_cache
from pathlib import Path

from rbank.errors import RbankError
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
    known, rest, tokens = _tokens(), WORD_START + word, []
    while rest:
        size = min(len(rest), LONGEST_TOKEN)
        while size > 1 and rest[:size] not in known:
            size -= 1
        tokens.append(known[rest[:size]])
        rest = rest[size:]
    return tokens


@lru_cache(CACHED_WORDS)
def rarity(word: str) -> float:
    """From COMMON to RARE, in the language at large: a pool of one task has no counts to go by."""
    if word >= "ぁ":
        # Half of a word, or less. The vocabulary has the commonest signs.
        return COMMON if is_grammar(word) else 6.0 if word in _tokens() else 8.0
    if word in ASKING:
        return COMMON
    if word.isdigit():
        return min(2.0 + 2.0 * len(word), RARE)
    token = _tokens().get(WORD_START + word)
    return RARE if token is None else max(math.log(token - FIRST_TOKEN + 1), COMMON)


def is_grammar(word: str) -> bool:
    """Japanese writes its particles and endings in hiragana."""
    return "ぁ" <= word[0] <= "ゟ"


@cache
def _tokens() -> dict[str, int]:
    data = shipped_file("tokenizer.json").read_bytes()
    # Most of the file is merge rules, which are not needed.
    start = data.index(b"{", data.index(b'"vocab":'))
    tokens: dict[str, int] = json.loads(data[start : data.rindex(b"}", 0, data.index(b'"merges":')) + 1])
    return tokens
