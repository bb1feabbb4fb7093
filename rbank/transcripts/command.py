"""What a shell command is for, as far as its words tell."""

import re
from functools import cached_property, lru_cache

from rbank.transcripts.shell import SimpleCommand, simple_commands

# Longer than this is a program, not a command that a lesson could hand on.
LONGEST = 600
MOST_WORDS = 200
# They read, or tidy another command's output.
LOOKS = (
    r"(?:ls|ll|cat|head|tail|less|more|e?grep|rg|ag|find|fd|tree|pwd|wc|stat|file|du|df|nl|od|xxd|hexdump"
    r"|ldd|nm|strings"
    r"|diff|sed(?! -i)|awk|cut|tr|sort|uniq|jq|tee|xargs|echo|printf|true|false|test|\[+|sleep|date|ps|lsof"
    r"|env$|npm run$|printenv|which|type|whereis|command -v|man|uname|whoami|journalctl"
    r"|git (?:-C \S+ )?(?:status|diff|log|show|branch|blame|grep|remote|ls-\w+|rev-parse|check-\w+|tag$)"
    r"|(?:\S+ -m )?(?:pip3?|npm|pnpm|yarn|brew|conda|docker|kubectl|go|apt|apt-cache|gem)(?: compose)? "
    r"(?:list|ls|show|view|info|freeze|search|ps|logs|get pods|doc|env|why))(?: |$)"
)
# They ask about a command, and do not run it.
ASKING = (
    r"^(?:which|type|whereis|man|command -v|make -n) | (?:-h|-V|help|version)$"
    r"| --(?:help|version|dry-run|collect-only|list)(?: |$)"
)
INTERPRETER = r"(?:python|node|ruby|perl|php|bash|sh)[\d.]*$"
# They only set the scene for the command after them.
SETS_THE_SCENE = frozenset(("cd", "pushd", "export", "source", ".", "unset"))
SCENERY = SETS_THE_SCENE | {"popd", "set", "for", "done", "fi", "}"}
# The first that fits is the command's purpose.
PURPOSES = {
    "install": r"\b(?:pip3?|pipx|uv|poetry|pdm|conda|mamba|npm|pnpm|yarn|bun|apt|apt-get|apk|dnf|yum|brew|gem"
    r"|bundle|cargo|go|composer|dotnet|rustup|playwright|mise|nvm|corepack|make)(?: \S+){0,3}? "
    r"(?:install|i|ci|add|sync|get|tidy|download|restore|enable|deps)(?: |$)|^yarn$"
    r"|setup\.py (?:develop|install)",
    "format": r"\b(?:\w{0,4}fmt|format|prettier|black|isort)\b(?![/_.=])(?!.* --check)| --(?:fix|write)\b"
    r"|:fix\b",
    "lint": r"\b(?:\w*lint|ruff|flake8|clippy|vet|tsc|type-?check|mypy|pyright|rubocop|pre-commit)\b(?![/_.])"
    r"| --check\b",
    "test": r"\b(?:\w*tests?|e2e|check|jest|mocha|rspec|tox|phpunit)\b(?![/_])",
    "build": r"\b(?:build|compile)\b(?![/_.])|^(?:make|\S*(?:mvn|gradle)w?)\b"
    r"|^(?:g?cc|g\+\+|clang(?:\+\+)?|javac|rustc)(?: |$)",
}
CHECKS = ("lint", "test", "build")
# They hand the work on, and must not be done twice.
DELIVERS = (
    r"^git (?:-C \S+ )?(?:commit|push|merge|rebase|tag|checkout -b|switch -c)(?: |$)"
    r"|^gh (?:pr|release) (?:create|merge)\b|^(?:kubectl|terraform) apply\b|^docker push\b"
    r"|\b(?:deploy|migrate|publish)(?: |$)"
)
REWRITES = (
    r"\.write(?:_text|lines)?\(|writeFile|\bgit (?:apply|stash|checkout|restore|revert|reset)\b|\bpatch -"
)
# What follows these is a branch or a remote, and no further verb.
GIT_VERB = r"git (?:push|pull|fetch|checkout|switch|merge|rebase)(?= )"
# The options of an editing program whose value is the next word.
TAKES_VALUE = {"sed": ("-e", "-f"), "perl": ("-e", "-pe"), "touch": ("-d", "-t", "-r")}
# A run comes back to the same commands, and each is compared with many others. So many are remembered.
RECENT = 512


