"""Splits shell text into its simple commands. Nothing is expanded."""

import re
from collections.abc import Iterator
from typing import NamedTuple

HEREDOC = r"""(?<!<)<<-?[ \t]*\\?["']?([A-Za-z_][\w-]*+)"""
SUBSTITUTION = r"\$\((?:[^()]++|\([^()]*+\))*+\)"
TOKEN = (
    # Models leak markup into commands, and a tag is no redirection.
    r"""(?s)(?P<comment>\#[^\n]*|</?\w++(?: \w++="[^"]{0,80}")?>)"""
    r"|(?P<write>(?:\d|&)?>[>|]?+(?!&))|(?P<read>\d?>&|<+)|(?P<end>&&|\|\||\|&|[;&|\n()])"
    rf"""|(?P<word>(?:{SUBSTITUTION}|[^\s;&|()<>"'\\$]++|\$|\\.|'[^']*+'?|"(?:[^"\\]++|\\.)*+"?)++)"""
)
QUOTED = r"""'([^']*)'|"([^"]*)"|\\([ ()])"""
GRAMMAR = ("if", "then", "do", "else", "!", "{")
# They run the rest of their line.
WRAPPERS = frozenset(("sudo", "env", "time", "nohup", "nice", "exec", "timeout", "xargs", *GRAMMAR))


class SimpleCommand(NamedTuple):
    # Unquoted, and without redirections.
    words: tuple[str, ...]
    # The same words as they were typed, so that a command can be put together again.
    typed: tuple[str, ...]
    # The words from the program on, past settings and wrappers such as `timeout 10`.
    call: tuple[str, ...]
    # The first of those, without its folder.
    program: str
    # Where its output goes.
    targets: tuple[str, ...]
    # The operator after it, such as "&&" or "|".
    then: str


def simple_commands(script: str) -> Iterator[SimpleCommand]:
    typed: list[str] = []
    targets: list[str] = []
    previous = None
    for token in re.finditer(TOKEN, _without_heredocs(script).replace("\\\n", " ") + "\n"):
        kind = token.lastgroup
        if kind == "end" and (typed or targets):
            yield _simple_command(typed, targets, token[0].strip())
            typed, targets = [], []
        elif kind == "word" and previous == "write":
            targets.append(_unquoted(token[0]))
        elif kind == "word" and previous != "read":
            typed.append(token[0])
        previous = kind
    # An open quotation runs to the end.
    if typed or targets:
        yield _simple_command([word.rstrip("\n") for word in typed], targets, "")


def _simple_command(typed: list[str], targets: list[str], then: str) -> SimpleCommand:
    words = tuple(map(_unquoted, typed))
    call = _call_in(words)
    program = call[0].rpartition("/")[2] if call else ""
    # Within [[ ]], > compares.
    written = () if "[[" in typed else tuple(targets)
    return SimpleCommand(words, tuple(typed), call, program, written, then)


def _call_in(words: tuple[str, ...]) -> tuple[str, ...]:
    wrapped = False
    for at, word in enumerate(words):
        is_wrappers_own = wrapped and re.match(r"-|\d|\{\}", word)
        is_setting = "=" in word and re.match(r"\w+=", word)
        if word in WRAPPERS:
            wrapped = True
        elif not (is_wrappers_own or is_setting):
            return words[at:]
    return words[-1:]


def _unquoted(word: str) -> str:
    if "'" in word or '"' in word or "\\" in word:
        return re.sub(QUOTED, lambda quoted: quoted[quoted.lastindex or 0], word)
    return word


def _without_heredocs(script: str) -> str:
    """A here-document's body is data, whatever it looks like."""
    if "<<" not in script:
        return script
    kept, ending = [], None
    for line in script.split("\n"):
        if ending is None:
            kept.append(line)
            if "<<" in line and (match := re.search(HEREDOC, line)):
                ending = match[1]
        elif line.strip() == ending:
            ending = None
    return "\n".join(kept)
