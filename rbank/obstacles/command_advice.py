"""A changed command as a remedy: the keys that runs vote for, and the advice."""

import re

from rbank.obstacles.paths import file_name, is_path
from rbank.obstacles.quotes import code, runnable
from rbank.obstacles.record import INSTEAD, WITHOUT, Remedy
from rbank.obstacles.tries import FLAG_OR_SETTING, Change, shape
from rbank.transcripts.command import is_interpreter, name_of

MOST_KEYS = 8
LONGEST_EXAMPLE = 200


def remedy_for(change: Change) -> Remedy:
    """It has no keys if nothing changed that could matter."""
    if change.is_versioned_name:
        return _swap(change.new.part.program, change.old.part.program)
    if change.rejected_flags:
        return _without(change, change.rejected_flags)
    if change.is_moved_file:
        return _swap(change.gained[0], change.lost[0])
    if change.other_folder:
        denied, allowed = change.other_folder
        return Remedy(INSTEAD, [allowed], f"Keep such files in {code(allowed)}, not in {code(denied)}")
    if change.is_quoted:
        advice = f"Put arguments with special characters in quotes, as in {_shown(change)}"
        return Remedy(INSTEAD, ["in quotes"], advice)
    if example(change) == runnable([change.old.part]):
        # It differs only in what was meant for one occasion.
        return Remedy(INSTEAD, [], _advice(change))
    if keys := _what_is_new(change):
        return Remedy(INSTEAD, keys, _advice(change))
    return _without(change, [] if change.trail.in_scratch else change.dropped_flags)


def example(change: Change) -> str:
    """The new try, after whatever its command does first that the old one did not."""
    new = change.new
    pipeline = new.command.pipeline_of(new.part)
    old_jobs = {name_of(job) for job in change.old.command.jobs}
    first = []
    for part in new.command.parts[: new.command.parts.index(pipeline[0])]:
        if part in new.scenery:
            # A folder that both tries started from by its full path is one machine's own.
            if part in change.scenery or not part.words[-1].startswith("/"):
                first.append(part)
        elif part in new.command.jobs and part.then == "&&" and name_of(part) not in old_jobs:
            first.append(part)
    return runnable(first + pipeline)


def _shown(change: Change) -> str:
    return code(example(change), LONGEST_EXAMPLE)


def _swap(right: str, wrong: str) -> Remedy:
    return Remedy(INSTEAD, [right], f"Use {code(right)} in place of {code(wrong)}")


def _without(change: Change, flags: list[str]) -> Remedy:
    keys = [WITHOUT + shape(flag) for flag in flags]
    if flags and len(change.new_flags) == 1:
        right, wrong = f"{change.new.name} {change.new_flags[0]}", " ".join([change.old.name, *flags])
        advice = _swap(right, wrong).advice
    else:
        advice = f"Run {code(change.trail.call)} without {code(' '.join(flags))}"
    return Remedy(INSTEAD, keys + change.new_flags[:1] if keys else [], advice)


def _what_is_new(change: Change) -> list[str]:
    keys = [runnable([part]) for part in change.scenery]
    # A setting is the same remedy whether it is exported or put in front.
    keys += [shape(word) for part in change.scenery for word in part.words if re.match(r"\w+=", word)]
    if change.trail.in_scratch and not change.same_program:
        keys.append(_new_runner(change))
    elif change.is_renamed and not change.trail.in_scratch:
        keys += [change.new.name, _gist(change)]
    else:
        for word in change.added:
            if re.match(FLAG_OR_SETTING, word) or word in change.gained or word == "":
                keys.append(shape(word))
    if "sudo" in change.added:
        keys.append("sudo")
    return list(dict.fromkeys(keys))[:MOST_KEYS]


def _gist(change: Change) -> str:
    """What other runs' tries will share with this one: its script, or its words up to the first new one."""
    words = change.new.name.split()
    if is_interpreter(change.new.part) and len(words) > 1 and is_path(words[1]):
        return file_name(words[1]) if words[1].removeprefix("./") in change.added else words[0]
    if is_path(words[0]) or not change.same_program:
        return file_name(words[0])
    return _heads(change)[0]


def _heads(change: Change) -> tuple[str, str]:
    """The new name and the old, without the last words that both tries have."""
    new, old = change.new.name.split(), change.old.name.split()
    # One may be the other with something in front.
    if old[0] in new[1:]:
        return " ".join(new[: new.index(old[0], 1) + 1]), old[0]
    if new[0] in old[1:]:
        return new[0], " ".join(old[: old.index(new[0], 1) + 1])
    while len(new) > 1 and new[-1] in change.old.words:
        new.pop()
    while len(old) > 1 and old[-1] in change.new.words:
        old.pop()
    return " ".join(new), " ".join(old)


def _new_runner(change: Change) -> str:
    """What runs a scratch script now."""
    return " ".join(word for word in change.new.words[:4] if word in change.added and " " not in word)


def _advice(change: Change) -> str:
    old, new, name = change.old, change.new, code(change.trail.call)
    flags = " ".join(flag for flag in change.new_flags if " " not in flag)
    if change.trail.in_scratch and not change.same_program:
        return _swap(_new_runner(change), old.part.call[0]).advice
    if change.scenery and old.words == new.words:
        return f"Run {code(runnable(change.scenery), LONGEST_EXAMPLE)} before {name}"
    if change.trail.in_scratch:
        return f"Run {name} with {code(flags or ' '.join(change.added))}"
    # A longer command names one task's own things, and is only an example.
    if len(old.words) > 2 or any(map(is_path, old.operands)):
        right, wrong = _heads(change)
        if change.is_renamed and right != wrong and not (change.is_other_start and change.same_program):
            swap = _swap(right, wrong).advice
            return swap if example(change) == right else f"{swap}, as in {_shown(change)}"
        if not change.lost:
            how = f"with {code(flags)}, as in" if flags and not change.scenery else "as in"
            return f"Run {name} {how} {_shown(change)}"
    return f"Use {_shown(change)} in place of {code(runnable([old.part]))}"
