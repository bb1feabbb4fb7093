"""Tells another try at the job that failed from the run's next piece of work."""

import re

from rbank.obstacles.likeness import partial_likeness
from rbank.obstacles.paths import file_name, is_path
from rbank.obstacles.tries import Change, shape
from rbank.transcripts.command import CHECKS, only_asks, only_looks
from rbank.transcripts.failure import Cause

# Of 100: how much of one name must be found in another for the two to name one thing.
ALIKE = 70


def is_same_job(change: Change) -> bool:
    """Whether the words of the two tries show that they are after one thing."""
    if change.is_versioned_name and not only_asks(change.new.part):
        return True
    if not _is_same_kind(change):
        return False
    if change.is_other_start or change.is_other_runner or change.is_from_its_folder:
        return True
    return _keeps_its_object(change) if change.same_program else _takes_over(change)


def is_stand_in(change: Change) -> bool:
    """A check that could not start, and another check. Only its coming next links the two."""
    old, new = change.old, change.new
    if change.failure.cause is not Cause.SETTING or not _is_same_kind(change):
        return False
    if change.same_program:
        # One of the project's own tasks for another, such as `make check` for `make lint`.
        is_unknown_task = change.failure.is_wrong_call and change.blames_any(change.lost)
        return is_unknown_task and change.is_renamed and old.purpose in CHECKS and new.purpose in CHECKS
    return change.blames_any(old.words[:3]) and old.purpose == new.purpose != ""


def _is_same_kind(change: Change) -> bool:
    old, new = change.old, change.new
    if only_asks(new.part) and not only_asks(old.part):
        return False
    is_namesake = change.failure.missing == old.part.program and _are_alike(
        old.part.program, new.part.program
    )
    if only_looks(old.part) != only_looks(new.part) and not is_namesake:
        return False
    if change.trail.run.is_scratch(new.part) != change.trail.in_scratch:
        return False
    if old.name == new.name and old.purpose != new.purpose and change.trail.retry:
        # The program did another of its jobs, and then the first one worked.
        return False
    return old.purpose == new.purpose or {"install", "format"}.isdisjoint((old.purpose, new.purpose))


def _takes_over(change: Change) -> bool:
    """Whether another program does the work of the one that failed."""
    old, new, failure = change.old, change.new, change.failure
    if old.part.program in map(file_name, new.part.call):
        # Another program was put in front of it. If it then ran by itself, that was `chmod` or the like.
        is_only_handled = change.trail.retry is not None and old.part.call[0] != old.part.program
        return not is_only_handled and (not change.lost or failure.missing == old.part.program)
    if new.command.edited_paths and not old.command.edited_paths:
        return False
    if old.arguments and old.arguments == new.arguments[-len(old.arguments) :]:
        is_twin = old.arguments == new.arguments and _are_alike(old.part.program, new.part.program)
        # Many programs take one file, but few take the same two verbs.
        has_verbs = sum(not is_path(word) for word in old.operands) > 1
        is_linked = is_twin or has_verbs or bool(old.purpose) or change.blames(old.part.program)
        return is_linked and failure.cause is not Cause.BUG
    if old.purpose == new.purpose == "install" and old.operands == new.operands:
        return failure.cause is not Cause.BUG
    # A rival takes over only from a program that could not do the job at all.
    if failure.cause is not Cause.SETTING or not change.shares_object:
        return False
    if only_looks(old.part):
        return failure.missing == old.part.program
    return change.blames_any(old.words[:3]) or old.purpose == new.purpose == "install"


def _keeps_its_object(change: Change) -> bool:
    """Flags and settings may change freely, and what it works on only if the error is about that."""
    old, new, failure = change.old, change.new, change.failure
    if change.other_folder:
        return True
    if change.trail.in_scratch:
        return not change.lost and not any(word.startswith("-") for word in change.added)
    if change.rejected_flags:
        return old.name.split()[:2] == new.name.split()[:2]
    if old.purpose == "install" and "." in change.dropped:
        # The project itself was given up for some package.
        return False
    if not change.lost:
        return not change.gained or failure.timed_out or change.wanted_more
    if not change.gained:
        # A check that is given no file takes them all.
        lost_files = all(re.search(r"\.[a-z]{1,4}$", word) for word in change.lost)
        return lost_files and bool(change.new_flags) and not change.is_renamed
    return _is_same_object(change)


def _is_same_object(change: Change) -> bool:
    """Whether the operands that were gained stand for the first that was lost."""
    old, new, lost = change.old, change.new, change.lost[0]
    if change.failure.timed_out:
        return any(word.startswith(lost.rstrip("/.")) for word in change.gained)
    is_alike = _are_alike(lost, " ".join(change.gained))
    if old.purpose == "install":
        # A package that cannot be had is often followed by some other that can.
        return is_alike
    if is_path(lost):
        return change.is_moved_file or _is_other_route(lost, change.gained[0]) or is_other_script(change)
    if not change.blames(lost):
        return False
    verbs = old.arguments[: 2 if old.arguments[0] == "run" else 1]
    if lost not in verbs:
        return all(map(change.blames, change.lost))
    # Another verb is another job, unless the first does not exist and the second is like it.
    if change.failure.cause is Cause.SETTING:
        return is_alike or old.purpose == new.purpose != ""
    return is_alike and change.failure.cause is Cause.OTHER


def is_other_script(change: Change) -> bool:
    """The script is not there, and another does the same to the same thing."""
    old, new = change.old, change.new
    is_absent = change.failure.says_not_there and change.blames_any(old.name.split()[1:2])
    return is_absent and change.is_renamed and change.shares_object and old.purpose == new.purpose != ""


def _is_other_route(old: str, new: str) -> bool:
    """The same id, asked for at another address."""
    ids = set(re.findall(r"\d{4,}", old)) & set(re.findall(r"\d{4,}", new))
    return bool(ids) and shape(old) != shape(new)


def _are_alike(one: str, other: str) -> bool:
    return partial_likeness(one[:200].lower(), other[:200].lower()) >= ALIKE
