"""Finds the rules in a user's message, for lessons, briefings and working memory alike."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rbank.text.prose import DOCUMENT_FROM, LONGEST_SENTENCE, Sentence, is_pasted, sentences
from rbank.text.rules import languages, lasting, signs
from rbank.text.rules.constraints import BARE_ORDER, REPORTED, constraint_in
from rbank.text.rules.grade import Grade
from rbank.text.rules.lasting import Scene
from rbank.text.words import POLITE, is_question, own_words

LONGEST_INSTRUCTION = 300
# Nobody types more than this. It is a log or a document.
LONGEST_MESSAGE = 20_000
# A lead-in which says that what follows is to last.
FOR_THE_PROJECT = rf"{signs.FROM_NOW_ON}|{signs.IN_PROJECT}|(?:house|ground|general) rules|\bremember\b"
# A prompt that gives the agent a role is a program's, and its rules are for that role.
ROLE = r"(?i)\W*(?:you are|you're|act as) (?:an?|the) "
# What to do in place of the thing that was just forbidden.
REPLACEMENT = r"(?i)(?:(?:we )?use \S+(?: \S+)?|.{1,80} instead)\W*$"


class Rule(NamedTuple):
    # The whole sentence, word for word.
    sentence: str
    grade: Grade
    # The rule alone, fit to be a lesson. Empty for a constraint of the session.
    instruction: str = ""


class Graded(NamedTuple):
    sentence: Sentence
    grade: Grade
    instruction: str


def find_rules(text: str, *, opening: bool = False, stopped: bool = False) -> Iterator[Rule]:
    """Each sentence that binds the agent, redacted.

    `opening` says that the message sets the task, and `stopped` that the user has just stopped the agent.
    """
    for graded in _graded(text, Scene(opening, objected=stopped, stopped=stopped)):
        if rule := _rule(graded, text):
            yield rule


def find_lasting_rules(text: str, *, opening: bool = False, stopped: bool = False) -> Iterator[Rule]:
    """Only those that may outlast the session, which takes less work."""
    if not _can_last(text):
        return
    for graded in _graded(text, Scene(opening, objected=stopped, stopped=stopped)):
        if graded.grade >= Grade.PERHAPS_LASTING and (rule := _rule(graded, text)):
            yield rule


def _can_last(text: str) -> bool:
    return len(text) <= LONGEST_MESSAGE and not re.match(ROLE, text)


def _rule(graded: Graded, text: str) -> Rule | None:
    sentence, grade, instruction = graded
    constraint = constraint_in(sentence, pasted=is_pasted(sentence, text))
    if grade:
        return Rule(constraint or sentence.text, grade, instruction)
    return Rule(constraint, Grade.SESSION) if constraint else None


def _graded(text: str, scene: Scene) -> Iterator[Graded]:
    found = [each for each in sentences(text) if len(each.text) <= LONGEST_SENTENCE]
    can_last, in_brief = _can_last(text), len(text) > DOCUMENT_FROM
    joined, lead_in = None, ""
    for sentence, following in zip(found, [*found[1:], None], strict=False):
        grade, instruction = Grade.NONE, ""
        if sentence.text.endswith(":"):
            lead_in = sentence.text
        elif can_last and not is_pasted(sentence, text) and sentence is not joined:
            if not scene.opening and not scene.objected and lasting.is_objection(sentence.text):
                scene = scene._replace(objected=True)
            grade, instruction = _judge(sentence, lead_in, scene, in_brief=in_brief)
        if grade and following and _limits(following.text):
            grade, instruction = Grade.SESSION, ""
        elif grade and following and _replaces(following.text, instruction):
            joined = following
            grade = max(grade, _judge(following, lead_in, scene, in_brief=in_brief)[0])
            instruction += f" {following.text[0].upper()}{following.text[1:].rstrip('.!')}."
        yield Graded(sentence, grade, instruction)


def _judge(sentence: Sentence, lead_in: str, scene: Scene, *, in_brief: bool) -> tuple[Grade, str]:
    """`lead_in` is the last line that ended in a colon: what follows one may be a list, or a paste."""
    text, lead_in = sentence.text.replace("**", ""), own_words(sentence.lead_in or lead_in)
    words = own_words(text)
    if signs.has(REPORTED, words) or signs.has(signs.MOMENT, lead_in):
        return Grade.NONE, ""
    if sentence.listed and sentence.place == 0 and (order := re.search(BARE_ORDER, lead_in)):
        text = f"{order[0].strip(' :*')} {text}"
    grade, instruction = lasting.judge(text, scene)
    if not grade and not is_question(text):
        grade, instruction = languages.judge(text)
    if not grade or len(instruction) > LONGEST_INSTRUCTION:
        return Grade.NONE, ""
    if lead_in:
        is_doubtful = not signs.has(FOR_THE_PROJECT, lead_in)
    else:
        is_doubtful = (in_brief or bool(sentence.heading)) and not signs.has(FOR_THE_PROJECT, words)
    # In a brief, a list or a paste, even "always" is mostly about the task.
    if is_doubtful:
        grade = Grade.PERHAPS_LASTING if grade is Grade.LASTING else Grade.NONE
    return grade, instruction


def _limits(following: str) -> bool:
    """Whether a sentence says no more than "just for now" of the one before it."""
    words = signs.after(rf"(?:(?:{POLITE}|only|at least|that's|it's)\b,? )*", own_words(following))
    return re.fullmatch(rf"(?:{signs.MOMENT})(?:,? \w+)?\W*", words) is not None


def _replaces(following: str, instruction: str) -> bool:
    words = own_words(following)
    forbids = signs.opens_with(f"never |{signs.PROHIBITION}", own_words(instruction))
    is_passing = signs.has(f"{signs.MOMENT}|{signs.POINTER}", words) or is_question(words)
    # After "don't use floats for money", "always use Decimal" is about money too.
    is_other_choice = signs.has(r"^\S+(?: not)? us(?:e|ing) ", own_words(instruction)) and signs.opens_with(
        r"(?:(?:we|always|only) )*use .{1,80}$", words
    )
    return forbids and (signs.opens_with(REPLACEMENT, words) or is_other_choice) and not is_passing
