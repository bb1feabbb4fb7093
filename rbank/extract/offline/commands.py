"""What a shell command is for, as far as its words tell."""

import re
from dataclasses import dataclass
from functools import cached_property

from rbank.transcripts.shell import simple_commands

# Longer than this is a program, not a command that a lesson could hand on.
LONGEST = 600
# They read, or tidy another command's output.
LOOKS = (
    r"(?:ls|ll|cat|head|tail|less|more|e?grep|rg|ag|find|fd|tree|pwd|wc|stat|file|du|df|nl|od|xxd|hexdump"
    r"|diff|sed(?! -i)|awk|cut|tr|sort|uniq|jq|tee|xargs|echo|printf|true|false|test|\[|sleep|date|ps|lsof"
    r"|env$|printenv|which|type|whereis|command -v|man|uname|whoami"
    r"|git (?:-C \S+ )?(?:status|diff|log|show|branch|blame|grep|remote|ls-\w+|rev-parse)"
    r"|(?:\S+ -m )?(?:pip3?|npm|pnpm|yarn|brew|conda|docker|kubectl|go|apt|apt-cache|gem) "
    r"(?:list|ls|show|view|info|freeze|search|ps|logs|get pods|doc|env|why))(?: |$)"
)
# They ask about a command, and do not run it.
ASKING = (
    r"^(?:which|type|whereis|man|command -v|make -n) | (?:-h|-V|help|version)$"
    r"| --(?:help|version|dry-run|collect-only|list)(?: |$)"
)
INTERPRETER = r"(?:python|node|ruby|perl|php|bash|sh)[\d.]*$"
# They only set the scene for the command after them.
SCENERY = frozenset(("cd", "pushd", "export", "source", ".", "set", "unset"))
WRAPPERS = frozenset(("sudo", "env", "time", "nohup"))
INSTALL = (
    r"\b(?:pip3?|pipx|uv|poetry|pdm|conda|mamba|npm|pnpm|yarn|bun|apt|apt-get|apk|dnf|yum|brew|gem|bundle"
    r"|cargo|go|composer|dotnet|rustup|playwright|mise|nvm|corepack|make)(?: \S+){0,3}? "
    r"(?:install|i|ci|add|sync|get|tidy|download|restore|enable|deps)(?: |$)"
    r"|^yarn$|setup\.py (?:develop|install)"
)
SET_UP = (
    r"\b(?:migrate|generate|codegen|build_ext|rebuild|build|clean|bootstrap|setup|init|seed|up|start|restart"
    r"|login|activate|venv|pull|fetch|rebase|submodule|config|createdb|upgrade|update|use)\b(?![./-])"
    r"|^(?:export|source|\.|unset|chmod|chown|mkdir|ln|cp|kill|pkill|fuser) "
)
# A check that was switched off is not a fix to hand on, and a tool's output may have asked for it.
RECKLESS = (
    r"--no-verify|--no-gpg-sign|\bpush\b.{0,200}(?:--force(?!-)| -f\b)|reset --hard|--insecure"
    r"|--no-check-cert|\bcurl\b.{0,200} -k\b|(?i:ssl_?(?:no_?)?verify|strict-ssl|tls_reject|dangerously)"
    r"|--admin\b|\bHUSKY=0|\bSKIP=|\| ?(?:sudo )?(?:ba|z)?sh\b|chmod (?:-R )?777|rm -\w+ [/~]\*?(?: |$)"
)
# Changes to files that the command does not plainly name.
REWRITES = (
    r"\.write(?:_text|lines)?\(|writeFile|\bgit (?:apply|stash|checkout|restore|revert|reset)\b"
    r"|\bpatch -| --(?:fix|write)\b"
)
PURPOSES = {
    "lint": r"\b(?:lint|eslint|ruff|flake8|clippy|tsc|type-?check|mypy)\b",
    "test": r"\b(?:tests?|check|pytest|unittest|jest|vitest|mocha|rspec|tox|runtests)\b(?![/_])",
    "build": r"\b(?:build|compile)\b(?![/_])",
}


@dataclass
class Command:
    text: str
    # The words of each simple command, without redirections.
    parts: list[list[str]]
    # The part that does the work, from its program on.
    main: list[str]
    # How many parts do more than look or set the scene.
    jobs: int

    @property
    def only_looks(self) -> bool:
        return bool(self.main) and not self.jobs

    @cached_property
    def words(self) -> list[str]:
        """Of all that may have changed how it went: not of what only shows the output."""
        return [word for part in self.parts if self.only_looks or not _looks(part) for word in part]

    @cached_property
    def bare(self) -> str:
        """The text without what only trims the output."""
        text = re.sub(r"\| ?(?:head|tail)(?: -n)?(?: -?\d+)?$", "", self.text)
        return text.rstrip().removesuffix(" 2>&1")

    @cached_property
    def program(self) -> str:
        return self.main[0].rpartition("/")[2] if self.main else ""

    @cached_property
    def head(self) -> str:
        """The program and what it was told to do, such as "npm run build" or "python -m pytest"."""
        words = self.main[:1]
        for word in self.main[1:4]:
            is_its_file = len(words) == 1 and self.is_interpreter and re.fullmatch(r"[\w./-]+\.\w+", word)
            if not (word == "-m" or is_its_file or re.fullmatch(r"[a-z][a-z:_-]*", word)):
                break
            words.append(word)
        return " ".join(words).removesuffix(" -m")

    @cached_property
    def is_interpreter(self) -> bool:
        return re.match(INTERPRETER, self.program) is not None

    @cached_property
    def is_script(self) -> bool:
        """Whether it carries a program or a document of its own, which is written afresh each time."""
        inline = self.is_interpreter and not {"-c", "-e"}.isdisjoint(self.main[1:3])
        return inline or "<<" in self.text or len(self.text) > LONGEST

    @cached_property
    def purpose(self) -> str:
        text = " ".join(self.main)
        if re.search(INSTALL, text):
            return "install"
        return next((purpose for purpose, pattern in PURPOSES.items() if re.search(pattern, text)), "")

    @cached_property
    def sets_up(self) -> bool:
        texts = [" ".join(part) for part in self.parts if not _looks(part)]
        return any(re.search(INSTALL, text) or re.search(SET_UP, text) for text in texts)

    @cached_property
    def only_asks(self) -> bool:
        return re.search(ASKING, " ".join(self.main)) is not None

    @cached_property
    def is_reckless(self) -> bool:
        return re.search(RECKLESS, self.text[:LONGEST]) is not None


def parse(text: str) -> Command:
    text = text.strip()
    parts = [part.words for part in simple_commands(text[:LONGEST].partition("<<")[0]) if part.words]
    acting = [words for part in parts if (words := _from_program(part)) and words[0] not in SCENERY]
    working = [words for words in acting if not _looks(words)]
    main = working[-1] if working else acting[0] if acting else []
    return Command(text, parts, main, len(working))


def _from_program(part: list[str]) -> list[str]:
    start = 2 if part[0] == "timeout" else 0
    while start < len(part) - 1 and (part[start] in WRAPPERS or re.match(r"\w+=", part[start])):
        start += 1
    return part[start:]


def _looks(part: list[str]) -> bool:
    return re.match(LOOKS, " ".join(part[:5])) is not None
