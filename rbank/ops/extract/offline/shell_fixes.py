"""A command failed, and a changed command or a step in between made it work."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import OSA

from rbank.ops.extract.offline.commands import Command
from rbank.ops.extract.offline.errors import Kind
from rbank.ops.extract.offline.finding import Finding, fix, name_of, shown
from rbank.ops.extract.offline.quotes import code
from rbank.ops.extract.offline.steps import Step

MOST_CHANGES = 6
MOST_REMEDIES = 2
# They pick which tests run, so a pass with them does not show that the failure is gone.
SELECTORS = (
    r"(?:-k|-m|-t|-g|-run|-skip|-short|--(?:deselect|ignore|exclude|grep|filter|skip|lf|only|test(?:Name"
    r"|Path))\S*)$"
)
# They change what is shown, and nothing else.
COSMETIC = r"(?:-[vqsx]+|--(?:verbose|quiet|silent|no-header|(?:no-)?color\S*|tb=\w+)|-count=1)$"
CONFIG_FILE = r"(?i)(?:^|/)(?:\.env[\w.]*|\.\w+rc|[\w.-]*conf(?:ig|test)?[\w.-]*|[\w.-]+\.(?:toml|ini|cfg))$"
HOUSEKEEPING = ("git", "rm", "mv", "cp", "chmod", "touch", "mkdir")


def shell_fix(failed: Step, between: Sequence[Step], later: Step) -> Finding | None:
    """The lesson, if `later` shows that the failure was got past and why."""
    old, new = failed.command, later.command
    if not old or not new or new.is_reckless or later.result.refused or later.result.pending:
        return None
    if not later.worked:
        return _after_install(failed, between, later) if failed.missing and old.head == new.head else None
    edited = any(step.edits for step in between)
    if (
        old.words == new.words
        and old.is_script == new.is_script
        and (not old.is_script or old.text == new.text)
    ):
        return _after_remedy(failed, between, edited) or _with_option(failed, later, edited)
    if old.is_script or new.is_script or (edited and failed.kind is not Kind.OBSTACLE):
        return None
    if not _is_same_job(failed, old, new):
        return None
    if failed.missing and old.head == new.head and (lesson := _after_install(failed, between, later)):
        return lesson
    return _changed(failed, later, old, new)


def _difference(old: Command, new: Command) -> tuple[list[str], list[str]]:
    """The words dropped and the words added. A shell may stay where an earlier `cd` left it."""
    before = [word for part in old.parts if part[0] != "cd" for word in part if word in old.words]
    dropped = [word for word in before if word not in new.words and not re.match(COSMETIC, word)]
    return dropped, [word for word in new.words if word not in old.words and not re.match(COSMETIC, word)]


def _is_same_job(failed: Step, old: Command, new: Command) -> bool:
    if not old.main or not new.main or old.only_looks != new.only_looks or new.only_asks > old.only_asks:
        return False
    if (old.purpose == "install") != (new.purpose == "install"):
        return False
    if old.program != new.program and new.program in HOUSEKEEPING:
        return False
    dropped, added = _difference(old, new)
    if len(dropped) + len(added) > MOST_CHANGES or _is_typo(dropped, added):
        return False
    if failed.kind is Kind.BUG:
        # Only a setting can mend a failing test with no edit: all else runs other tests.
        is_setting = all(re.match(r"-|\w+=|\d+$|export$", word) for word in added)
        return not dropped and is_setting and not any(re.match(SELECTORS, word) for word in added)
    if old.only_looks and failed.kind is not Kind.OBSTACLE:
        return False
    # What was dropped must be what the error is about, or the agent has merely moved on.
    blamed = set(re.findall(r"[\w:.@+-]*\w", failed.result.text[:2000].replace("/", " ")))
    unexplained = [w for w in dropped if not w.startswith("-") and w.rpartition("/")[2] not in blamed]
    shares = any(word in new.words for word in old.main if not word.startswith("-"))
    if old.program == new.program:
        return not unexplained and (not dropped or old.main[1:2] == new.main[1:2] or len(old.main) <= 3)
    if not dropped:
        return old.main[0] in new.words
    if old.purpose and old.purpose == new.purpose:
        return failed.kind is Kind.OBSTACLE or unexplained in ([], old.main[:1])
    is_kin = new.program.startswith(old.program) or old.program.startswith(new.program)
    return not unexplained and (shares or is_kin)


def _is_typo(dropped: list[str], added: list[str]) -> bool:
    """One slip of the fingers. A digit or a leading letter makes another program: python3, pnpm."""
    if len(dropped) != 1 or len(added) != 1:
        return False
    wrong, right = dropped[0], added[0]
    is_other = (
        re.sub(r"[\d.]", "", wrong) == re.sub(r"[\d.]", "", right) or wrong == right[1:] or wrong[1:] == right
    )
    return not is_other and OSA.distance(wrong, right) == 1


def _changed(failed: Step, later: Step, old: Command, new: Command) -> Finding | None:
    dropped, added = _difference(old, new)
    name = name_of(failed)
    if old.head != new.head and (dropped or old.program != new.program):
        title = f"Use {name_of(later)} in place of {name}"
    elif added:
        title = f"Run {name} with {code(' '.join(added), 50)}"
    elif dropped:
        title = f"Run {name} without {code(' '.join(dropped), 50)}"
    else:
        return None
    return fix(failed, title, f"This worked: {shown(later)}.")


def _remedies(between: Sequence[Step]) -> list[Step]:
    """The commands that worked and may have changed something."""
    return [
        step
        for step in between
        if (command := step.command)
        and not (command.only_looks or command.only_asks or command.is_script)
        and command.purpose not in ("test", "lint")
        and step.worked
    ]


def _after_remedy(failed: Step, between: Sequence[Step], edited: bool) -> Finding | None:
    remedies = _remedies(between)
    if any(step.command and step.command.is_reckless for step in remedies):
        return None
    set_up = [step for step in remedies if step.command and step.command.sets_up]
    if failed.kind is Kind.OBSTACLE:
        remedies = set_up or ([] if edited else remedies)
    else:
        # With an edit as well, nothing shows which of the two mended it.
        sources = [step for step in between if step.edits and step not in set_up]
        remedies = [] if sources else set_up if failed.kind is Kind.BUG else set_up or remedies
    if not remedies:
        return _after_setting(failed, between)
    if len(remedies) > MOST_REMEDIES:
        return None
    steps = " and then ".join(dict.fromkeys(map(shown, remedies)))
    return fix(failed, _remedy_title(failed, remedies[-1]), f"It worked after {steps}.")


def _after_install(failed: Step, between: Sequence[Step], later: Step) -> Finding | None:
    """An install ended the error, whether or not the command then met another."""
    installs = [step for step in _remedies(between) if step.command and step.command.purpose == "install"]
    named = [
        step for step in installs if step.command and failed.missing.lower() in step.command.text.lower()
    ]
    # Two scripts need not import the same things, so only its name ties an install to the error.
    installs = named or ([] if failed.command and failed.command.is_script else installs)
    if not installs or (not later.worked and later.missing == failed.missing):
        return None
    if any(step.command and step.command.is_reckless for step in installs):
        return None
    return fix(
        failed, _remedy_title(failed, installs[-1]), f"That error went away after {shown(installs[-1])}."
    )


def _after_setting(failed: Step, between: Sequence[Step]) -> Finding | None:
    paths = {path for step in between for path in step.edits}
    if (
        failed.kind is not Kind.OBSTACLE
        or len(paths) != 1
        or not re.search(CONFIG_FILE, path := paths.pop()[-200:])
    ):
        return None
    file = code(path.rpartition("/")[2], 50)
    return fix(
        failed, f"Check {file} when {name_of(failed)} fails", f"It worked after a change to {file} alone."
    )


def _with_option(failed: Step, later: Step, edited: bool) -> Finding | None:
    """The same command, run in another folder or with more time or rights."""
    changed = [
        f"{name}={value}"
        for name, value in later.call.input.items()
        if re.search("(?i)dir|cwd|timeout|background|escalated|permissions", name)
        and failed.call.input.get(name) != value
    ]
    if not changed or edited or failed.kind is Kind.BUG or failed.call.tool != later.call.tool:
        return None
    option = code(changed[0], 80)
    return fix(failed, f"Run {name_of(failed)} with {option}", f"It worked with the tool's option {option}.")


def _remedy_title(failed: Step, remedy: Step) -> str:
    if failed.missing and remedy.command and remedy.command.purpose == "install":
        return f"Install {code(failed.missing, 40)} first: it is missing here"
    return f"Run {name_of(remedy)} before {name_of(failed)}"
