"""The remedy of an edit: the one that met a linter's rule, or the line that a script lacked."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from rbank.obstacles.likeness import likeness, partial_likeness
from rbank.obstacles.other_message import accepted_message
from rbank.obstacles.paths import file_name, is_configuration
from rbank.obstacles.quotes import code, said, speaks_to_agents
from rbank.obstacles.record import EDIT, Remedy
from rbank.obstacles.trail import LINT_WINDOW, Trail, script_of
from rbank.pool.items import as_text
from rbank.text.plain import one_line
from rbank.transcripts.calls import cleaned
from rbank.transcripts.failure import Cause, Failure
from rbank.transcripts.step import Step

# What edit tools call the text before and after.
BEFORE_AND_AFTER = (
    ("old_string", "new_string"),
    ("old_str", "new_str"),
    ("oldText", "newText"),
    ("old", "new"),
)
LONGEST_TEXT = 8000
LONGEST_LINE, SHORT_LINE, LONGEST_MESSAGE = 110, 45, 100
# An edit of more lines than this did other things too.
SMALL = 3
MOST_LINES = 4
# Of 100: how alike two scripts, or two lines, must be to count as one changed into the other.
ALIKE = 60
# A bug that shows how a library or a service is really called.
MISUSE = (
    r"unexpected keyword|required (?:positional |keyword-only )?argument|module \S+ has no attribute"
    r"|cannot import name"
)


class Edit(NamedTuple):
    removed: list[str]
    added: list[str]


def code_changes(trail: Trail) -> Iterator[tuple[Step, Remedy]]:
    failure = trail.failure
    if failure.is_unformatted or failure.timed_out or failure.cause is Cause.SLIP:
        return
    if failure.rule:
        yield from _met_rule(trail)
    elif trail.retry and trail.retry[1].worked and not failure.is_test_failure:
        if trail.in_scratch or script_of(trail.step):
            yield from _mended_script(trail, *trail.retry)
        elif trail.culprit:
            yield from _mended_file(trail, *trail.retry)


def _met_rule(trail: Trail) -> Iterator[tuple[Step, Remedy]]:
    """The first edit of the line that the linter showed, or of its file if it showed none."""
    failure, confirmed = trail.failure, trail.retry is not None
    rule = f"Avoid what {code(trail.call)} rejects as {code(failure.rule)}"
    if message := _rule_message(failure):
        rule += f" ({message})"
    if not failure.path:
        if trail.retry:
            if example := accepted_message(trail):
                rule += f". Write it like {example}"
            yield trail.retry[1], Remedy(EDIT, [failure.rule], rule, proven=True)
        return
    edited = None
    for _, step in trail.later():
        if not step.changed_files or file_name(failure.path) not in map(file_name, step.edited_paths):
            continue
        edited = edited or step
        edit = _edit_of(step, around=failure.source)
        if not edit.removed and not edit.added:
            continue
        if not edit.added:
            # Deleting dead code teaches nothing that the next agent could do beforehand.
            return
        if waiver := _waiver(edit, failure.line, failure.rule):
            such_as = f", such as {code(failure.source)}" if 0 < len(failure.source) <= SHORT_LINE else ""
            advice = f"{rule}{such_as}. Where it is meant, add {code(waiver)} with a reason"
            yield step, Remedy(EDIT, [failure.rule, waiver], advice, proven=confirmed)
        elif example := _changed_line(edit, failure.source):
            new_names = sorted(_names(example) - _names(" ".join(edit.removed)))[:MOST_LINES]
            advice = f"{rule}. Write it like {code(example)}"
            yield step, Remedy(EDIT, [failure.rule, *new_names], advice, proven=confirmed)
        else:
            yield step, Remedy(EDIT, [failure.rule], rule, proven=confirmed)
        return
    if edited and _edit_of(edited).added:
        yield edited, Remedy(EDIT, [failure.rule], rule)


def _rule_message(failure: Failure) -> str:
    """Without the rule's name, line numbers, and the details that follow a colon."""
    message = re.sub(r" [(\[][\w@/.-]+[)\]]$| \(line \d+\)", "", failure.message)
    message = re.sub(r" \(https?://.*", "", message).removeprefix(f"error {failure.rule}")
    message = message.removeprefix(failure.rule).lstrip(": ✖×")
    if len(message) > LONGEST_MESSAGE // 2:
        message = re.sub(r"(?<=\w{3}): .*", "", message)
    return said(message, LONGEST_MESSAGE) if message and not speaks_to_agents(message) else ""


