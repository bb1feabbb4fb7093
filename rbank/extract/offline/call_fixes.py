"""A tool refused a call or a script failed, and a changed one worked."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from rapidfuzz import fuzz

from rbank.extract.offline.errors import NOT_THERE, TEST_FAILURE, Kind
from rbank.extract.offline.finding import Finding, fix, name_of
from rbank.extract.offline.quotes import code
from rbank.extract.offline.steps import Step
from rbank.text.plain import printable
from rbank.text.redact import MASK, redact, redact_all

MOST_CHANGES = 3
MOST_VALUES = 50
SCRIPT_ARGUMENTS = ("code", "script", "sql", "statement")
LONGEST_SCRIPT = 4000
LONGEST_VALUE = 40
ID_ARGUMENT = r"(?:^|[._])ids?$|[a-z]Ids?$"
# Of 100: how alike two scripts must be to count as two tries at one thing.
ALIKE = 60
# A bug in a throwaway script that shows how a library or a service is really called.
MISUSE = r"unexpected keyword|required (?:positional |keyword-only )?argument|module \S+ has no attribute"
# Where code is how the agent calls a service, these show what the service's calls and fields are named.
WRONG_NAME = "KeyError|AttributeError"
# Prose for a person, which changes with each try.
REMARKS = ("description", "justification", "explanation", "reason", "thought", "summary")


def call_fix(failed: Step, between: Sequence[Step], later: Step) -> Finding | None:
    """For a tool other than the shell. Only the last failure before the success shows what mended it."""
    tool = failed.call.tool
    if later.call.tool != tool or not later.worked or any(step.call.tool == tool for step in between):
        return None
    if any(step.edits for step in between) or re.search(TEST_FAILURE, failed.error):
        return None
    old, new = _leaves(failed.call.input), _leaves(later.call.input)
    changed = [name for name in old | new if old.get(name) != new.get(name)]
    if not changed:
        return _after_call(failed, between)
    arguments = {name.partition(".")[0] for name in changed}
    replaced = [name for name in changed if name in old and name in new]
    # With most of its arguments replaced, it is a call for something else.
    if len(replaced) > len(old.keys() - changed) + 1 or len(arguments) > MOST_CHANGES:
        return None
    names, tool = " and ".join(code(name, 40) for name in sorted(arguments)), name_of(failed)
    if re.search(NOT_THERE, failed.error):
        values = [value for name in replaced for value in new[name] if value not in old[name]]
        if source := _source(values, between):
            cure = f"It was accepted once {names} was taken from the result of {name_of(source)}."
            return fix(failed, f"Look up {names} with {name_of(source)} before calling {tool}", cure)
        if all(re.search(ID_ARGUMENT, name) for name in changed):
            # One id was wrong and another right, which the next task has no use for.
            return None
    changes = (_change(name, old.get(name, []), new.get(name, [])) for name in changed[:MOST_CHANGES])
    told = " and ".join(filter(None, changes)) or f"another {names}"
    cure = f"It was accepted with {told}, so check {names} for that before the call."
    return fix(failed, f"Check {names} before calling {tool}", cure)


def script_fix(failed: Step, between: Sequence[Step], later: Step) -> Finding | None:
    """Nearly the same script again, with a line or two changed that bear on the error."""
    if later.call.tool != failed.call.tool or not later.worked or any(step.edits for step in between):
        return None
    old, new = script_of(failed), script_of(later)
    is_misuse = re.search(MISUSE, failed.error) or (not failed.command and re.match(WRONG_NAME, failed.error))
    if failed.kind is Kind.BUG and not is_misuse:
        return None
    if failed.missing or not new or max(len(old), len(new)) > LONGEST_SCRIPT:
        return None
    # A script that gained a step still holds the old one.
    if (fuzz.ratio if failed.command else fuzz.partial_ratio)(old, new) < ALIKE:
        return None
    before, after = _lines(old), _lines(new)
    added = [line for line in after if line not in before]
    dropped = " ".join(line for line in before if line not in after)
    about = set(re.findall(r"\w{4,}", failed.error.partition(": ")[2] or failed.error))
    bears = not about.isdisjoint(re.findall(r"\w+", f"{dropped} {' '.join(added)}"))
    is_whole = not failed.command and len(after) <= MOST_CHANGES
    if not 0 < len(added) <= MOST_CHANGES or not (bears or is_whole):
        return None
    lines = " and ".join(code(line, 120) for line in added)
    needed = re.sub(rf"\W{{0,4}}{re.escape(MASK)}.*", "", added[-1]).rstrip(",;")
    return fix(failed, f"A script needed {code(needed, 60)}", f"It worked with {lines}.")


def script_of(step: Step) -> str:
    """The program that the call carries, or ""."""
    if step.command:
        return step.command.text if step.command.is_script else ""
    is_database = re.search("(?i)sql|query|db", step.call.tool)
    values = map(step.call.input.get, SCRIPT_ARGUMENTS + (("query",) if is_database else ()))
    # A code with no space or bracket is a discount code or the like.
    return next((text for text in values if isinstance(text, str) and re.search("[ (]", text)), "")


def _lines(script: str) -> list[str]:
    lines = dict.fromkeys(line.strip() for line in redact(printable(script)).split("\n"))
    return [line for line in lines if len(line) > 3 and not line.startswith(("#", "//"))]


def _leaves(arguments: dict[str, Any]) -> dict[str, list[Any]]:
    """The values under each dotted name, redacted. A list's entries share a name."""

    def walk(name: str, value: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(value, dict):
            for key, each in value.items():
                yield from walk(f"{name}.{key}" if name else key, each)
        elif isinstance(value, list):
            for each in value:
                yield from walk(name, each)
        elif name not in REMARKS:
            yield name, value

    leaves = defaultdict(list)
    for name, value in walk("", redact_all(arguments)):
        leaves[name].append(value)
    return {name: values[:MOST_VALUES] for name, values in leaves.items()}


def _change(name: str, old: list[Any], new: list[Any]) -> str:
    """A setting is shown as it is and an id by its kind: one run's ids and sums are no use to the next."""
    argument = code(name, 50)
    if not new:
        return f"{argument} left out"
    if not old:
        return f"{argument} as {code(str(new[0]))}" if _is_setting(name, new) else f"{argument} added"
    before, after = _kinds(old), _kinds(new)
    if re.search(ID_ARGUMENT, name) or (before and after):
        fresh = next((kind for kind in after if kind not in before), "")
        gone = next((kind for kind in before if kind not in after), "")
        return fresh and (f"a {fresh} in place of a {gone}" if gone else f"a {fresh} added")
    if _is_setting(name, old) and _is_setting(name, new):
        return f"{argument} as {code(str(new[0]))} in place of {code(str(old[0]))}"
    return f"{argument} corrected"


def _is_setting(name: str, values: list[Any]) -> bool:
    is_plain = "." not in name and not re.search(ID_ARGUMENT, name)
    return is_plain and len(values) == 1 and len(str(values[0])) <= LONGEST_VALUE


def _kinds(ids: list[Any]) -> list[str]:
    matches = (re.fullmatch(r"([a-z_]{2,30}_)\d+", str(each)) for each in ids)
    return [code(f"{match[1]}…") for match in matches if match]


def _source(values: list[Any], between: Sequence[Step]) -> Step | None:
    texts = [value for value in values if isinstance(value, str) and len(value) > 3]
    return next((step for step in between if any(text in step.result.text for text in texts[:5])), None)


def _after_call(failed: Step, between: Sequence[Step]) -> Finding | None:
    """The same call worked once another tool had been called."""
    acts = {
        name_of(step)
        for step in between
        if step.worked and not (step.only_looks or step.is_aid or step.edits)
    }
    if len(acts) != 1:
        return None
    name = acts.pop()
    return fix(failed, f"Call {name} before {name_of(failed)}", f"The same call worked after {name}.")
