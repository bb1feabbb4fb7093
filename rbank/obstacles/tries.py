"""Two tries at a shell command, and how the later one differs from the one that failed."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import pairwise

from rbank.obstacles.likeness import is_one_slip_apart
from rbank.obstacles.paths import file_name, is_configuration, is_other_place, is_path
from rbank.obstacles.trail import Trail, plain_words
from rbank.transcripts.command import (
    INTERPRETER,
    RECENT,
    Command,
    is_interpreter,
    is_scenery,
    name_of,
    only_looks,
    purpose_of,
)
from rbank.transcripts.shell import SimpleCommand

# Any flag but those that are known to stand alone.
TAKES_VALUE = r"(?!--$|-[yUDgqvxsnr]+$|--(?:save-)?dev$|--upgrade$|.*=)-"
FLAG_OR_SETTING = r"[-+]\D|\w+="
STARTS_A_FILE = rf"{INTERPRETER}|(?:tsx|ts-node|bun|deno)$"
# What the name of any test, or of any way to run one, may hold.
ANY_TESTS = r"\w*tests?|specs?|run|\w{0,3}"
WANTS_MORE = r"(?i)required|missing|usage|specify|upstream|no (?:input|target)"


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
        found = []
        for before, word in zip(["", *self.arguments], self.arguments, strict=False):
            is_value = re.match(TAKES_VALUE, before) and not is_path(word)
            if word and not re.match(r"[-+]|\w+=", word) and not is_value:
                found.append(word)
        return found


@lru_cache(RECENT)
def tries_in(command: Command) -> list[Try]:
    return [Try(command, part) for part in command.parts if not is_scenery(part)]


class Change:
    def __init__(self, trail: Trail, old: Try, new: Try) -> None:
        self.trail, self.failure, self.old, self.new = trail, trail.failure, old, new
        self.dropped = [word for word in old.words if word not in new.words]
        self.added = [word for word in new.words if word not in old.words]
        # The operands among them.
        self.lost = [word for word in old.operands if word in self.dropped]
        self.gained = [word for word in new.operands if word in self.added]
        if not self.lost:
            # A new word after a new flag is that flag's value.
            pairs = pairwise(new.words)
            values = [word for flag, word in pairs if flag.startswith("-") and flag in self.added]
            self.gained = [word for word in self.gained if word not in values or self._is_checked(word)]
        # A `cd` that is left out is no change: the shell may still be there.
        old_scenery = [part.words for part in old.scenery]
        self.scenery = [part for part in new.scenery if part.words not in old_scenery]

    def _is_checked(self, word: str) -> bool:
        """Whether a path after a flag is rather what a test or a linter is to check."""
        if not is_path(word) or is_configuration(word) or self.failure.is_wrong_call:
            return False
        if self.old.purpose == "test":
            return "." not in file_name(word) or re.search("(?i)test|spec", file_name(word)) is not None
        return self.old.purpose == "lint"

    @cached_property
    def same_program(self) -> bool:
        """An interpreter is not the same program once it runs something else for a module that it lacks."""
        old, new = self.old.part.call, self.new.part.call
        if self.failure.missing in self.dropped and self.failure.missing in old:
            return False
        return old[0].removeprefix("./") == new[0].removeprefix("./")

    def blames(self, word: str) -> bool:
        """Whether the error names this word of the failed try."""
        name = file_name(word)
        if len(name) < 2 or word.startswith("-") or name not in self.failure.line:
            return False
        return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self.failure.line) is not None

    def blames_any(self, words: Iterable[str]) -> bool:
        return any(map(self.blames, words))

    @property
    def shares_object(self) -> bool:
        return not set(self.old.operands[-2:]).isdisjoint(self.new.operands)

    @property
    def wanted_more(self) -> bool:
        """Whether the error asks for an argument that the failed try lacked."""
        if self.failure.says_not_there and self.blames_any(self.gained):
            return True
        return re.search(WANTS_MORE, self.failure.line) is not None

    @property
    def is_other_name(self) -> bool:
        """Only one word is changed, and it is the one that the error names."""
        is_one_word = len(self.lost) == len(self.gained) == len(self.dropped) == len(self.added) == 1
        if not is_one_word or not self.same_program or not self.blames(self.lost[0]):
            return False
        # The name of a branch may have a slash.
        return self.old.part.program == "git" or not is_path(self.lost[0])

    @property
    def is_other_start(self) -> bool:
        """The same file is started by another interpreter, or as a module."""
        old, new = self.old, self.new
        if self.trail.in_scratch or not is_interpreter(old.part) or not old.arguments:
            return False
        if self.same_program:
            module = old.arguments[0].rpartition(".")[0].replace("/", ".")
            return new.arguments[:2] == ["-m", module]
        has_the_same_arguments = new.arguments[-len(old.arguments) :] == old.arguments
        return has_the_same_arguments and any(re.match(STARTS_A_FILE, word) for word in new.part.call[:2])

    @property
    def is_other_runner(self) -> bool:
        """Another command runs the same tests."""
        if not self.old.purpose == self.new.purpose == "test" or not self.is_renamed:
            return False
        only_launches = self.old.part.program == "npx" or is_interpreter(self.old.part)
        if self.failure.had_no_connection or (self.same_program and not only_launches):
            # Another task of one program, or one that needs no service, runs other tests of that name.
            return False
        return not _subjects(self.old).isdisjoint(_subjects(self.new))

    @property
    def is_from_its_folder(self) -> bool:
        """The same files, named from the folder that it has now gone into."""
        folders = [part.words[-1] for part in self.scenery if part.program == "cd"]
        if not folders or not self.lost or not self.same_program:
            return False
        inside = [file_name(folders[-1]), *(f"{file_name(folders[-1])}/{word}" for word in self.gained)]
        return all(word.rstrip("/") in inside for word in self.lost)

    @property
    def sets_variable(self) -> bool:
        words = self.added + [word for part in self.scenery for word in part.words]
        return any(re.match(r"\w+=", word) for word in words)

    @property
    def is_renamed(self) -> bool:
        """Whether it is another command. A name also grows or shrinks when only a flag is moved."""
        if self.old.name == self.new.name:
            return False
        names = [word.removeprefix("./") for word in f"{self.old.name} {self.new.name}".split()]
        return any(word in self.dropped or word in self.added for word in names)

    @property
    def is_versioned_name(self) -> bool:
        """The missing program is there with its version in its name, whatever it was then given to do."""
        missing, program = self.failure.missing, self.new.part.program
        if not missing or not program.startswith(missing):
            return False
        return re.fullmatch(r"-?\d[\d.]*", program.removeprefix(missing)) is not None

    @property
    def is_moved_file(self) -> bool:
        if len(self.lost) != 1 or len(self.gained) != 1 or not self.failure.says_not_there:
            return False
        wrong, right = self.lost[0], self.gained[0]
        return is_path(wrong) and self.blames(wrong) and is_other_place(wrong, right)

    @cached_property
    def other_folder(self) -> tuple[str, str] | None:
        """The folder where a file was denied, and the one where it was then allowed."""
        if not self.failure.is_denial:
            return None
        allowed = {file_name(path): path for path in (*self.gained, *self.new.part.targets) if "/" in path}
        for wrong in (*self.lost, *self.old.part.targets):
            right = allowed.get(file_name(wrong), wrong)
            if "/" in wrong and right != wrong and self.blames(wrong):
                return wrong.rpartition("/")[0] + "/", right.rpartition("/")[0] + "/"
        return None

    @property
    def is_quoted(self) -> bool:
        """The words are the same, and one that the error names has gained quotes."""
        if self.dropped or self.added:
            return False
        bare = [word for word in self.old.part.typed if word not in self.new.part.typed]
        return any(word in self.failure.line and word in self.new.part.words for word in bare)

    @property
    def is_typo(self) -> bool:
        """One slip of the fingers. A digit or a first letter makes another program: python3, pnpm."""
        if len(self.dropped) != 1 or len(self.added) != 1 or len(self.dropped[0]) < 3:
            return False
        wrong, right = re.sub(r"[\d.]", "", self.dropped[0]), re.sub(r"[\d.]", "", self.added[0])
        if wrong == right[1:] or wrong[1:] == right or f"./{self.added[0]}" in self.new.part.words:
            return False
        return is_one_slip_apart(wrong, right)

    @cached_property
    def rejected_flags(self) -> list[str]:
        """The dropped flags that the error names, as `--stat` or as `option -- P`."""
        if not self.same_program:
            return []
        if self.failure.missing and self.failure.missing in self.dropped:
            # A wrapper such as `timeout` that this system lacks.
            return [self.failure.missing]
        named = re.findall(r"(?<![\w-])--?[\w-]+", self.failure.line)
        letters = re.findall(r"option -- '?(\w)\b", self.failure.line)
        found = []
        # Even one that only changes what is shown may be unknown to this program.
        for flag in self.old.part.words:
            if not flag.startswith("-") or flag in self.new.part.words:
                continue
            has_letter = not flag.startswith("--") and any(letter in flag for letter in letters)
            if has_letter or flag.partition("=")[0] in named:
                found.append(flag)
        return found

    @property
    def dropped_flags(self) -> list[str]:
        return [word for word in self.dropped if word.startswith("-")]

    @cached_property
    def new_flags(self) -> list[str]:
        """Flags and settings that the failed try lacked. To a program that only shows, none is cosmetic."""
        words = self.new.part.words if only_looks(self.new.part) else self.added
        fresh = [word for word in words if word not in self.old.part.words]
        return [word for word in dict.fromkeys(fresh) if re.match(FLAG_OR_SETTING, word)]


def _subjects(tried: Try) -> set[str]:
    """The last name in each of its paths or modules, such as `cart` in `tests/cart.test.js`."""
    subjects = set()
    for word in tried.arguments:
        names = [name for name in re.split(r"[/._:]+", word) if not re.fullmatch(ANY_TESTS, name)]
        if names and not word.startswith("-"):
            subjects.add(names[-1])
    return subjects


def shape(word: str) -> str:
    """A word without what differs from task to task."""
    if word.startswith("-"):
        return word.partition("=")[0]
    if re.match(r"\w+=", word):
        return word.partition("=")[0] + "="
    if "::" in word:
        return "::"
    return re.sub(r"\d+", "#", word)[:100] or "''"
