"""Judges whether an English sentence holds beyond its session, and words it as an instruction.

A rule is an order, or a statement of practice, about a class of occasions. A passing remark points at
"this", a named file or a moment.
"""

import re
from typing import NamedTuple

from rbank.text.rules import signs
from rbank.text.rules.clauses import Clause, clause_at, clauses_of
from rbank.text.rules.grade import Grade
from rbank.text.rules.signs import after, has, opens_with
from rbank.text.words import POLITE, is_question, own_words

# A sentence of more words than this is mostly about its task.
MOST_WORDS = 35
# One word or one quotation, which may be what "use" takes: a tool, a library, a style.
NAME = r"(?!(?:the|an?|my|your|our|it|that|this|them)\b)(?:X+|[a-z][\w.+/-]*(?: (?!not\b)[a-z][\w.+/-]*)?)"
SWAP = (
    rf"(?:(?:you|we) (?:should|must) )?(?:use|prefer|be using) {NAME}(?: here| for \w+(?: \w+)?)?,? \(?"
    rf"(?:(?:and )?not|never|instead of|rather than|over) {NAME}\)?(?: here"
    r"| for \w+(?: \w+)?)?(?:,? please)?\W*$"
    rf"|(?:instead of|{signs.DO_NOT} use|we no longer use) {NAME}[,;]? use {NAME}\W*$"
    rf"|use {NAME}[,;] (?:we )?{signs.DO_NOT} use {NAME}\W*$"
)
CHOICE = (
    r"(?:you (?:should|must) )?use (?!(?:it|that|this|them|both)\b)(?:X+|[a-z][\w+-]*)(?: here| instead)?\W*$"
)
# The same, in a longer order: "run the tests with `make test`, not pytest".
OTHER_MEANS = rf"(?:use|run|\w+ .*\bwith) (?!an? ).*(?:, not|instead of|rather than) {NAME}\W*$"
# A habit of the agent's that is to end.
BAD_HABIT = r"stop (?:using|adding|putting|writing) (?!the\b|an?\b)"
FORGOT = r"you (?:forgot|keep forgetting) to "


class Scene(NamedTuple):
    """What came before a sentence."""

    # Nothing yet: this message sets the task.
    opening: bool = False
    # The user has just turned down what the agent did.
    objected: bool = False
    # They did so by stopping it.
    stopped: bool = False


def is_objection(sentence: str) -> bool:
    return opens_with(signs.OBJECTION, after(rf"\W*(?:{POLITE}\b\W*)*", own_words(sentence)))


def judge(sentence: str, scene: Scene) -> tuple[Grade, str]:
    """The sentence's grade, and the instruction in it. NONE if it does not outlast the session."""
    words = own_words(sentence)
    asks = is_question(sentence)
    best = Grade.NONE, ""
    for number, clause in enumerate(clauses_of(words)):
        before = words[: clause.start]
        if number and has(rf"{signs.MOMENT}|{signs.SUPPOSING}", before):
            break
        if asks and not (clause.softened or clause.reminder):
            continue
        grade = Grade.LASTING if _lifts_a_rule(clause, before) else _grade(clause, scene)
        if not grade:
            continue
        if (number and not _stands_apart(clause, before)) or (asks and not clause.softened):
            grade = min(grade, Grade.PERHAPS_LASTING)
        if grade > best[0]:
            best = grade, _instruction(sentence[clause.start : clause.start + len(clause.words)], clause)
    return best


def _stands_apart(clause: Clause, before: str) -> bool:
    """Whether a later clause is a rule of its own. "Fix it and never touch the tests" binds one task."""
    if has(rf"{signs.FROM_NOW_ON}|{signs.OCCASIONS}|{signs.IN_PROJECT}", clause.said):
        return True
    if has(signs.TAKEN_BACK, before):
        return True
    return not opens_with(signs.VERB, clause_at(before, 0).main) and not has(r"\b(?:and|but) $", before)


def _lifts_a_rule(clause: Clause, before: str) -> bool:
    """Leave that is given for good. As a rule in its turn, it outdates the one that it goes against."""
    if not opens_with(signs.LEAVE + signs.DOING, clause.main) or _is_passing(clause):
        return False
    return has(rf"{signs.FROM_NOW_ON}|{signs.TAKEN_BACK}", before + clause.said)


def _grade(clause: Clause, scene: Scene) -> Grade:
    if _is_passing(clause) or len(clause.words.split()) > MOST_WORDS:
        return Grade.NONE
    if _is_plain(clause, scene):
        return Grade.PERHAPS_LASTING if _is_doubtful(clause) else Grade.LASTING
    if _is_marked_to_last(clause) or _speaks_in_general(clause, scene):
        return Grade.PERHAPS_LASTING
    return Grade.NONE


