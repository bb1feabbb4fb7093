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
    # Nothing but an exit code.
    r"(?i)^\W*+(?:exit code -?\d+)?\W*$"
    # Bad syntax or quoting.
    r"|syntax ?error(?!: (?:cannot use import|unexpected token '?(?:export|\?)))|unexpected eof|unterminated"
    r"|indentationerror|parse error|unmatched|bad substitution|no matches found|[^\w\s]: command not found"
    # The host stopped the call.
    r"|inputvalidationerror|sibling tool call|interrupt|cancell?ed|aborted by"
    # An edit that did not fit.
    r"|has not been read|been modified since|string to replace|no replacement was|patch verification failed"
    r"|patch (?:failed|does not apply)"
    # Things were not as the agent thought.
    r"|nothing (?:added )?to commit|pathspec|no such process|is a directory|already exists|file exists"
    r"|no tests? (?:ran|found|to run|files)|can't open file|\bcd:.{0,150}no such file"
)
# These are surely bugs, whatever else the line says.
TEST_FAILURE = (
    r"(?i)assert|^\W*(?:--- )?fail(?:ed)?\b(?! to)|\bFAIL$|\b\d+ (?:tests? )?(?:failed|failing|problems?)\b"
    r"|\bexpect(?:ed)?\b.{0,120}\b(?:got|received|actual|to (?:be|equal|have|contain))\b"
    r"|^\S{0,200}[._](?:test|spec)\.\w+:\d+|\btests? failed|panicked at"
)
# The group that matches is the name of what is missing.
MISSING = (
    r"(?i)command not found: ([\w.+-]+)|(?<![\w.+-])([\w.+-]++): (?:command )?not found"
    r"|no module named '?([\w-]+)|cannot find (?:module|package) ['\"]([\w@][\w@/-]*)['\"]"
    r"|'([\w.+-]+)' is not recognized|cannot load such file -- ([\w-]+)|no package called .([\w.]+)"
    r"|(?<![\w/.-])([\w/.-]+\.h)'?(?:: no such file| file not found)"
)
DENIED = r"(?i)permission denied|not permitted|not allowed|read-only file|access (?:is )?denied|forbidden"
OBSTACLE = DENIED + (
    # Other rights.
    r"|unauthori[sz]ed|authenticat|not logged in|credentials|\bblocked\b|sandbox|protected branch"
    # Services and the network.
    r"|\bE(?:ACCES|PERM|CONN\w+|ADDRINUSE|NOTFOUND|RESOLVE|NOSPC|MFILE|BADENGINE)\b|certificate verif"
    r"|connection (?:\S+ ){0,9}?(?:refused|failed|reset)|(?:not|n't|failed to|unable to) (?:connect|resolve)"
    r"|failure (?:resolving|in name)|unreachable|already in use|not running"
    # Limits and locks.
    r"|timed? ?out\b|rate limit|too many (?:open|req|conn)|limit reached|out of memory|no space left"
    r"|is locked|(?:get|acquire) lock|lock ?file"
    # How the tool is called here.
    r"|(?:unknown|unrecognized|invalid|illegal|no such|bad) (?:option|flag|switch|(?:sub)?command|argument"
    r"|choice)|missing script|no rule to make|is not a \w+ command|cannot execute"
    r"|not a git repo|no upstream|non-fast-forward|failed to push"
    # Settings.
    r"|is not set|must be set|environment variable|not configured|improperlyconfigured"
    r"|(?-i:KeyError: '[A-Z]+_[A-Z_]+')|no such table|relation \S+ does not exist|(?:pending|unapplied) migr"
    # Packages and versions.
    r"|not installed|externally.managed|unsupported (?!operand)|not supported(?! between)|cannot use import"
    r"|requires (?:python|node|go|rustc|java)|no matching (?:distribution|version|files)|unable to locate"
    r"|could not find a (?:version|package)|shared (?:object|librar)|ERR_(?:PNPM|OSSL|REQUIRE)"
    r"|go\.(?:mod|sum)|could not find `?cargo\.toml"
)
BUG = (
    r"^(?:E +)?(?:Uncaught )?(?:Name|Type|Value|Key|Index|Attribute|Import|ZeroDivision|Unbound\w+|Recursion"
    r"|NotImplemented|Reference|Range|[\w.]*JSONDecode|[\w.]*NullPointer)(?:Error|Exception)\b"
    # A compiler or a linter names a place.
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
