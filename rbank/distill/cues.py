"""The wording that marks a sentence as a fact, a failure, a decision or an open thread, or gives a value."""

import re

from rbank.text.prose import LONGEST_SENTENCE
from rbank.text.words import is_question, lowered, own_words

INTENT = re.compile(
    r"\W*(?:(?:now|next|first|ok|okay|good|great)\W+)*(?:let me|i need to|i'll (?:check|look))\b"
)
# What, just before a cue, says that the thing did not happen, or only might.
UNREAL = re.compile(
    r"(?:\b(?:no|not|never|without|zero|0|none|nothing|if|unless|whether|when|why|how|would|should|could|might)\b"
    r"|n't\b)(?:(?!\bbut\b)[^,;:]){0,40}$"
)
ADDRESS = re.compile(r"https?://[^\s`)>\]\"']+|(?<![\w.+-])[\w.+-]{1,64}+@[\w-]+\.[\w.]*\w")
NUMBER = re.compile(
    r"(?<![\w.:-])(?:v?\d++(?:\.\d++){2,3}|\d{4}-\d\d-\d\d|\d{4,}+(?!-)"
    r"|\d[\d,.]{0,12}+ ?(?:ms|seconds?|minutes?|hours?|days?|[KMG]i?B))\b|#\d\d+|[$€£]\d[\d,.]*"
    r"|(?:(?<=`:)|(?<=localhost:)|(?<=[Pp]ort )|(?<=PR #))\d+"
)
NAMED = re.compile(
    r"\b(?:branch|bucket|table|database|named|called|flag|variable)(?: is)?:? `(?![a-z]+`)([^`]{1,80})`"
)
WORD = re.compile(r"\w[\w-]{5,}+")
# A commit, a booking code, a setting's name, or a name with a number in it such as eu-west-1.
IDENTIFIER = re.compile(
    r"(?=.*\d)(?=.*[a-f])[\da-f-]{7,}|(?=.*\d)(?=.*[A-Z])[A-Z\d-]+|[A-Z][A-Z\d]+_[A-Z\d_]+"
    r"|[A-Za-z][\w-]*[-_]v?\d[\w-]*"
)


class Cue:
    """A kind of sentence, known by any of some phrases."""

    def __init__(self, phrases: str, unless_followed_by: str = r"\Z.") -> None:
        self._phrases = phrases.split("|")
        self._pattern = rf"\b(?:{phrases})(?!(?<=\w)\w|{unless_followed_by})"

    def may_be_in(self, text: str) -> bool:
        """A cheap test on a whole message, so that most are never split into sentences."""
        text = lowered(text)
        return any(phrase in text for phrase in self._phrases)

    def marks(self, sentence: str) -> bool:
        words = own_words(sentence.replace("**", ""))
        starts = [match.start() for match in re.finditer(self._pattern, words)]
        if not starts or not _is_statement(words):
            return False
        return any(not UNREAL.search(words[max(start - 60, 0) : start]) for start in starts)


FACT = Cue(
    "important|importantly|turns out|turned out|note that|note:"
    "|root cause|is caused by|was caused by|found that|found out"
    "|discovered|learned that|fyi|remember that|remember:|keep in mind|bear in mind|key fact|key finding"
    "|i noticed|noticed that|i realized|i realised|the key thing|critical:|crucial:|crucially|remember the"
    "|key insight|heads up|gotcha|caveat|culprit|problem is|problem was|issue is|issue was|bug is|cause is",
    unless_followed_by=r" (?:now )?(?:fixed|resolved|related|confirmed|identified|not)\b",
)
FAILURE = Cue(
    "failed|didn't work|did not work|doesn't work|does not work|won't work|didn't help|did not help|broke"
    "|dead end|had no effect|timed out|crashed|reverted|error occurred|threw an|still fails|fails because"
    "|fails with|gave an error|no luck|made no difference|unsuccessful|was unable to|i couldn't|i could not"
    "|abandoned|gave up on|didn't fix|did not fix",
    unless_followed_by=r" (?:tests?|requests?|jobs?|attempts?|calls?|logins?|find)\b|: 0",
)
DECISION = Cue(
    "decided|decision:|decision is|go with|going with|went with|let's use|let's keep|let's stick|chose|opted"
    "|settled on|agreed on|agreed to|switched to|switching to|we'll use|we will use|i'll use|we'll keep",
    unless_followed_by=r" the \S+ (?:command|tool)",
)
OPEN = Cue(
    "still need|still needs|still missing|still open|still have to|still has to|todo:|not done yet"
    "|as a follow-up|come back to|blocked on|blocked by|left to do|could not run"
    "|could not verify|open question"
)


def values_in(sentence: str) -> set[str]:
    """The addresses, ids, versions, amounts and names in a sentence."""
    if is_question(sentence):
        return set()
    names = (word for word in WORD.findall(sentence) if not word.isalpha() and IDENTIFIER.fullmatch(word))
    return {*ADDRESS.findall(sentence), *NUMBER.findall(sentence), *NAMED.findall(sentence), *names}


def _is_statement(words: str) -> bool:
    """A whole sentence that tells something: not a question, a lead-in or what the agent is about to do."""
    if len(words) > LONGEST_SENTENCE or words.endswith(":") or words.count(" ") < 2:
        return False
    return not is_question(words) and not INTENT.match(words)
