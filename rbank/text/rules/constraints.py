"""Knows a sentence in which a user says how the work in hand must be done."""

import re

from rbank.text.prose import Sentence
from rbank.text.rules.signs import DO_NOT, has, opens_with
from rbank.text.words import POLITE, is_question, own_words

# Where a clause starts, since "never" is an order there and a description in "it never returns".
CLAUSE = r"[,;:(–—] ?| - | (?:and|but|so|also|please|just|then) "
OPENER = rf"\W*+(?:(?:{POLITE}|now)\W++)*+"
COMMAND = (
    rf"{OPENER}(?:(?:never|always),? (?!mind\b|\w+[^\We]ed\b|\w+[^\Wsu]s\b|been|seen|had|got\b|saw|heard)\w"
    rf"|{DO_NOT} (?!worry|know|understand|think|see\b|get (?:it|why)|have\b|remember|mind|care|seem)\w"
    r"|(?:avoid|ensure|make sure|be sure|be careful|refrain from|stick (?:to|with)|remember to|stop \w+ing"
    r"|stay (?:on|within|away|out)|only (?:use|touch|edit|change|modify|run|commit|write|work)|use only"
    r"|no (?:new|more|extra|external|third.party|breaking|force|changes))\b"
    r"|leave .{1,60}(?:alone|as is|un\w+ed)|(?:\w+ )?(?:rule|constraint|requirement)s?\W*:.)"
)
DUTY = (
    r"\b(?:must(?! have (?:been|\w+ed)\b| be (?:a bug|missing|wrong|something))|mustn'?t|shall not"
    r"|(?:you|we) (?:should(?: not|n'?t| only)|may not|may only|can only|(?:never|always)(?! g[eo]t| see))"
    r"|should (?:never|always)|not allowed to|important that (?:you|we)"
    r"|(?:is|are) (?:mandatory|forbidden|off.limits|prohibited|not allowed)"
    r"|under no circumstances?|from now on|(?:has|have|needs?) to (?:stay|remain)"
    r"|niemals|auf keinen fall|nunca|ne (?:\w+ )?jamais)\b|不要|不得|禁止|必须|不能|务必|ないで|必ず"
)
PREFERENCE = (
    rf"{OPENER}(?:keep (?!going\b|getting|seeing|on\b|in mind)|prefer |use |preserve |ask (?:me )?"
    r"(?:first|before)"
    r"|no (?!problem|worries|idea|luck|thank|change|error|rush)\w+(?: \w+)?(?:,? please|\.$))"
)
WISH = (
    rf"\b(?:(?:i|we)(?: really| also)? (?:{DO_NOT} (?:want|care|need)|want \S+ (?:to|not)|prefer)"
    r"|(?:i|we)(?:'d| would) (?:prefer|rather)|(?:i|we) (?:can'?t|cannot) (?:change|touch|use|break|add)"
    r"|(?<!\bi )should(?: not|n'?t| only| stay| remain| keep| fail)|only stop|at most|no more than"
    r"|^(?:all|every) \w+ (?:needs?|requires?|should)|(?:is|are) required for (?:all|each|every)"
    r"|^(?:the )?(?:output|answer|response|result|code)s? should"
    r"|without (?:changing|touching|modifying|breaking|adding|using|editing|asking)"
    r"|(?:after|before) (?:each|every|committing|pushing|merging|you (?:commit|push|merge|finish)))\b"
)
RULES_FOLLOW = r"\b(?:constraint|rule|requirement|restriction|guideline|convention)s?\W*$"
# The items under such a line mean the opposite without it.
BARE_ORDER = rf"\b(?:never|always|avoid|{DO_NOT}(?:s| do)?)\W*$"
# A program's words, which the user is passing on.
REPORTED = r"\b(?:error|exception|warning|says|said|prints|fails with|i get)\b[^:]{0,20}: "
LONGEST_LEAD_IN = 200


def constraint_in(sentence: Sentence, *, pasted: bool) -> str:
    """The sentence word for word, with a list's lead-in where that binds it. Empty if it binds nothing."""
    words = own_words(sentence.text.replace("**", ""))
    if words.endswith(":") or is_question(words):
        return ""
    if sentence.lead_in and len(sentence.lead_in) <= LONGEST_LEAD_IN:
        lead_in = own_words(sentence.lead_in)
        if has(RULES_FOLLOW, lead_in) and (sentence.place == 0 or is_order(words)):
            return sentence.text
        binds = has(BARE_ORDER, lead_in) or (not pasted and is_order(lead_in))
        if binds and sentence.place == 0:
            return f"{sentence.lead_in.strip('# ').rstrip(':')}: {sentence.text}"
    if opens_with(COMMAND, words):
        return sentence.text
    if has(REPORTED, words):
        return ""
    if pasted:
        # A review or a report says "should" and "never" of its subject, not to the agent.
        return sentence.text if has(r"\bmust\b", words) and has(DUTY, words) else ""
    is_wish = has(WISH, words) or _opens_a_clause(PREFERENCE, words)
    return sentence.text if is_wish or is_order(words) else ""


def is_order(words: str) -> bool:
    return opens_with(COMMAND, words) or has(DUTY, words) or _opens_a_clause(COMMAND, words)


def _opens_a_clause(sign: str, words: str) -> bool:
    return any(opens_with(sign, clause) for clause in re.split(CLAUSE, words))
