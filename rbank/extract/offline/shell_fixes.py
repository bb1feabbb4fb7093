"""A command failed, and a changed command or a step in between made it work."""

import re
from collections.abc import Sequence

from rbank.extract.offline.commands import Command
from rbank.extract.offline.errors import Kind
from rbank.extract.offline.finding import Finding, fix, name_of, shown
from rbank.extract.offline.quotes import code
from rbank.extract.offline.retries import change_between, is_same_job
from rbank.extract.offline.steps import Step

MOST_REMEDIES = 2
CONFIG_FILE = r"(?i)\.env[\w.]*|\.\w+rc|.*conf(?:ig|test)?\b.*|.+\.(?:toml|ini|cfg)|package\.json"


def shell_fix(failed: Step, between: Sequence[Step], later: Step) -> Finding | None:
    """The lesson, if `later` shows that the failure was got past, and how."""
    old, new = failed.command, later.command
    if not old and failed.missing and later.retries(failed) and later.worked:
        return _after_install(failed, between, later)
    if not old or not new or later.result.refused or later.result.pending:
        return None
    if failed.missing and _runs_again(old, new) and (found := _after_install(failed, between, later)):
        return found
    if not later.worked:
        return None
    if old.is_script or new.is_script:
        return _after_remedy(failed, between) if old.text == new.text else _by_other_name(failed, later)
    change, edited = change_between(old, new), any(step.edits for step in between)
    if not change.dropped and not change.added:
        return _after_remedy(failed, between) or (None if edited else _with_option(failed, later))
    if (failed.kind is Kind.OBSTACLE or not edited) and is_same_job(failed, old, new):
        return _changed(failed, between, later)
    return _by_other_name(failed, later)


def _changed(failed: Step, between: Sequence[Step], later: Step) -> Finding | None:
    if shown(failed) == shown(later):
        # Only a secret differs.
        return None
    # What was set up in between may be part of the fix.
    set_up = [step for step in _remedies(between) if step.sets_up][-MOST_REMEDIES:]
    cure = f"After {_listed(set_up)}, this worked" if set_up else "This worked"
    return fix(failed, _change_title(failed, later), f"{cure}: {shown(later)}.")


def _by_other_name(failed: Step, later: Step) -> Finding | None:
    """The program is there with its version in its name, whatever it was then given to do."""
    if not failed.missing or not later.command or later.command.only_asks:
        return None
    if not re.fullmatch(rf"{re.escape(failed.missing)}-?\d[\d.]*", later.command.program):
        return None
    wrong, right = code(failed.missing), code(later.command.program)
    return fix(failed, f"Use {right} in place of {wrong}", f"{right} worked.")


def _runs_again(old: Command, new: Command) -> bool:
    """Whether it would meet the same missing thing, if that were still missing."""
    if old.is_script or new.is_script:
        return old.program == new.program and new.is_script
    same_head = all(one == other for one, other in zip(old.head.split(), new.head.split(), strict=False))
    return same_head and bool(new.main) and new.only_asks <= old.only_asks


def _change_title(failed: Step, later: Step) -> str:
    name, change = name_of(failed), change_between(failed.redacted, later.redacted)
    if name != name_of(later) and (change.dropped or not name_of(later).startswith(name[:-1])):
        return f"Use {name_of(later)} in place of {name}"
    if change.added[:1] == ["cd"] and len(change.added) == 2:
        return f"Run {name} in {code(change.added[1], 50)}"
    if later.redacted.jobs > failed.redacted.jobs and later.redacted.sets_up:
        return f"Set up before running {name}"
    if any(change.added):
        return f"Run {name} with {code(' '.join(change.added), 50)}"
    if change.dropped:
        return f"Run {name} without {code(' '.join(change.dropped), 50)}"
    return f"How to run {name} here"


def _remedies(between: Sequence[Step]) -> list[Step]:
    """The commands that worked and may have changed something."""
    return [
        step
        for step in between
        if (command := step.command)
        and not (command.only_looks or command.only_asks or command.is_script)
        and command.purpose not in ("test", "lint")
        and not re.match(r"git (?:add|commit|stash|checkout|restore)\b", command.head)
        and step.worked
    ]


def _after_remedy(failed: Step, between: Sequence[Step]) -> Finding | None:
    """The same command worked. After an edit too, only an obstacle is put down to anything else."""
    is_bug = failed.kind is Kind.BUG
    edited = any(step.edits and (is_bug or not step.sets_up) for step in between)
    if edited and failed.kind is not Kind.OBSTACLE:
        return None
    # A build after an edit is routine.
    remedies = [step for step in _remedies(between) if not (edited and step.purpose == "build")]
    set_up = [step for step in remedies if step.sets_up]
    if set_up or edited or is_bug:
        remedies = set_up
    if not remedies:
        return _after_setting(failed, between)
    if len(remedies) > MOST_REMEDIES:
        return None
    title = f"Run {name_of(remedies[-1])} before {name_of(failed)}"
    return fix(failed, title, f"It worked after {_listed(remedies)}.")


def _after_install(failed: Step, between: Sequence[Step], later: Step) -> Finding | None:
    """An install ended the error, whether or not the command then met another."""
    installs = [step for step in _remedies(between) if step.purpose == "install"]
    named = [step for step in installs if failed.missing.lower() in shown(step).lower()]
    # Another script or edited code may not need the thing at all, so then the install must name it.
    if named or (failed.command and failed.command.is_script) or any(step.edits for step in between):
        installs = named
    if not installs or (not later.worked and later.missing == failed.missing):
        return None
    title = f"{code(failed.missing, 40)} has to be installed first"
    return fix(failed, title, f"That error went away after {_listed(installs[-MOST_REMEDIES:])}.")


def _after_setting(failed: Step, between: Sequence[Step]) -> Finding | None:
    paths = {path for step in between for path in step.edits}
    name = paths.pop().rpartition("/")[2][:100] if len(paths) == 1 else ""
    if failed.kind is not Kind.OBSTACLE or not re.fullmatch(CONFIG_FILE, name):
        return None
    title = f"Check {code(name)} when {name_of(failed)} fails"
    return fix(failed, title, f"It worked after a change to {code(name)} alone.")


def _with_option(failed: Step, later: Step) -> Finding | None:
    """The same command, run in another folder or with more time or rights."""
    options = "(?i)dir|cwd|escalated|permissions" + "|timeout|background" * ("time" in failed.error.lower())
    changed = [
        f"{name}={value}"
        for name, value in later.call.input.items()
        if re.search(options, name) and failed.call.input.get(name) != value
    ]
    if not changed or failed.kind is Kind.BUG or failed.call.tool != later.call.tool:
        return None
    option = code(changed[0], 80)
    return fix(failed, f"Run {name_of(failed)} with {option}", f"It worked with the tool's option {option}.")


def _listed(steps: Sequence[Step]) -> str:
    return " and then ".join(dict.fromkeys(map(shown, steps)))
