"""The remedy of calling a tool differently."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from rbank.obstacles.paths import file_name, is_other_place
from rbank.obstacles.quotes import code, output
from rbank.obstacles.record import ARGUMENT, INSTEAD, Remedy
from rbank.obstacles.trail import Trail, script_of
from rbank.text.redact import redact_all
from rbank.transcripts.calls import PATH_ARGUMENTS, cleaned
from rbank.transcripts.command import name_of
from rbank.transcripts.failure import Cause
from rbank.transcripts.step import Step
from rbank.transcripts.tools import ToolKind

MOST_CHANGES = 3
MOST_VALUES = 50
LONGEST_PATH = 300
# Two paths that end in so many of the same names are one place in a project.
SAME_PLACE = 4
ID_ARGUMENT = r"(?:^|[._])ids?$|[a-z]Ids?$"
# Prose for a person, which changes with each try.
REMARKS = ("description", "justification", "explanation", "reason", "thought", "summary")
# A shell tool's options that bear on whether a command can run.
SHELL_OPTION = r"(?i)dir|cwd|escalated|permissions|sandbox"
TIME_OPTION = r"(?i)timeout|background"

Arguments = dict[str, list[Any]]


def other_arguments(trail: Trail) -> Iterator[tuple[Step, Remedy]]:
    failed = trail.step
    if failed.command:
        yield from _shell_options(trail)
        return
    if script_of(failed) or failed.kind is ToolKind.REPLY or trail.failure.is_test_failure:
        return
    if trail.failure.cause is Cause.SLIP:
        return
    for between, step in trail.later():
        if failed.paths and trail.failure.says_not_there and (remedy := _moved_file(failed, step)):
            yield step, remedy
            return
        if remedy := _in_the_shell(trail, step):
            yield step, remedy
            return
        if step.tool == failed.tool and step.paths == failed.paths:
            # Only the last failure before the success shows what mended it.
            if not step.worked:
                return
            remedy = _changed_file_call(trail, step) if failed.paths else _changed_call(trail, between, step)
            if remedy:
                yield step, remedy
            return


def _shell_options(trail: Trail) -> Iterator[tuple[Step, Remedy]]:
    """The same command, run in another folder or with more time or rights."""
    if not trail.retry or trail.failure.cause in (Cause.BUG, Cause.RULE):
        return
    between, retry = trail.retry
    options = TIME_OPTION if trail.failure.timed_out else SHELL_OPTION
    for name, value in retry.call.input.items():
        if re.search(options, name) and trail.step.call.input.get(name) != value:
            advice = f"Run {code(trail.call)} with the tool's option {code(cleaned(f'{name}={value}'))}"
            is_proven = trail.failure.timed_out or not trail.code_changed(between)
            yield retry, Remedy(ARGUMENT, [name], advice, is_proven)
            return


def _moved_file(failed: Step, later: Step) -> Remedy | None:
    """The file was found in another folder, or under a name much like the one guessed."""
    if not later.worked or len(later.paths) != 1 or later.kind is not ToolKind.READ:
        return None
    wrong, right = cleaned(failed.paths[0]), cleaned(later.paths[0])
    if not is_other_place(wrong, right) or wrong.endswith(right) or right.endswith(f"/{wrong}"):
        return None
    if wrong.split("/")[-SAME_PLACE:] == right.split("/")[-SAME_PLACE:]:
        # It is the same file in another checkout, which was one session's mix-up.
        return None
    advice = f"Use {code(right, LONGEST_PATH)} in place of {code(wrong, LONGEST_PATH)}"
    return Remedy(ARGUMENT, [right], advice, proven=file_name(wrong) == file_name(right))


def _in_the_shell(trail: Trail, later: Step) -> Remedy | None:
    """A tool that could not do the job was given up for a program that does the same."""
    failed = trail.step
    if failed.kind is ToolKind.EDIT or not later.worked or not later.safe_command:
        return None
    texts = [each for each in failed.call.input.values() if isinstance(each, str) and len(each) > 3]
    is_wrong_path = failed.paths and trail.failure.says_not_there
    if is_wrong_path and (trail.failure.is_vague or file_name(failed.paths[0]) in trail.failure.line):
        return None
    if not (quoted := output(trail.failure.message)):
        return None
    for part in later.safe_command.parts:
        if part.program == failed.tool.lower() or any(text in part.call for text in texts):
            # The tool stays the right one for all else, and may be in order again by now.
            advice = f"If {code(trail.call)} fails with {quoted}, use {code(name_of(part))} in the shell"
            return Remedy(INSTEAD, ["the shell"], advice)
    return None


def _indentation(trail: Trail, later: Step) -> Remedy | None:
    """The same lines were accepted once their white space was the file's own."""
    for name, old in trail.step.call.input.items():
        new = later.call.input.get(name)
        if "old" not in name.lower() or not isinstance(old, str) or not isinstance(new, str):
            continue
        indented = {line.strip(): line for line in old.split("\n") if len(line.strip()) > 3}
        twins = [(indented[line.strip()], line) for line in new.split("\n") if line.strip() in indented]
        # A text may start in the middle of its first line.
        if any(before != after and after != after.lstrip() for before, after in twins):
            tabs = ", counting its tabs" if "\t" in new else ""
            advice = f"Give {code(trail.call)} an {code(name)} with the file's exact indentation{tabs}"
            return Remedy(ARGUMENT, ["indentation"], advice, proven=True)
    return None


