"""A command failed, and a changed command or a step in between made it work."""

import re
from collections.abc import Sequence

from rbank.ops.extract.offline.commands import Command
from rbank.ops.extract.offline.errors import Kind
from rbank.ops.extract.offline.finding import Finding, fix, name_of, shown
from rbank.ops.extract.offline.quotes import code
from rbank.ops.extract.offline.retries import Change, change_between, is_same_job
from rbank.ops.extract.offline.steps import Step

MOST_REMEDIES = 2
CONFIG_FILE = r"(?i)(?:^|/)(?:\.env[\w.]*|\.\w+rc|[\w.-]*conf(?:ig|test)?[\w.-]*|[\w.-]+\.(?:toml|ini|cfg))$"
TOOL_OPTION = r"(?i)dir|cwd|timeout|background|escalated|permissions"


def shell_fix(failed: Step, between: Sequence[Step], later: Step) -> Finding | None:
    """The lesson, if `later` shows that the failure was got past, and how."""
    old, new = failed.command, later.command
    if not old or not new or later.result.refused or later.result.pending:
        return None
    if any(step.command and step.command.is_reckless for step in (*between, later)):
        return None
    if failed.missing and _runs_again(old, new) and (found := _after_install(failed, between, later)):
        return found
    if not later.worked:
        return None
    if old.is_script or new.is_script:
        return _after_remedy(failed, between) if old.text == new.text else None
    change, edited = change_between(old, new), any(step.edits for step in between)
    if not change.dropped and not change.added:
        return _after_remedy(failed, between) or (None if edited else _with_option(failed, later))
    if (edited and failed.kind is not Kind.OBSTACLE) or not is_same_job(failed, old, new):
        return None
    # What was set up in between may be part of the fix.
    set_up = [step for step in _remedies(between) if step.sets_up][-MOST_REMEDIES:]
    cure = f"After {_listed(set_up)}, this worked" if set_up else "This worked"
    return fix(failed, _change_title(failed, later, change), f"{cure}: {shown(later)}.")


def _runs_again(old: Command, new: Command) -> bool:
    """Whether it would meet the same missing thing, if that were still missing."""
    if old.is_script or new.is_script:
        return old.program == new.program and new.is_script
    same_head = all(one == other for one, other in zip(old.head.split(), new.head.split(), strict=False))
    return same_head and bool(new.main) and new.only_asks <= old.only_asks


def _change_title(failed: Step, later: Step, change: Change) -> str:
    name = name_of(failed)
    if name != name_of(later) and (change.dropped or not name_of(later).startswith(name[:-1])):
        return f"Use {name_of(later)} in place of {name}"
    if change.added[:1] == ["cd"] and len(change.added) == 2:
        return f"Run {name} in {code(change.added[1], 50)}"
    if any(change.added):
        return f"Run {name} with {code(' '.join(change.added), 50)}"
    return (
        f"Run {name} without {code(' '.join(change.dropped), 50)}"
        if change.dropped
        else f"How to run {name} here"
    )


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
    remedies = _remedies(between)
    set_up = [step for step in remedies if step.sets_up]
    edited = any(step.edits and not step.sets_up for step in between)
    if edited and failed.kind is not Kind.OBSTACLE:
        return None
    if set_up or edited or failed.kind is Kind.BUG:
        remedies = set_up
    if not remedies:
        return _after_setting(failed, between)
    if len(remedies) > MOST_REMEDIES:
        return None
    title = f"Run {name_of(remedies[-1])} before {name_of(failed)}"
    return fix(failed, title, f"It worked after {_listed(remedies)}.")


def _after_install(failed: Step, between: Sequence[Step], later: Step) -> Finding | None:
    """An install ended the error, whether or not the command then met another."""
    installs = [step for step in _remedies(between) if step.command and step.command.purpose == "install"]
    named = [step for step in installs if failed.missing.lower() in shown(step).lower()]
    # Two scripts need not import the same things, so only its name ties an install to the error.
    installs = named or ([] if failed.command and failed.command.is_script else installs)
    if not installs or (not later.worked and later.missing == failed.missing):
        return None
    title = f"{code(failed.missing, 40)} has to be installed first"
    return fix(failed, title, f"That error went away after {_listed(installs[-MOST_REMEDIES:])}.")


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


def _with_option(failed: Step, later: Step) -> Finding | None:
    """The same command, run in another folder or with more time or rights."""
    changed = [
        f"{name}={value}"
        for name, value in later.call.input.items()
        if re.search(TOOL_OPTION, name) and failed.call.input.get(name) != value
    ]
    if not changed or failed.kind is Kind.BUG or failed.call.tool != later.call.tool:
        return None
    option = code(changed[0], 80)
    return fix(failed, f"Run {name_of(failed)} with {option}", f"It worked with the tool's option {option}.")


def _listed(steps: Sequence[Step]) -> str:
    return " and then ".join(dict.fromkeys(map(shown, steps)))