def _waiver(edit: Edit, finding: str, rule: str) -> str:
    """The comment that switches the rule off. It is known by naming the rule or its linter."""
    names = {rule, re.sub(r".*[(\[]|[)\]]", "", finding.rpartition(" ")[2])}
    for name in filter(None, sorted(names)):
        for line in (each for each in edit.added if name in each):
            comment = re.search(rf"(?://|#|/\*)[\w :=,@\[-]{{0,40}}?{re.escape(name)}\b\]?", line)
            if comment and not any(comment[0] in old for old in edit.removed):
                return re.sub(r"(?<=:)[\w,]+,", "", comment[0])
    return ""


def _changed_line(edit: Edit, source: str) -> str:
    """What the line became, if that can be read without its neighbours."""
    if len(edit.removed) != 1 or len(edit.added) > SMALL:
        return ""
    start = (source or edit.removed[0])[:4]
    whole = [line for line in edit.added if not line.endswith(("{", "(", ":")) and len(line) <= LONGEST_LINE]
    kin = [line for line in whole if line.startswith(start) or likeness(line, edit.removed[0]) >= ALIKE]
    return max(kin, key=len, default="")


def _names(line: str) -> set[str]:
    """Those outside its strings."""
    return set(re.findall(r"[A-Za-z_][\w.]{2,}", re.sub(r"\"[^\"]*\"|'[^']*'", "", line)))


def _mended_script(trail: Trail, between: list[Step], retry: Step) -> Iterator[tuple[Step, Remedy]]:
    """Nearly the same script again, with lines added."""
    failure = trail.failure
    old = _script_text(trail, trail.step)
    edits = [_edit_of(step) for step in between if step.changed_files and not step.command]
    new = _script_text(trail, retry)
    # A shell's one line, written anew, is another experiment.
    is_one_line = trail.step.command is not None and "\n" not in old + new
    if old != new and not is_one_line and partial_likeness(old[:2000], new[:2000]) >= ALIKE:
        edits.append(_difference(old, new))
    added = [line for edit in edits for line in edit.added if 5 < len(line) <= LONGEST_LINE]
    if failure.missing or not added:
        return
    is_the_tool = not trail.step.command
    about = _words(failure.message.partition(": ")[2] or failure.message)
    bearing = [line for line in added if about & _words(line)]
    if len(added) <= SMALL and (bearing or is_the_tool):
        is_proven = failure.cause is not Cause.BUG or is_the_tool or bool(re.search(MISUSE, failure.line))
        lines = " and ".join(code(line) for line in added)
        yield retry, Remedy(EDIT, [_shape(line) for line in added], f"In a script, write {lines}", is_proven)
        return
    # Lines that name what the error names come first. Other runs will show which one counts.
    for line in list(dict.fromkeys(bearing + added))[:MOST_LINES]:
        serves_another = any(other.startswith(line.split()[-1] + ".") for other in added)
        if (
            re.search(r"\w\.\w|import ", line)
            and not serves_another
            and not line.startswith(("print", "console."))
        ):
            whole = f"{line}…)" if line.endswith("(") else line
            yield retry, Remedy(EDIT, [_shape(line)], f"In a script, write {code(whole)}")


