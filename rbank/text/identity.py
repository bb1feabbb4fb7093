"""When two texts are one: they differ only in spacing, closing punctuation and a sentence's capital.

This is the only test by which a lesson may be dropped. Whatever could change a meaning counts.
"""

import re
import unicodedata
from functools import lru_cache

# Both patterns begin with plain characters, to which a search can skip.
# Text in which every space and letter counts.
VERBATIM = r"""(?x)(
    ```(?s:.*?)(?:```|\Z)               # a fenced block
  | `[^`\n]*+`                          # inline code
  | "[^"\n]*+"                          # a quoted string
  | '(?<!\w')[^'\n]*+'(?!\w)
  | \n[ \t]++\S[^\n]*+                  # an indented line
)"""
SENTENCE_OPENING = r"""(?x)
    [.!?][ ] (?: (?<=\w\w..) | (?<=[`"')]..) )    # two letters rule out "e.g."
    (?: [^\W\d_a-z][^\W\d_A-Z]++ | A )           # "Use" or "A", but not "MM" or "R"
    (?= [ ,:'’] | [.!?][ ] | \Z )                # nor "Makefile.am"
"""
# A full stop after a word, not the dots of "git add ." and "cd ..".
CLOSING = r"[\w`\"'”’)\]%]\.|.[。！]"


# A lesson is looked for under several digests, and then added.
@lru_cache(8)
def canonical(text: str) -> str:
    """The form that all copies of one text share."""
    pieces = re.split(VERBATIM, _without_closing(unicodedata.normalize("NFC", text.strip())))
    for at in range(0, len(pieces), 2):
        prose = _single_spaced(pieces[at])
        # What comes before is either code, for which a quotation mark stands in, or the end of a sentence.
        before = '"' if at else '". '
        pieces[at] = re.sub(SENTENCE_OPENING, _lower_first, before + prose).removeprefix(before)
    return "".join(pieces)


def _without_closing(text: str) -> str:
    if text.endswith("!"):
        # Not the mark of ":q!".
        last_word = text.rsplit(maxsplit=1)[-1].rstrip("!")
        if last_word.isalpha() or last_word.endswith("`"):
            return text.rstrip("!")
    return text[:-1] if re.fullmatch(CLOSING, text[-2:]) else text


def _single_spaced(text: str) -> str:
    if text.isprintable() and "  " not in text:
        return text
    return re.sub(r"\s+", " ", text)


def _lower_first(opening: re.Match[str]) -> str:
    stop, word = opening[0].split(" ")
    return f"{stop} {word[0].lower()}{word[1:]}"
