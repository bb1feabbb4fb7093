"""The remedy of running something else: another program, or the same one in another way."""

import re
from collections.abc import Iterator
from functools import cached_property

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from rbank.obstacles.quotes import code, runnable
from rbank.obstacles.record import INSTEAD, WITHOUT, Remedy
from rbank.obstacles.trail import Trail, file_name, is_other_place, is_path, plain_words
from rbank.transcripts.command import Command, is_scenery, name_of, only_asks, only_looks, purpose_of
from rbank.transcripts.failure import Cause
from rbank.transcripts.shell import SimpleCommand
from rbank.transcripts.step import Step

MOST_TRIES = 3
MOST_CHANGES = 8
LONGEST_EXAMPLE = 200
# Of 100: how much of one name must be found in another for the two to name one thing.
ALIKE = 70
# They pick which tests run, so a pass with them does not show that the failure is gone.
SELECTOR = (
    r"(?:-k|-m|-t|-g|-run|-skip|-short|--(?:deselect|ignore|exclude|grep|filter|skip|lf|only|test(?:Name"
    r"|Path)|update|no-fail|exit-zero|passWith)\S*|-u)$"
)
QUOTES = "in quotes"
WANTS_MORE = r"(?i)required|missing|usage|specify|upstream|no (?:input|target)"


def other_commands(trail: Trail) -> Iterator[tuple[Step, Remedy]]:
    """The first few tries at the same job that got past the failure."""
    if trail.culprit is None or trail.step.safe_command is None or trail.failure.rule:
        return
    old, found = Try(trail.step.safe_command, trail.culprit), 0
    for between, step in trail.later():
        if step.safe_command is None or not trail.is_past(step):
            continue
        for part in step.safe_command.parts:
            change = Change(trail, old, Try(step.safe_command, part))
            if is_scenery(part) or not change.is_same_job:
                continue
            if not change.keys:
                # It worked unchanged, so nothing later is its remedy.
                return
            if change.can_be_the_cure(trail.code_changed(between)):
                is_proven = not found and change.is_proof(trail.code_changed(between), step.worked)
                yield step, Remedy(INSTEAD, change.keys, change.advice(), is_proven)
                found += 1
                break
        if found == MOST_TRIES:
            return


class Try:
    """One part of a command, with the parts before it that set its scene."""

    def __init__(self, command: Command, part: SimpleCommand) -> None:
        self.command, self.part = command, part
        self.name, self.purpose = name_of(part), purpose_of(part)
        self.scenery = command.scenery_of(part)
        self.words = plain_words(part)
        self.arguments = [word.removeprefix("./") for word in part.call[1:]]

    @cached_property
    def operands(self) -> list[str]:
        """The arguments that are neither flags nor, by the look of it, their values."""
        takes_value = r"(?!--$|-[yUDgqvxsnr]+$|--(?:save-)?dev$|--upgrade$|.*=)-"
        found = []
        for before, word in zip(["", *self.arguments], self.arguments, strict=False):
            is_value = re.match(takes_value, before) and not is_path(word)
            if word and not re.match(r"-|\w+=", word) and not is_value:
                found.append(word)
        return found


