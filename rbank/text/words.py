"""The words of a sentence, in the forms in which they are matched and compared."""

import re

QUOTED = r"`[^`]{1,200}`|\"[^\"]{1,200}\"|“[^”]{1,200}”"
QUESTION = (
    r"[?？]\W{0,4}$|^(?:why|how|what|where|which|when) (?:do|does|did|is|are|can|should|would)\b"
    r"|^(?:should|shall|do|does|did|is|are) (?:we|you|i|there)\b"
)
# Words that open a sentence and add nothing to it.
POLITE = (
    r"(?:please|pls|also|just|ok|okay|and|but|so|oh|ah|hm+|well|yes|yeah|yep|sure|fine|good|great|perfect"
    r"|nice|thanks|thank you|sorry|actually|btw|by the way|fyi|hey|ugh|alright|one more thing|honestly)"
)
# Chinese and Japanese are written without spaces.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = rf"[{UNSPACED}]+|-{{0,2}}[^\W{UNSPACED}]+(?:['./@:=+-]+[^\W{UNSPACED}]+)*"


def own_words(sentence: str) -> str:
    """The form in which wording is matched: in lower case, with X for what is quoted.

    It is as long as the sentence, so a place in one is the same place in the other.
    """
    return re.sub(QUOTED, lambda quoted: "X" * len(quoted[0]), lowered(sentence))


def lowered(text: str) -> str:
    # The Turkish İ is the one letter that grows in lower case.
    return text.replace("İ", "i").lower().replace("’", "'")


def is_question(sentence: str) -> bool:
    return re.search(QUESTION, sentence, re.IGNORECASE) is not None


def words_in(text: str) -> list[str]:
    """In lower case. A flag or a path is one word, and unspaced writing gives each pair of characters."""
    words = []
    for word in re.findall(WORD, lowered(text)):
        if len(word) > 2 and re.match(f"[{UNSPACED}]", word):
            words += [word[at : at + 2] for at in range(len(word) - 1)]
        else:
            words.append(word)
    return words


def stem(word: str) -> str:
    """An English word without its ending, so that "commits" and "committing" are one."""
    word = word.removesuffix("'s")
    if not (word.isascii() and word.isalpha()) or not re.search("[aeiouy]", word):
        return word
    word = re.sub(r"(?<=\w\w)(?:ies|ied|ing|(?<!e)ed|es|e|y)$|(?<=\w[^\Ws])s$", "", word)
    return re.sub(r"([bdgmnpt])\1$", r"\1", word)
