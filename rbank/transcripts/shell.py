"""A shell command's words, and the files that it plainly changes. Nothing is expanded."""

import re
from collections.abc import Iterator

HINT = re.compile(r">|\b(?:tee|sed|perl|mv|cp|touch|rm)\s")
HEREDOC = re.compile(r"""(?<!<)<<-?[ \t]*\\?["']?([A-Za-z_][\w-]*+)""")
# Models leak markup into commands, and a tag is no redirection.
TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*|</?\w++(?: \w++="[^"]{0,80}")?>)"""
    r"""|(?P<write>(?:\d|&)?>[>|]?+(?!&))|(?P<read>\d?>&|<+)|(?P<end>[;&|\n()])"""
    r"""|(?P<word>(?:[^\s;&|()<>"'\\]++|\\.|'[^']*+'?|"(?:[^"\\]++|\\.)*+"?)++)""",
    re.DOTALL,
)
QUOTED = re.compile(r"""'([^']*)'|"([^"]*)"|\\([ ()])""")
PREFIXES = ("sudo", "env", "command", "time", "git", "then", "do", "else", "{")
# The options whose value is the next word.
TAKES_VALUE = {"sed": ("-e", "-f"), "perl": ("-e", "-pe"), "touch": ("-d", "-t", "-r")}


def edited_by(command: str) -> list[str]:
    """The targets of `>`, `>>`, tee, `sed -i`, `perl -i`, mv, cp, touch and rm, as written."""
    if not HINT.search(command):
        return []
    found: list[str] = []
    for words, targets in simple_commands(_without_heredocs(command)):
        found += targets + _operands(words)
    return [path for path in dict.fromkeys(found) if _is_plain_path(path)]


def _without_heredocs(command: str) -> str:
    """A here-document's body is data, whatever it looks like."""
    kept, ending = [], None
    for line in command.split("\n"):
        if ending is None:
            kept.append(line)
            ending = match[1] if "<<" in line and (match := HEREDOC.search(line)) else None
        elif line.strip() == ending:
            ending = None
    return "\n".join(kept)


def simple_commands(script: str) -> Iterator[tuple[list[str], list[str]]]:
    """Each simple command's words, and where its output goes."""
    words: list[str] = []
    targets: list[str] = []
    previous = None
    for token in TOKEN.finditer(script.replace("\\\n", " ")):
        kind = token.lastgroup
        if kind == "end":
            # Within [[ ]], > compares.
            yield words, [] if "[[" in words else targets
            words, targets = [], []
        elif kind == "word" and previous != "read":
            word = QUOTED.sub(lambda quoted: quoted[quoted.lastindex or 0], token[0])
            (targets if previous == "write" else words).append(word)
        previous = kind
    yield words, [] if "[[" in words else targets


def _operands(words: list[str]) -> list[str]:
    start = next((i for i, word in enumerate(words) if word not in PREFIXES and "=" not in word), len(words))
    if start == len(words):
        return []
    program, arguments = words[start].rpartition("/")[2], words[start + 1 :]
    valued = TAKES_VALUE.get(program, ())
    operands = [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if word and not word.startswith("-") and before not in valued
    ]
    if program in ("tee", "touch", "rm", "mv"):
        return operands
    if program == "cp":
        return operands[-1:]
    if program in ("sed", "perl") and any(re.match(r"-[nErp0]*i|--in-place", word) for word in arguments):
        return operands if any(word in valued for word in arguments) else operands[1:]
    return []


def _is_plain_path(word: str) -> bool:
    special = word.startswith(("/dev/", "=")) or word.isdigit() or word in ("", ".", "..", "-")
    return not special and not re.search(r"[$`*?{}\n]", word)