class Change:
    """How a later try differs from the one that failed."""

    def __init__(self, trail: Trail, old: Try, new: Try) -> None:
        self.trail, self.failure, self.old, self.new = trail, trail.failure, old, new
        self.dropped = [word for word in old.words if word not in new.words]
        self.added = [word for word in new.words if word not in old.words]
        # A `cd` that is left out is no change: the shell may still be there.
        self.scenery = [part for part in new.scenery if part.words not in (p.words for p in old.scenery)]
        self.same_program = old.part.call[0].removeprefix("./") == new.part.call[0].removeprefix("./")
        self.lost = [word for word in old.operands if word in self.dropped]
        self.gained = [word for word in new.operands if word in self.added]

    @cached_property
    def is_same_job(self) -> bool:
        old, new = self.old, self.new
        if only_asks(new.part) and not only_asks(old.part):
            return False
        if self._is_other_name():
            return True
        if (
            only_looks(old.part) != only_looks(new.part)
            or self.trail.run.is_scratch(new.part) != self.trail.in_scratch
        ):
            return False
        if old.purpose != new.purpose and {"install", "format"} & {old.purpose, new.purpose}:
            return False
        if self.same_program:
            return self._keeps_its_object()
        if old.part.program in map(file_name, new.part.call):
            # Another program was put in front of it. If it then ran by itself, that was `chmod` or the like.
            is_only_handled = self.trail.retry is not None and old.part.call[0] != old.part.program
            return not is_only_handled and (not self.lost or self.failure.missing == old.part.program)
        if new.command.edited_paths and not old.command.edited_paths:
            return False
        if old.arguments and old.arguments == new.arguments[-len(old.arguments) :]:
            return self.failure.cause is not Cause.BUG and (
                bool(old.purpose) or self._blames([old.part.program])
            )
        # A rival program takes over only from one that could not do the job at all.
        could_not_start = self.failure.cause is Cause.SETTING and self._blames_any(old.words[:3])
        shares_object = not set(old.operands[-2:]).isdisjoint(new.operands)
        if only_looks(old.part):
            return could_not_start and shares_object and self.failure.missing == old.part.program
        return could_not_start and (shares_object or old.purpose == new.purpose != "")

    @cached_property
    def rejected_flags(self) -> list[str]:
        """The dropped flags that the error names, as `--stat` or as `option -- P`."""
        named = set(re.findall(r"(?<![\w-])--?[\w-]+", self.failure.line))
        letters = re.findall(r"option -- '?(\w)\b", self.failure.line)
        flags = [word for word in self.dropped if word.startswith("-")]
        if self.failure.missing and self.failure.missing in self.dropped and self.same_program:
            # A wrapper such as `timeout` that this system lacks.
            return [self.failure.missing]
        return [
            flag
            for flag in flags
            if flag.partition("=")[0] in named or (flag[1:2] != "-" and any(each in flag for each in letters))
        ]

    @cached_property
    def new_flags(self) -> list[str]:
        """Flags and settings that the failed try lacked, with those that would otherwise be cosmetic."""
        words = self.new.part.words if self.rejected_flags else self.added
        fresh = (word for word in words if word not in self.old.part.words and re.match(r"-\D|\w+=", word))
        return list(dict.fromkeys(fresh))

    @cached_property
    def keys(self) -> list[str]:
        if self.rejected_flags and self.same_program:
            return [WITHOUT + _shape(flag) for flag in self.rejected_flags] + self.new_flags[:1]
        if self._is_moved_file():
            return self.gained
        if not self.dropped and not self.added and self._needed_quotes():
            return [QUOTES]
        keys = [runnable([part]) for part in self.scenery]
        # A setting is the same remedy whether it is exported or put in front.
        keys += [_shape(word) for part in self.scenery for word in part.words if re.match(r"\w+=", word)]
        if self.old.name != self.new.name and not (self.same_program and self.trail.in_scratch):
            keys.append(self._new_name())
        else:
            keys += [
                _shape(word) for word in self.added if re.match(r"-\D|\w+=|$", word) or word in self.gained
            ]
        if "sudo" in self.added:
            keys.append("sudo")
        if not keys and not self.trail.in_scratch:
            keys = [WITHOUT + _shape(word) for word in self.dropped if word.startswith("-")]
        return list(dict.fromkeys(keys))[:MOST_CHANGES]

    def can_be_the_cure(self, code_changed: bool) -> bool:
        if len(self._example()) > LONGEST_EXAMPLE and not self._is_other_name():
            return False
        if self.failure.timed_out or self._is_moved_file() or self.keys == [QUOTES]:
            return True
        if (self._narrows() and not self.rejected_flags) or self._is_typo():
            return False
        if self.failure.cause is Cause.SLIP or (
            only_looks(self.old.part) and self.failure.cause is not Cause.SETTING
        ):
            return False
        if self.failure.cause is Cause.BUG:
            # With no edit, only a setting can mend a failing test.
            return (
                not code_changed
                and not self.lost
                and not self.gained
                and self.old.purpose == self.new.purpose
            )
        return self.failure.cause is Cause.SETTING or not code_changed

    def is_proof(self, code_changed: bool, worked: bool) -> bool:
        if self._is_other_name():
            return True
        if self._is_moved_file():
            return file_name(self.lost[0]) == file_name(self.gained[0])
        if len(self.dropped) + len(self.added) > MOST_CHANGES or not (worked or self.failure.missing):
            return False
        if self.old.purpose != self.new.purpose and not self.same_program and self.lost:
            return False
        if self.trail.in_scratch and (code_changed or self.old.part.call[-1] != self.new.part.call[-1]):
            return False
        if only_looks(self.old.part) and not self.same_program and len(self.old.arguments) < 2:
            # Many programs look at one file, each for its own reason.
            return False
        # Edited code may simply have stopped needing what was missing.
        return not code_changed or self._blames_any(self.old.words)

    def advice(self) -> str:
        old, new, name = self.old, self.new, code(self.trail.call)
        if self._is_other_name() or (self.trail.in_scratch and not self.same_program):
            return f"Use {code(self._new_name())} in place of {code(old.part.program)}"
        if self._is_moved_file():
            return f"Use {code(self.gained[0])} in place of {code(self.lost[0])}"
        example = code(self._example(), LONGEST_EXAMPLE)
        flags = " ".join(self.new_flags)
        if self.keys[0].startswith(WITHOUT):
            dropped = self.rejected_flags or [word for word in self.dropped if word.startswith("-")]
            if len(self.new_flags) == 1:
                return f"Use {code(f'{new.name} {flags}')} in place of {code(' '.join([old.name, *dropped]))}"
            return f"Run {name} without {code(' '.join(dropped))}"
        if self.keys == [QUOTES]:
            return f"Put arguments with special characters in quotes, as in {example}"
        if self.scenery and old.words == new.words:
            return f"Run {code(runnable(self.scenery), LONGEST_EXAMPLE)} before {name}"
        if self.trail.in_scratch:
            return f"Run {name} with {code(flags or ' '.join(self.added))}"
        # A command that names one task's files is only an example.
        if not any(is_path(word) and word not in self.lost for word in old.operands):
            return f"Use {example} in place of {code(runnable([old.part]))}"
        if old.name != new.name:
            return f"Use {code(new.name)} in place of {name}, as in {example}"
        return f"Run {name} with {code(flags)}, as in {example}" if flags else f"Run {name} as in {example}"

    def _example(self) -> str:
        """The new try, after whatever its command does first that the old one did not."""
        old, new = self.old.command, self.new.command
        known = {name_of(job) for job in old.jobs}
        earlier = new.parts[: new.parts.index(self.new.part)]
        # A folder that both tries started from by its full path is one machine's own.
        scenery = [
            part for part in self.new.scenery if part in self.scenery or not part.words[-1].startswith("/")
        ]
        first = [job for job in earlier if job in new.jobs and job.then == "&&" and name_of(job) not in known]
        return runnable(
            [part for part in earlier if part in first or part in scenery] + new.pipeline_of(self.new.part)
        )

    def _new_name(self) -> str:
        """For a script, only what runs it."""
        if self._is_other_name():
            return self.new.part.program
        if self.trail.in_scratch:
            return " ".join(word for word in self.new.words[:4] if word in self.added and " " not in word)
        return self.new.name

    def _is_other_name(self) -> bool:
        """The missing program is there with its version in its name, whatever it was then given to do."""
        missing = self.failure.missing
        return bool(missing) and bool(re.fullmatch(rf"{re.escape(missing)}-?\d[\d.]*", self.new.part.program))

    def _keeps_its_object(self) -> bool:
        """Flags and settings may change freely, and what it works on only if the error is about that."""
        if self.trail.in_scratch:
            return not self.lost and not any(word.startswith("-") for word in self.added)
        if self.rejected_flags:
            return self.old.name.split()[:2] == self.new.name.split()[:2]
        if not self.lost:
            return not self.gained or self.failure.timed_out or bool(re.search(WANTS_MORE, self.failure.line))
        if not self.gained:
            return False
        if self.failure.timed_out:
            return any(word.startswith(self.lost[0].rstrip("/.")) for word in self.gained)
        is_alike = fuzz.partial_ratio(self.lost[0].lower(), " ".join(self.gained).lower()) >= ALIKE
        if self.old.purpose == "install":
            # A package that cannot be had is often followed by some other that can.
            return is_alike
        if is_path(self.lost[0]):
            return self._is_moved_file() or self._is_other_route()
        if not self._blames(self.lost):
            return False
        if self.lost[0] not in self.old.arguments[: 2 if self.old.arguments[0] == "run" else 1]:
            return True
        # Another verb is another job, unless the first does not exist and the second is like it.
        return self.failure.cause is Cause.SETTING and (
            is_alike or self.old.purpose == self.new.purpose != ""
        )

    def _is_moved_file(self) -> bool:
        if len(self.lost) != 1 or len(self.gained) != 1 or not self.failure.says_not_there:
            return False
        wrong, right = self.lost[0], self.gained[0]
        return is_path(wrong) and self._blames([wrong]) and is_other_place(wrong, right)

    def _is_other_route(self) -> bool:
        """The same id, asked for at another address."""
        ids = set(re.findall(r"\d{4,}", self.lost[0])) & set(re.findall(r"\d{4,}", self.gained[0]))
        return bool(ids) and _shape(self.lost[0]) != _shape(self.gained[0])

    def _needed_quotes(self) -> bool:
        bare = [word for word in self.old.part.typed if word not in self.new.part.typed]
        return bool(bare) and any(word in self.failure.line for word in bare)

    def _narrows(self) -> bool:
        if (
            self.old.purpose not in ("test", "lint")
            or not self.same_program
            or self.old.name != self.new.name
        ):
            return False
        return any(re.match(SELECTOR, word) or (word in self.gained) for word in self.added)

    def _is_typo(self) -> bool:
        """One slip of the fingers. A digit or a first letter makes another program: python3, pnpm."""
        if len(self.dropped) != 1 or len(self.added) != 1 or len(self.dropped[0]) < 3:
            return False
        wrong, right = re.sub(r"[\d.]", "", self.dropped[0]), re.sub(r"[\d.]", "", self.added[0])
        return wrong != right[1:] and wrong[1:] != right and OSA.distance(wrong, right) == 1

    def _blames(self, words: list[str]) -> bool:
        return all(file_name(word) in self.failure.line for word in words)

    def _blames_any(self, words: list[str]) -> bool:
        return any(self._blames([word]) for word in words if len(word) > 1 and not word.startswith("-"))


def _shape(word: str) -> str:
    """A word without what differs from task to task."""
    if re.match(r"-|\w+=", word):
        return re.sub("=.*", "=", word)
    if "::" in word:
        return "::"
    return re.sub(r"\d+", "#", word)[:100] or "''"
