"""A file was somewhere else, or one small edit ended an error that named what it changed."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from rbank.extract.offline.errors import NOT_THERE, TEST_FAILURE
from rbank.extract.offline.finding import Finding, fix, name_of
from rbank.extract.offline.quotes import code
from rbank.extract.offline.retries import change_between
from rbank.extract.offline.steps import Step
from rbank.transcripts.calls import cleaned, paths_of

# What edit tools call the text before and after.
REPLACEMENTS = (("old_string", "new_string"), ("old_str", "new_str"), ("old", "new"))
LONGEST_EDIT = 120


def path_fix(failed: Step, between: Sequence[Step], later: Step) -> Finding | None:
    """The same call worked on a file of the same name in another folder."""
    if failed.call.tool != later.call.tool or not re.search(NOT_THERE, failed.error) or not later.worked:
        return None
    if failed.command and later.command:
        old, new = change_between(failed.redacted, later.redacted)
    else:
        old, new = ([cleaned(path) for path in paths_of(step.call)] for step in (failed, later))
    if len(old) != 1 or len(new) != 1 or any(step.edits for step in (*between, later)):
        return None
    wrong, right = PurePosixPath(old[0]), PurePosixPath(new[0])
    is_named = not failed.command or wrong.name in failed.error
    is_same_place = wrong == right or (wrong.root != right.root and wrong.parent.name == right.parent.name)
    if wrong.name != right.name or is_same_place or not is_named:
        return None
    title = f"{code(right.name, 40)} is in {code(str(right.parent), 60)}"
    return fix(failed, title, f"It worked with {code(str(right))}.")


def edit_fix(failed: Step, between: Sequence[Step], later: Step) -> Finding | None:
    """The same command worked after one edit of one line. A failing test says only that work was left."""
    edits = [step for step in between if step.edits]
    if len(edits) != 1 or not later.retries(failed) or not later.worked:
        return None
    arguments, path = edits[0].call.input, edits[0].edits[0]
    pairs = ((arguments.get(before), arguments.get(after)) for before, after in REPLACEMENTS)
    old, new = next(([cleaned(str(each)) for each in pair] for pair in pairs if all(pair)), ("", ""))
    if "\n" in old + new or max(len(old), len(new)) > LONGEST_EDIT or re.search(TEST_FAILURE, failed.error):
        return None
    named = re.findall(r"['\"`‘]([\w./@-]{3,80})['\"`’]", failed.error)
    if old == new or not any(name in old or name in new for name in named):
        return None
    cure = f"It worked once {code(old)} was changed to {code(new)} in {code(path)}."
    return fix(failed, f"{name_of(failed)} needs {code(new, 60)}", cure)
