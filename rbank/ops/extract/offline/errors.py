"""Sorts errors by whether the next agent is likely to meet them too."""

import re
from enum import Enum


class Kind(Enum):
    # A wrong guess, a typo or an interruption: it says nothing about the project.
    SLIP = "slip"
    # The code under work is not right yet. That is what tests and compilers are for.
    BUG = "bug"
    # The machine, the project's set-up or a service stands in the way, and will do so again.
    OBSTACLE = "obstacle"
    OTHER = "other"


SLIP = (
    r"(?i)^\W*(?:(?:command |process )?exit(?:ed)?(?: with)? (?:code|status):? -?\d+|output: \(empty\))?\W*$"
    r"|syntax ?error(?!: (?:cannot use import|unexpected token '?(?:export|\?)))|unexpected eof|unterminated"
    r"|indentationerror|parse error|unmatched|bad substitution|no matches found|[^\w\s]: command not found"
    r"|inputvalidationerror|sibling tool call|interrupt|cancell?ed|aborted by|nothing (?:added )?to commit"
    r"|has not been read|been modified since|string to replace|no replacement was|verification failed"
    r"|patch (?:failed|does not apply)|pathspec|no such process|is a directory|already exists|file exists"
    r"|no tests? (?:ran|found|to run|files)"
)
# These are surely bugs, whatever else the line says.
TEST_FAILURE = (
    r"(?i)assert|^\W*(?:--- )?fail(?:ed)?\b(?! to)|\bFAIL$|\b\d+ (?:tests? )?(?:failed|failing|problems?)\b"
    r"|\bexpect(?:ed)?\b.{0,120}\b(?:got|received|actual|to (?:be|equal|have|contain))\b"
    r"|^\S{0,200}[._](?:test|spec)\.\w+:\d+|\btests? failed|panicked at"
)
# The first group that matches is the name of what is missing.
MISSING = (
    r"(?i)command not found: ([\w.+-]+)|(?<![\w.+-])([\w.+-]++): (?:command )?not found"
    r"|no module named '?([\w-]+)|cannot find (?:module|package) ['\"]([\w@][\w@/-]*)['\"]"
    r"|'([\w.+-]+)' is not recognized|cannot load such file -- ([\w-]+)|no package called .([\w.]+)"
    r"|(?<![\w/.-])([\w/.-]+\.h)'?(?:: no such file| file not found)"
)
OBSTACLE = (
    r"(?i)permission denied|not permitted|not allowed|read-only file|access (?:is )?denied|forbidden"
    r"|unauthori[sz]ed|authenticat|not logged in|credentials|\bblocked\b|sandbox|certificate verif"
    r"|\bE(?:ACCES|PERM|CONN\w+|ADDRINUSE|NOTFOUND|RESOLVE|NOSPC|MFILE|BADENGINE)\b|ERR_(?:PNPM|OSSL|REQUIRE)"
    r"|connection (?:\S+ ){0,9}?(?:refused|failed|reset)|(?:not|cannot|n't|failed to|unable to) (?:connect"
    r"|resolve)|failure (?:resolving|in name)|unreachable|already in use|timed? ?out\b|rate limit|too many"
    r"|limit reached|out of memory|no space left|is locked|(?:get|acquire) lock|lock ?file"
    r"|not (?:installed|running|configured)|(?:unknown|unrecognized|invalid|illegal|unexpected|no such"
    r"|bad) (?:option|flag|switch|(?:sub)?command|arguments?|choice)|missing script|no rule to make"
    r"|is not a \w+ command|not a git repo|no upstream|is not set|must be set|environment variable"
    r"|improperlyconfigured|keyerror: '[A-Z]+_[A-Z_]+'(?-i:(?<![a-z]'))|externally.managed|unsupported"
    r"|not supported|incompatible|requires (?:python|node|go|rustc|java)"
    r"|no matching (?:distribution|version|files)|could not find a version|unable to locate"
    r"|shared (?:object|librar)|no such table|relation \S+ does not exist|pending migration"
    r"|unapplied migration|non-fast-forward|failed to push|protected branch|cannot use import|go\.(?:mod|sum)"
    r"|could not find `?cargo\.toml|can't cd to|cannot execute|without building"
)
BUG = (
    r"^(?:E +)?(?:Uncaught )?(?:Name|Type|Value|Key|Index|Attribute|Import|ZeroDivision|Unbound\w+|Recursion"
    r"|NotImplemented|Reference|Range|[\w.]*JSONDecode|[\w.]*NullPointer)(?:Error|Exception)\b"
    r"|^\S{1,200}\.\w{1,6}(?::\d+|\(\d+,\d+\))|\berror(?:\[E\d+\]| TS\d+| CS\d+)|^\W*\d+:\d+ "
    r"|(?i:could not compile|compilation (?:failed|error)|build failed|would reformat|found \d+ errors?)"
)
NOT_THERE = r"(?i)no such file|not found|not exist|cannot (?:access|find|open)|\b404\b|\bunknown\b|ENOENT"
# What a line must hold to be an error at all, and not the first line of a log.
COMPLAINT = (
    r"(?i)err(?:or|!)|exception|fatal|fail|cannot|can't|could not|unable|invalid|denied|refused|reject"
    r"|missing|\bno\b|\bnot\b|must|require|exceed|错误|失败|无法|エラー|失敗"
)


def kind_of(line: str) -> Kind:
    for pattern, kind in (
        (SLIP, Kind.SLIP),
        (TEST_FAILURE, Kind.BUG),
        (MISSING, Kind.OBSTACLE),
        (OBSTACLE, Kind.OBSTACLE),
        (BUG, Kind.BUG),
    ):
        if re.search(pattern, line):
            return kind
    return Kind.OTHER


def missing_name(line: str) -> str:
    """The program, module or header that the error says is not installed, or ""."""
    match = re.search(MISSING, line)
    return match[match.lastindex or 0] if match else ""


def signature(line: str) -> str:
    """The same for two errors that differ only in numbers and ids."""
    return re.sub(r"\b[\w-]*\d[\w-]*", "#", line.casefold())