def _mended_file(trail: Trail, between: list[Step], retry: Step) -> Iterator[tuple[Step, Remedy]]:
    """One edit, after which the same command worked."""
    edits = [step for step in between if trail.run.changes_code(step)]
    if len(edits) != 1 or len(edits[0].edited_paths) != 1 or trail.failure.path:
        return
    path, edit = cleaned(edits[0].edited_paths[0]), _edit_of(edits[0])
    is_small = len(edit.added) == 1 and len(edit.removed) <= 1 and len(edit.added[0]) <= LONGEST_LINE
    quoted = re.findall(r"['\"`‘]([\w./@-]{3,80})['\"`’]", trail.failure.line)
    is_named = any(name in line for name in quoted for line in (*edit.removed, *edit.added))
    is_setting = trail.failure.cause is Cause.SETTING and is_configuration(path)
    if is_small and (is_named or is_setting):
        replaced = f" in place of {code(edit.removed[0])}" if edit.removed else ""
        advice = f"Write {code(edit.added[0])}{replaced}, {'in' if is_setting else 'as in'} {code(path)}"
        # Most such edits mend a bug of the moment.
        is_proven = trail.failure.cause is not Cause.BUG or bool(re.search(MISUSE, trail.failure.line))
        yield retry, Remedy(EDIT, [_shape(edit.added[0])], advice, is_proven)
    elif is_setting:
        yield retry, Remedy(EDIT, [file_name(path)], f"Check the settings in {code(path)}", proven=True)
    elif file_name(path) in trail.failure.line and trail.failure.cause is Cause.OTHER:
        if is_small and not edit.removed:
            # It counts only if other runs add the same line.
            advice = f"Give each such file the line {code(edit.added[0])}, as in {code(path)}"
            yield retry, Remedy(EDIT, [edit.added[0]], advice)
        if not trail.was_edited(path):
            advice = f"Update {code(path)} before {code(trail.call)}"
            # A commit's hook asks the same of every task.
            yield retry, Remedy(EDIT, [file_name(path)], advice, proven=trail.call == "git commit")


def _script_text(trail: Trail, step: Step) -> str:
    """The code that the step ran: its own, or that of the last step to write the file."""
    if step.command is None:
        return cleaned(script_of(step)[:LONGEST_TEXT])
    for job in step.command.jobs:
        for word in job.call[:3]:
            writers = [each for each in trail.run.written.get(file_name(word), ()) if each.at <= step.at]
            if writers:
                step = writers[-1]
    whole = as_text(step.call.input.get("content") or step.call.input.get("file_text"))
    return cleaned(whole or (step.command.text if step.command else ""))[:LONGEST_TEXT]


def _edit_of(step: Step, around: str = "") -> Edit:
    """The lines that a step changed: with `around`, only those of the change that holds that line."""
    return _difference(*_before_and_after(step), around)


# Each of a linter's findings is looked for in the same few edits.
@lru_cache(LINT_WINDOW)
def _before_and_after(step: Step) -> tuple[str, str]:
    arguments = step.call.input
    changes = arguments.get("edits")
    old, new = "", ""
    for change in changes if isinstance(changes, list) else [arguments]:
        for before, after in BEFORE_AND_AFTER:
            if isinstance(change, dict) and before in change:
                old += as_text(change[before]) + "\n"
                new += as_text(change.get(after)) + "\n"
    patch = as_text(arguments.get("input") or arguments.get("patch") or arguments.get("command"))
    if not old and re.search(r"(?m)^@@", patch):
        old = "\n".join(re.findall(r"(?m)^-(?!--)(.*)", patch))
        new = "\n".join(re.findall(r"(?m)^\+(?!\+\+)(.*)", patch))
    return cleaned(old)[:LONGEST_TEXT], cleaned(new)[:LONGEST_TEXT]


def _difference(old: str, new: str, around: str = "") -> Edit:
    before, after = _lines(old), _lines(new)
    edit = Edit([], [])
    if around and around not in before:
        return edit
    for action, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        # A waiver may stand on the line above.
        near = before[start : end + (action == "insert")]
        if action != "equal" and (not around or around in near):
            edit.removed.extend(before[start:end])
            edit.added.extend(after[new_start:new_end])
    return edit


def _lines(text: str) -> list[str]:
    lines = (one_line(line) for line in text.split("\n"))
    return [line for line in lines if re.search(r"\w", line)]


def _words(text: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[^\W_]{4,}", text)}


def _shape(line: str) -> str:
    """A line up to its first argument, which is where tasks begin to differ."""
    return re.split(r"""[("']""", line)[0].strip()[:60] or line[:60]