def _changed_file_call(trail: Trail, later: Step) -> Remedy | None:
    """A file tool's other arguments are the text or the place at hand. Only those that it asks for count."""
    line = trail.failure.line
    old = _leaves({name: value for name, value in trail.step.call.input.items() if name in line})
    new = _leaves({name: value for name, value in later.call.input.items() if name in line})
    changed = [name for name in old | new if name in new and old.get(name) != new[name]]
    asked = [name for name in changed if name in line and old.get(name, [False]) == [False]]
    if not asked or not all(_is_setting(name, new[name]) for name in asked):
        return None if trail.failure.is_vague else _indentation(trail, later)
    advice = f"Call {code(trail.call)} with {' and '.join(map(code, asked))} where needed"
    return Remedy(ARGUMENT, asked, advice)


def _changed_call(trail: Trail, between: list[Step], later: Step) -> Remedy | None:
    old, new = _leaves(trail.step.call.input), _leaves(later.call.input)
    changed = [name for name in old | new if old.get(name) != new.get(name)]
    tool = code(trail.call)
    arguments = sorted({name.partition(".")[0] for name in changed})
    replaced = [name for name in changed if name in old and name in new]
    kept = old.keys() - changed
    # With most of its arguments replaced, it is a call for something else.
    if not changed or len(replaced) > len(kept) + 1 or len(arguments) > MOST_CHANGES:
        return None
    if trail.code_changed(between) or "url" in changed:
        return None
    names = " and ".join(code(name, 40) for name in arguments)
    if trail.failure.says_not_there:
        values = [value for name in replaced for value in new[name] if value not in old[name]]
        if source := _source(values, between):
            advice = f"Look up {names} with {code(source.name)} before calling {tool}"
            return Remedy(ARGUMENT, [source.name], advice, proven=True)
        if all(re.search(ID_ARGUMENT, name) for name in changed):
            # One id was wrong and another right, which the next task has no use for.
            return None
    changes = [_change(name, old.get(name, []), new.get(name, [])) for name in changed[:MOST_CHANGES]]
    # To name only some of the changes could credit the wrong one.
    if all(changes) or (any(changes) and len(arguments) == 1):
        told = " and ".join(filter(None, changes))
        return Remedy(ARGUMENT, arguments, f"Call {tool} with {told}", proven=True)
    # Only the error can say what to check them for.
    if trail.step.kind is ToolKind.READ or trail.failure.is_vague:
        return None
    return Remedy(ARGUMENT, arguments, f"Check {names} before calling {tool}", proven=True)


def _leaves(arguments: dict[str, Any]) -> Arguments:
    """The values under each dotted name, redacted. A list's entries share a name."""
    leaves: Arguments = defaultdict(list)

    def walk(name: str, value: Any) -> None:
        if isinstance(value, dict):
            for key, each in value.items():
                walk(f"{name}.{key}" if name else key, each)
        elif isinstance(value, list):
            for each in value[:MOST_VALUES]:
                walk(name, each)
        elif name not in REMARKS and name not in PATH_ARGUMENTS:
            leaves[name].append(value)

    walk("", redact_all(arguments))
    return dict(leaves)


def _change(name: str, old: list[Any], new: list[Any]) -> str:
    """A setting is shown as it is, and anything else by its form: it may be a customer's own."""
    argument = code(name, 50)
    if not new:
        return f"{argument} left out"
    before, after = _id_kinds(old), _id_kinds(new)
    if before and after:
        fresh = next((kind for kind in after if kind not in before), "")
        gone = next((kind for kind in before if kind not in after), "")
        return f"a {fresh} in place of a {gone}" if fresh and gone else ""
    if _is_setting(name, new) and not isinstance(new[0], int | float):
        return f"{argument} as {code(str(new[0]))}"
    if not old:
        return f"{argument} given"
    form, old_form = re.sub(r"\d", "N", str(new[0])), re.sub(r"\d", "N", str(old[0]))
    is_format = re.fullmatch(r"N+(?:[-/:T ]N+)+Z?", form) and form != old_form
    return f"{argument} in the form {code(form)}" if is_format else ""


def _is_setting(name: str, values: list[Any]) -> bool:
    if "." in name or re.search(f"{ID_ARGUMENT}|name", name) or len(values) != 1:
        return False
    return re.fullmatch(r"True|False|\d{1,6}|[a-z_-]{1,30}|[A-Z_]{1,30}", str(values[0])) is not None


def _id_kinds(ids: list[Any]) -> list[str]:
    matches = (re.fullmatch(r"([a-z_]{2,30}_)\d+", str(each)) for each in ids)
    return [code(f"{match[1]}…") for match in matches if match]


def _source(values: list[Any], between: list[Step]) -> Step | None:
    """The step whose result held one of the new values."""
    texts = [value for value in values if isinstance(value, str) and len(value) > 3][:5]
    for step in between:
        if step.result and any(text in step.result.text for text in texts):
            return step
    return None