class Command:
    """Most commands are never looked at closely, so each fact is worked out when first asked for."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()

    @cached_property
    def parts(self) -> list[SimpleCommand]:
        return [part for part in self._pieces if part.words and part.call[0].strip()]

    @cached_property
    def _pieces(self) -> list[SimpleCommand]:
        """The parts, and any redirection that stands alone."""
        return list(simple_commands(self.text))

    @cached_property
    def jobs(self) -> list[SimpleCommand]:
        """The parts that do more than look or set the scene."""
        return [part for part in self.parts if not is_scenery(part) and not only_looks(part)]

    @cached_property
    def main(self) -> SimpleCommand | None:
        """The last job, else the first part that looks."""
        if self.jobs:
            return self.jobs[-1]
        return next((part for part in self.parts if not is_scenery(part)), None)

    @property
    def only_looks(self) -> bool:
        return self.main is not None and not self.jobs

    @cached_property
    def name(self) -> str:
        return name_of(self.main) if self.main else ""

    @cached_property
    def purpose(self) -> str:
        return purpose_of(self.main) if self.jobs and self.main else ""

    @cached_property
    def checks(self) -> bool:
        """Whether any part of it tests, lints or builds."""
        return any(purpose_of(job) in CHECKS for job in self.jobs)

    @property
    def delivers(self) -> bool:
        """Whether any part of it commits, publishes or deploys."""
        return any(re.search(DELIVERS, " ".join(job.call[:4])) for job in self.jobs)

    @cached_property
    def is_script(self) -> bool:
        """Whether it carries a program or a document of its own, which is written afresh each time."""
        if "<<" in self.text or len(self.text) > LONGEST:
            return True
        return self.main is not None and runs_inline_code(self.main)

    @cached_property
    def is_sprawling(self) -> bool:
        """Whether it has too many words to be compared with another, word by word."""
        return len(self.text) > LONGEST and sum(len(part.words) for part in self.parts) > MOST_WORDS

    @property
    def hides_exit_code(self) -> bool:
        """Whether a part can fail while the whole ends in 0, as behind `| tail` or `|| true`."""
        if not re.search(r"[|;\n]", self.text):
            return False
        return any(part.then != "&&" for part in self.parts[:-1])

    @cached_property
    def edited_paths(self) -> list[str]:
        """The targets of `>`, `>>`, tee, `sed -i`, `perl -i`, mv, cp, touch and rm, as written."""
        if not re.search(r">|\b(?:tee|sed|perl|mv|cp|touch|rm)\s", self.text):
            return []
        found: list[str] = []
        for part in self._pieces:
            found += [*part.targets, *_edited_operands(part)]
        return [path for path in dict.fromkeys(found) if _is_plain_path(path)]

    @cached_property
    def rewrites_files(self) -> bool:
        """Whether it changes files that it does not plainly name."""
        return re.search(REWRITES, self.text) is not None

    def pipeline_of(self, part: SimpleCommand) -> list[SimpleCommand]:
        """The part with those that feed it, and those that it feeds unless they only show its output."""
        start = at = end = self.parts.index(part)
        while start > 0 and self.parts[start - 1].then == "|":
            start -= 1
        while end + 1 < len(self.parts) and self.parts[end].then == "|":
            end += 1
        if only_looks(part):
            start = at
        if all(map(only_looks, self.parts[at + 1 : end + 1])):
            end = at
        return self.parts[start : end + 1]

    def scenery_of(self, part: SimpleCommand) -> list[SimpleCommand]:
        """The parts before this one that choose its folder or its environment."""
        earlier = self.parts[: self.parts.index(part)]
        return [each for each in earlier if each.call[0] in SETS_THE_SCENE]


@lru_cache(RECENT)
def parse_command(text: str) -> Command:
    """The same object for the same text, so that its facts are worked out once."""
    return Command(text)


def is_scenery(part: SimpleCommand) -> bool:
    first = part.call[0]
    return first in SCENERY or ("=" in first and re.match(r"\w+=", first) is not None)


@lru_cache(RECENT)
def only_looks(part: SimpleCommand) -> bool:
    if part.program == "find" and not {"-delete", "rm"}.isdisjoint(part.call):
        return False
    # A project's own `bin/test` is not the shell's `test`.
    program = part.program if part.call[0].startswith(("/bin/", "/usr/")) else part.call[0]
    return re.match(LOOKS, " ".join([program, *part.call[1:5]])) is not None


@lru_cache(RECENT)
def only_asks(part: SimpleCommand) -> bool:
    return re.search(ASKING, " ".join(part.call)) is not None


@lru_cache(RECENT)
def is_interpreter(part: SimpleCommand) -> bool:
    return re.match(INTERPRETER, part.program) is not None


def runs_inline_code(part: SimpleCommand) -> bool:
    if not is_interpreter(part):
        return False
    return len(part.call) == 1 or not {"-c", "-e", "-"}.isdisjoint(part.call[1:3])


@lru_cache(RECENT)
def name_of(part: SimpleCommand) -> str:
    """The program and what it was told to do, such as "npm run build" or "python -m pytest"."""
    words = [re.sub(r"^\./(?=.*/)", "", part.call[0])]
    if only_looks(part) and re.match(LOOKS, part.program):
        # Such a program has no verbs.
        return words[0]
    if named := re.match(GIT_VERB, " ".join(part.call[:3])):
        return named[0]
    for word in part.call[1:4]:
        if word.startswith("+"):
            # It picks a toolchain.
            continue
        is_its_file = len(words) == 1 and is_interpreter(part) and re.fullmatch(r"[\w./-]+\.\w+", word)
        is_module = word == "-m" and is_interpreter(part)
        # After a script, a name with an underscore is what it works on.
        verb = r"[a-z][a-z0-9:-]*" if re.search(r"\w\.\w+$", words[-1]) else r"[a-z][a-z0-9:_-]*"
        if not (is_its_file or is_module or re.fullmatch(verb, word)):
            break
        words.append(word)
    return " ".join(words).removesuffix(" -m")


@lru_cache(RECENT)
def purpose_of(part: SimpleCommand) -> str:
    """One of PURPOSES, or "". A message or other quoted text says nothing of it."""
    if part.program == "git" or only_looks(part):
        return ""
    flags = [word for word in part.call if re.fullmatch(r"--[a-z-]+", word)]
    text = " ".join([name_of(part), *flags])
    return next((purpose for purpose, pattern in PURPOSES.items() if re.search(pattern, text)), "")


def _edited_operands(part: SimpleCommand) -> list[str]:
    if not part.words:
        return []
    call = part.call[1:] if part.program == "git" else part.call
    if not call:
        return []
    program, arguments = call[0].rpartition("/")[2], call[1:]
    valued = TAKES_VALUE.get(program, ())
    operands = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if word and not word.startswith("-") and before not in valued:
            operands.append(word)
    if program in ("tee", "touch", "rm", "mv"):
        return operands
    if program == "cp":
        return operands[-1:]
    if program in ("sed", "perl") and any(re.match(r"-[nErp0]*i|--in-place", word) for word in arguments):
        # Without -e, the first operand is the script.
        return operands if any(word in valued for word in arguments) else operands[1:]
    return []


def _is_plain_path(word: str) -> bool:
    special = word.startswith(("/dev/", "=")) or word.isdigit() or word in ("", ".", "..", "-")
    return not special and not re.search(r"[$`*?{}\n]", word)