def _is_passing(clause: Clause) -> bool:
    """Whether it is about a moment, or means nothing without the conversation."""
    if len(clause.main.split()) < 2 or has(signs.MOMENT, clause.said):
        return True
    if has(signs.ONLY_NOW, clause.words):
        return True
    if has(r"\b(?:this|these|those)\b", re.sub(signs.PROJECT, "here", clause.setting)):
        return True
    main = re.sub(signs.PROJECT, "here", clause.main)
    if has(signs.OCCASIONS, clause.setting):
        # "When you add a dependency, pin it" names what it points at.
        main = re.sub(r"\b(?:it|them)\b", "X", main)
    return has(signs.POINTER, main)


def _is_plain(clause: Clause, scene: Scene) -> bool:
    """Whether it says in so many words that it holds on other occasions, or puts a habit right."""
    main, said = clause.main, clause.said
    forbids = opens_with(signs.PROHIBITION, main)
    is_practice = opens_with(signs.PRACTICE, main)
    if opens_with(rf"(?:{signs.ALWAYS}|we (?:always|never) ){signs.DOING} \S", main):
        return True
    if opens_with(rf"(?:never|{signs.DO_NOT} ever) {signs.DOING}|{BAD_HABIT}", main):
        return True
    if forbids and has(r"\bever\W*$", main):
        return True
    if has(signs.FROM_NOW_ON, said):
        return _directs(main) or is_practice
    if has(signs.WITHOUT_LEAVE, said):
        return forbids or opens_with("only ", main)
    if has(signs.IN_PROJECT, said):
        return is_practice or forbids or opens_with(r"(?:only )?(?:use|prefer)\b", main)
    if has(signs.OCCASIONS, said) and opens_with(signs.CHORE, main):
        return clause.reminder or scene.objected or has(r"\b(?:whenever|every|each|any|always)", said)
    if opens_with(SWAP, main):
        if len(re.findall(signs.LOOK, main)) > 1:
            return False
        # With no objection, a swap of names from the code is a request for an edit.
        return scene.objected or not (scene.opening or has(r"\w[._/-]\w", main))
    if is_practice and opens_with(rf"we (?:only|usually|generally) (?!{signs.HABIT})", main):
        return False
    if is_practice:
        return scene.objected or has(rf"{signs.CONTRAST}|\bhere\b", said)
    if opens_with(CHOICE, main):
        return scene.stopped or (scene.objected and (clause.reminder or has(r"\bhere\b", main)))
    if not scene.objected:
        return False
    if opens_with(rf"{OTHER_MEANS}|{signs.DO_NOT} {CHOICE}", main):
        return True
    is_general = _is_about_a_kind(main) or has(r"^(?!the )\w+ is always", main)
    return is_general and has(rf"{signs.DUTY}|{signs.PLACE}", main)


def _is_doubtful(clause: Clause) -> bool:
    """Whether a plain wording may yet be a thought, have an end, or be a feature's description."""
    if has(rf"{signs.HEDGE}|\buntil\b", clause.said):
        return True
    if has(rf"{signs.FROM_NOW_ON}|{signs.IN_PROJECT}", clause.said):
        return False
    if clause.setting and not has(signs.OCCASIONS, clause.setting):
        return True
    if clause.softened and not has(rf"{signs.OCCASIONS}|^always|^never", clause.said):
        return True
    return has(signs.BEHAVIOUR, clause.main)


def _is_marked_to_last(clause: Clause) -> bool:
    """Whether it names a class of occasions, or is to be remembered."""
    main = clause.main
    if clause.reminder or opens_with(FORGOT, main):
        is_general = _directs(main) or _is_about_a_kind(main) or has(rf"{signs.PLACE}|^not to ", main)
        return (is_general or opens_with(FORGOT, main)) and not opens_with(r"(?:add|save|make) an? ", main)
    if has(rf"{signs.OCCASIONS}|{signs.WITHOUT_LEAVE}", clause.said):
        return _directs(main)
    if has(signs.IN_PROJECT, clause.said):
        return _directs(main) and not opens_with(signs.DOING, main)
    return False


