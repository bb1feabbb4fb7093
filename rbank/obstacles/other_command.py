"""The remedy of running something else: another program, or the same one in another way."""

from collections.abc import Iterator

from rbank.obstacles.command_advice import LONGEST_EXAMPLE, example, remedy_for
from rbank.obstacles.false_pass import checks_less, hides_result
from rbank.obstacles.paths import file_name
from rbank.obstacles.record import Remedy
from rbank.obstacles.same_job import is_other_script, is_same_job, is_stand_in
from rbank.obstacles.trail import Trail
from rbank.obstacles.tries import Change, Try, tries_in
from rbank.transcripts.command import only_looks
from rbank.transcripts.failure import Cause
from rbank.transcripts.step import Step

MOST_TRIES = 3
MOST_CHANGES = 8


def other_commands(trail: Trail) -> Iterator[tuple[Step, Remedy]]:
    """The first few tries at the same job that got past the failure."""
    if trail.culprit is None or trail.step.safe_command is None or trail.failure.cause is Cause.RULE:
        return
    old, found = Try(trail.step.safe_command, trail.culprit), 0
    for between, step in trail.later():
        if step.safe_command is None or not trail.is_past(step):
            continue
        for new in tries_in(step.safe_command):
            change = Change(trail, old, new)
            if not is_same_job(change):
                stands_in = not found and is_stand_in(change) and not any(map(trail.run.gets_on, between))
                if not stands_in:
                    continue
            if hides_result(change.new, step):
                continue
            remedy = remedy_for(change)
            code_changed = trail.code_changed(between) or step.safe_command.rewrites_files
            if not remedy.keys:
                # It worked unchanged, so nothing later is its remedy.
                return
            if _can_be_the_cure(change, code_changed):
                remedy.proven = not found and _is_proof(change, code_changed, step.worked)
                yield step, remedy
                found += 1
                break
        if found == MOST_TRIES:
            return


def _can_be_the_cure(change: Change, code_changed: bool) -> bool:
    cause = change.failure.cause
    if len(example(change)) > LONGEST_EXAMPLE and not change.is_versioned_name:
        return False
    if change.failure.is_outage:
        return False
    if change.failure.timed_out or change.is_moved_file or change.is_quoted or is_other_script(change):
        return True
    if change.is_other_name:
        return True
    if not code_changed and (change.is_other_start or change.is_other_runner):
        return True
    if cause is Cause.SLIP or checks_less(change):
        return False
    if cause is Cause.SETTING:
        return True
    if code_changed or only_looks(change.old.part):
        return False
    if cause is Cause.BUG:
        # With no edit, only a setting can mend a failing test.
        return not change.lost and not change.gained and change.old.purpose == change.new.purpose
    return True


def _is_proof(change: Change, code_changed: bool, worked: bool) -> bool:
    """Whether this run is enough. If not, other runs must agree with it."""
    old, new = change.old, change.new
    if change.is_versioned_name:
        return True
    if change.is_moved_file:
        return file_name(change.lost[0]) == file_name(change.gained[0])
    is_guess = only_looks(old.part) or change.failure.cause in (Cause.SLIP, Cause.BUG)
    if change.is_other_name and (is_guess or code_changed) and change.failure.cause is not Cause.SETTING:
        # Most wrong names belong to one task.
        return False
    if change.is_typo or len(change.dropped) + len(change.added) > MOST_CHANGES:
        return False
    if change.failure.is_test_failure and not change.sets_variable:
        # Tests also fail and pass by chance.
        return False
    if change.dropped_flags and not change.rejected_flags and not change.added and new.part.then == "|":
        # Without the flag it may only have printed less of the same trouble.
        return False
    if not worked and not change.failure.missing:
        return False
    if old.purpose != new.purpose and change.lost and (old.purpose or not change.same_program):
        return False
    if change.trail.in_scratch and (code_changed or old.part.call[-1] != new.part.call[-1]):
        return False
    if only_looks(old.part) and not change.same_program and len(old.arguments) < 2:
        # Many programs look at one file, each for its own reason.
        return False
    # Edited code may simply have stopped needing what was missing.
    return not code_changed or change.blames_any(old.words)
