"""Tells another try at a failed command from the agent's moving on to something else."""

import re
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from rbank.extract.offline.commands import Command
from rbank.extract.offline.errors import Kind
from rbank.extract.offline.steps import Step

MOST_CHANGES = 8
# Of 100: how much of one name must be found in another.
ALIKE = 70
# They pick which tests run, so a pass with them does not show that the failure is gone.
SELECTOR = (
    r"(?:-k|-m|-t|-g|-run|-skip|-short|--(?:deselect|ignore|exclude|grep|filter|skip|lf|only|test(?:Name"
    r"|Path)|update|no-fail|exit-zero|passWith)\S*|-u)$"
)
# They change what is shown, and nothing else.
COSMETIC = r"(?:-[vqsx]+|--(?:verbose|quiet|silent|no-header|(?:no-)?color\S*|tb=\w+)?|-count=1)$"
PATH = r"(?!-|\w+=).*(?:/|\.[a-z]{1,4}$)"
NO_SUCH_VERB = (
    r"(?i)missing script|no rule to make|(?:unknown|no such|not a|invalid) (?:\w+ )?(?:command|task|choice)"
    r"|deprecated"
)
WANTS_MORE = r"(?i)required|missing|usage|specify|upstream|no (?:input|target)"
HOUSEKEEPING = ("git", "rm", "mv", "cp", "chmod", "touch", "mkdir")


class Change(NamedTuple):
    dropped: list[str]
    added: list[str]


def change_between(old: Command, new: Command) -> Change:
    """A `cd` that is left out is no change: the shell may still be there."""
    before, after = old.words, new.words
    folders = [word for part in old.parts if part[0] == "cd" for word in part]
    return Change(
        [word for word in before if word not in after + folders and not re.match(COSMETIC, word)],
        [word for word in after if word not in before and not re.match(COSMETIC, word)],
    )


def is_same_job(failed: Step, old: Command, new: Command) -> bool:
    change = change_between(old, new)
    if not old.main or not new.main or old.only_looks != new.only_looks or new.only_asks > old.only_asks:
        return False
    if old.purpose != new.purpose and "install" in (old.purpose, new.purpose):
        return False
    # Leaving out the step that failed mends nothing.
    if new.jobs < old.jobs or len(change.dropped) + len(change.added) > MOST_CHANGES or _is_typo(change):
        return False
    if old.purpose and old.program != new.program and old.main[1:] == new.main[1:] != []:
        # The same order to a rival program: `pnpm test` after `npm test`.
        return new.program not in HOUSEKEEPING and old.purpose == new.purpose
    if failed.kind is not Kind.OBSTACLE:
        narrows = old.purpose in ("test", "lint") and old.program == new.program
        if old.only_looks or (narrows and any(re.match(SELECTOR, word) for word in change.added)):
            return False
    if failed.kind is Kind.BUG:
        # With no edit, only a setting can mend a failing test.
        return not change.dropped and all(re.match(r"-|\w+=|\d+$|export$", word) for word in change.added)
    if old.program == new.program:
        return _has_same_operands(failed, old, new, change)
    return _is_other_way(failed, old, new, change)


def _has_same_operands(failed: Step, old: Command, new: Command, change: Change) -> bool:
    """Flags and settings may change freely; what the program works on only if the error is about that."""
    dropped, added = _operands(old, change.dropped), _operands(new, change.added)
    if old.purpose == "install" and dropped and added and added[0].startswith(f"{dropped[0]}-"):
        # Another build of the same package: `psycopg2-binary`.
        return True
    if any(re.match(PATH, word) for word in change.dropped if word in old.main[1:]):
        return False
    if not _is_blamed([word for word in change.dropped if word in old.main[1:]], failed.result.text):
        return False
    if not dropped:
        if change.dropped and old.purpose != new.purpose:
            return False
        picks_files = old.purpose == "test" and any(
            re.match(PATH, word) for word in change.added if word in new.main[1:]
        )
        return not picks_files and (not added or re.search(WANTS_MORE, failed.error) is not None)
    is_verb = dropped[0] == old.main[1] or old.main[1] == "run"
    if not added or not _is_blamed(dropped, failed.error):
        return False
    is_alike = fuzz.partial_ratio(dropped[0].lower(), " ".join(added).lower()) >= ALIKE
    if is_verb:
        return bool(re.search(NO_SUCH_VERB, failed.error)) and (is_alike or old.purpose == new.purpose != "")
    # A package that cannot be had is often followed by some other that can.
    return is_alike or old.purpose != "install"


def _is_other_way(failed: Step, old: Command, new: Command, change: Change) -> bool:
    """Another program, put in front of the first or in its place."""
    if new.program in HOUSEKEEPING or new.program in ("cat", "head", "tail"):
        return False
    if old.program in (word.rpartition("/")[2] for word in new.main):
        return all(word == old.main[0] for word in change.dropped)
    arguments = [word for word in change.dropped if word != old.main[0]]
    if old.purpose and old.purpose == new.purpose:
        keeps_arguments = not arguments and old.main[1:2] == new.main[1:2]
        return keeps_arguments or (
            failed.kind is Kind.OBSTACLE and any(word in failed.error for word in old.main[:3])
        )
    shares = any(word in new.main for word in old.main[1:] if not word.startswith("-"))
    is_kin = new.program.startswith(old.program) or old.program.startswith(new.program)
    keeps_operands = all(word.startswith("-") for word in arguments)
    return keeps_operands and (is_kin or (shares and _is_blamed([old.program], failed.error)))


def _operands(command: Command, words: list[str]) -> list[str]:
    """Those of the words that are neither flags nor, by the look of it, their values."""
    pairs = zip(command.main, command.main[1:], strict=False)
    takes_value = r"(?!--$|-[yUDgq]$|--(?:save-)?dev$|--upgrade$)-"
    return [
        word
        for before, word in pairs
        if word in words and not re.match(r"-|\w+=", word) and not re.match(takes_value, before)
    ]


def _is_blamed(words: list[str], error: str) -> bool:
    return all(word.rpartition("/")[2] in error[:4000] for word in words if not word.startswith("-"))


def _is_typo(change: Change) -> bool:
    """One slip of the fingers. A digit or a first letter makes another program: python3, pnpm."""
    if len(change.dropped) != 1 or len(change.added) != 1:
        return False
    wrong, right = (re.sub(r"[\d.]", "", words[0]) for words in change)
    return wrong != right[1:] and wrong[1:] != right and OSA.distance(wrong, right) == 1