def _speaks_in_general(clause: Clause, scene: Scene) -> bool:
    """Whether it tells how things of some kind are to be done."""
    main = clause.main
    if has(signs.NAMED_FILE, clause.said) and not (scene.objected or has(signs.DUTY, main)):
        return False
    if (clause.setting and not has(signs.EVERYWHERE, clause.setting)) or has(signs.BEHAVIOUR, main):
        return False
    is_wide = has(rf"{signs.EVERYWHERE}|{signs.ALL_OF_THEM}", clause.said)
    if opens_with(f"{signs.PROHIBITION}|{signs.PREFERENCE}", main):
        return _has_an_object(main)
    if opens_with(signs.PRACTICE, main):
        return True
    if opens_with(signs.MEANS, main):
        return is_wide or opens_with("you ", main) or has(signs.KIND, after(signs.MEANS, main))
    if has(signs.PLACE, main):
        return scene.objected or _is_about_a_kind(main)
    if has(signs.DUTY, main):
        if opens_with(r"(?:we|you) ", main):
            manner = rf"{signs.DUTY} (?:be \w+ing|{signs.MANNER}|\w+ {signs.TRADE})"
            return has(rf"{signs.EVERYWHERE}|{manner}", main)
        is_firm = scene.objected or has(rf"{signs.TRADE}|\bmust\b", main)
        return has(signs.EVERYWHERE, main) or (is_firm and _is_about_a_kind(main))
    if opens_with(r"(?:all|every|each|any) (?:\S+ ){1,2}(?:needs?|requires?|gets?) ", main):
        return True
    if opens_with(signs.MANNER, main):
        if opens_with(CHOICE, main):
            return scene.objected or has(signs.KIND, main)
        if is_wide or has(rf"{signs.CONTRAST}|^use (?!an? )(?:.* )?for (?!the\b)", main):
            return True
        return has(signs.KIND, main) and not opens_with(r"write (?:the|an?|some) ", main)
    if opens_with(signs.DOING, main):
        return has(signs.EVERYWHERE, main) or (scene.objected and has(", not ", main))
    if scene.objected and opens_with(rf"(?:it's )?{NAME},? not {NAME}\W*$", main):
        return True
    return (scene.objected or has(r" are (?:always|never) in ", main)) and _is_about_a_kind(main)


def _directs(main: str) -> bool:
    """Whether it is an order, a prohibition, a duty or a preference."""
    if opens_with(rf"(?:only )?{signs.DOING} \S|{signs.PROHIBITION}|{signs.PREFERENCE}", main):
        return True
    return has(rf"{signs.DUTY}|^we want to ", main) and not opens_with(r"i\b", main)


def _is_about_a_kind(main: str) -> bool:
    """Whether its subject is all things of a kind: "dates must…", "every endpoint needs…"."""
    subject = re.split(rf" (?:{signs.DUTY}|{signs.PLACE}|{signs.FINITE})", main, maxsplit=1)[0]
    if subject == main or len(subject.split()) > 3 or has(r"\b(?:which|what)\b", subject):
        return False
    if opens_with(r"(?:all|every|each|any|new) (?!the\b|of\b)", subject):
        return True
    return not opens_with(r"(?:the|my|our|your|some|both)\b", subject) and has(r"[a-z][^\Wsui]s$", subject)


def _has_an_object(main: str) -> bool:
    """A bare "don't commit" or "don't change anything" is about this moment, however often it is said."""
    rest = after(rf"{signs.PREFERENCE}|{signs.PROHIBITION}", main)
    if opens_with(r"no |avoid ", main):
        return True
    if opens_with(r"the\b", rest):
        return has(rf"\b(?:run\b|{signs.HABIT})", main.removesuffix(rest))
    is_particular = opens_with(
        r"(?:anything|(?:any )?(?:changes|code|files)\W*$|to \w+\W*$|if\b|until\b)", rest
    )
    return has(r"\w", rest) and not is_particular


def _instruction(text: str, clause: Clause) -> str:
    """The user's own words, as a sentence."""
    text = re.sub(rf"(?i)^(?:{signs.FROM_NOW_ON})[,:]? (?:please )?", "", text)
    text = re.sub(r"(?i),? (?:please|from now on|going forward|i said)\W*$", "", text)
    text = re.sub("(?i)^not to ", "Do not ", text)
    text = re.sub(f"(?i)^{FORGOT}", "Do not forget to ", text).rstrip(" ,;:.!?")
    if text.count(")") > text.count("("):
        text = text.rpartition(")")[0]
    # A subject may be a tool's name, which keeps its case.
    if opens_with(rf"{signs.VERB}|{signs.NOT_A_VERB}", clause.words):
        text = text[:1].upper() + text[1:]
    return f"{text}."
