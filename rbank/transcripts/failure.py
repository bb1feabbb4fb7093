"""A failure: the line that says what went wrong, and the signature by which it is known again."""

import re
from enum import Enum
from functools import cached_property, lru_cache

from rbank.text.plain import mentions, one_line


class Cause(Enum):
    # A wrong guess, a typo or an interruption: it says nothing about the project.
    SLIP = "slip"
    # The code under work is not right yet. That is what tests and compilers are for.
    BUG = "bug"
    # The code breaks a rule of the project's linter.
    RULE = "rule"
    # The machine, the project's set-up or a service stands in the way, and will do so again.
    SETTING = "setting"
    OTHER = "other"


# Where a compiler or a linter points: path:line, path:line:column or path(line,column).
PLACE = r"(?P<path>[^\s:(]{1,300}\.\w{1,8})(?::\d+(?P<column>:\d+)?|\(\d+,\d+\))(?::| -)? +"
# Linters name a rule at the end of their message, in brackets, or by a code at its start.
RULE_AT_END = r" [(\[](-?[A-Za-z@][\w@/.-]{2,60})[)\]]$"
RULE_AT_START = r"(?:[CWEF]: )?(?:\[\w+\] |error )?([A-Z]{1,4}\d{3,4}\b|[A-Za-z]+(?:[A-Z/-][a-zA-Z]+)+(?=:))"
# A check of something that has no place, such as a commit's message.
MARKED_RULE = r"[✖×] .{10,200} \[([a-z]+(?:-[a-z]+)+)\]$"
# A compiler's own codes, which some linters pass on, and the plain bugs that they find in its place.
COMPILER = (
    r"\berror(?:\[E\d+\]| [TC]S\d+)|\((?:typecheck|compile)\)$|^error: .*\[[a-z-]+\]$"
    r"|(?i:undefined name)|' is not defined"
)
# The group that matches is the name of what is missing.
MISSING = (
    r"(?i)command not found: ([\w.+-]+)|(?<![\w.+-])([\w.+-]++): (?:command not found(?!:)|(?-i:not found)$)"
    r"|no module named '?([\w.-]*\w)|cannot find (?:module|package) ['\"]([\w@][\w@/-]*)['\"]"
    r"|'([\w.+-]+)' is not recognized|cannot load such file -- ([\w-]+)|no package called .([\w.]+)"
    r"|(?<![\w/.-])([\w/.-]+\.h)'?(?:: no such file| file not found)"
)
TIMED_OUT = r"(?i)\bcommand\b.*\btimed out\b|^timed out\b|automatically cancelled.*timeout"
UNFORMATTED = (
    r"(?i)\breformat|\b(?:not|n't|badly) (?:\w+ )?(?:formatted|`?gofmt)|\bformatter would"
    r"|\bstyle issues?\b|^diff in |should be \S*formatted|format(?:ting)? violations"
)
# Each of those wordings holds one of these.
FORMATTING_WORDS = ("format", "gofmt", "style issue", "diff in ")
NOT_THERE = (
    r"(?i)no such file|not found|not exist|\b404\b|\bunknown\b|ENOENT"
    r"|(?:cannot|could not) (?:access|find|open)"
)
NO_FILE = r"(?i)no such file|ENOENT|(?:file|path|directory) (?:does not exist|not found)"
NO_NAMED_FILE = r"(?i)(?:file (?:does not exist|not found)|no such file or directory)(?:\.|$)"
COMPLAINT = (
    r"(?i)err(?:or|!)|exception|fatal|fail|cannot|n't|could not|unable|invalid|denied|refused|reject"
    r"|missing|\bno\b|\bnot\b|must|require|exceed|\buse\b|错误|失败|无法|エラー|失敗"
)
DENIED = r"(?i)permission denied|not permitted|not allowed|read-only file|access (?:is )?denied|forbidden"
SLIP = (
    # Nothing but an exit code.
    r"(?i)^\W*+(?:exit code -?\d+)?\W*$"
    # Bad syntax or quoting.
    r"|syntax ?error(?!: (?:cannot use import|unexpected token '?(?:export|\?)))|unexpected eof|unterminated"
    r"|indentationerror|parse error|failed to parse|unmatched|bad substitution|[^\w\s]: command not found"
    # The host stopped the call.
    r"|sibling tool call|interrupt|(?<!automatically )cancell?ed|aborted by"
    # Things were not as the agent thought.
    r"|nothing (?:added )?to commit|pathspec|no such process|is a directory|already exists|file exists"
    r"|no tests? (?:ran|found|to run|files)|can't open file|\bcd:.{0,150}no such file|\brm: .*no such file"
    r"|patch (?:failed|does not apply)"
)
TEST_FAILURE = (
    r"(?i)assert|^\W*(?:--- )?fail(?:ed)?\b(?! to)|\bFAIL$|\b\d+ (?:tests? )?(?:failed|failing|problems?)\b"
    r"|\bexpect(?:ed)?\b.{0,120}\b(?:got|received|actual|to (?:be|equal|have|contain))\b"
    r"|^\S{0,200}[._](?:test|spec)\.\w+:\d+: |\btests? failed|panicked at|\.\.\. failed$"
)
# A language's own exceptions. A key in capitals is an environment variable that was not set.
PROGRAM_ERROR = (
    r"^(?:E +)?(?:Uncaught )?(?!KeyError: '[A-Z]+_[A-Z_]+')(?:Name|Type|Value|Key|Index|Attribute|Import"
    r"|ZeroDivision|Unbound\w+|Recursion|NotImplemented|Reference|Range|[\w.]*JSONDecode|[\w.]*NullPointer)"
    r"(?:Error|Exception)\b"
)
BUILD_FAILURE = (
    rf"^{PLACE}|(?i:could not compile|compilation (?:failed|error)|build failed|found \d+ errors?)"
)
WRONG_CALL = (
    r"(?:unknown|unrecognized|invalid|illegal|no such|bad) (?:option|flag|switch|(?:sub)?command|argument"
    r"|choice|task)|missing script|script not found|no rule to make|no \w+ target named"
    r"|is not a \w+ command"
    r"|(?:command|task|recipe) \S+ not found"
)
# What the OpenAI Agents SDK says of any exception in any tool.
NO_CAUSE_GIVEN = "An error occurred while running the tool."
OUTAGE = r"(?i)\b(?:error|http\w*|status)\W{1,3}50[234]\b|bad gateway|service unavailable"
NO_CONNECTION = (
    r"\bECONN\w+|connection (?:\S+ ){0,9}?(?:refused|failed|reset)|(?:not|n't|failed to|unable to) connect"
)
SETTING = DENIED + (
    # Other rights.
    r"|unauthori[sz]ed|authenticat|not logged in|credentials|\bblocked\b|sandbox|protected branch"
    # Services and the network.
    r"|\bE(?:ACCES|PERM|ADDRINUSE|NOTFOUND|RESOLVE|NOSPC|MFILE|BADENGINE)\b|certificate verif"
    rf"|{NO_CONNECTION}|(?:not|n't|failed to|unable to) resolve"
    r"|failure (?:resolving|in name)|unreachable|already in use|not running"
    # Limits and locks.
    r"|timed? ?out\b|rate limit|too many (?:open|req|conn)|limit reached|out of memory|no space left"
    r"|is locked|(?:get|acquire) lock|lock ?file"
    # How the tool is called here.
    rf"|{WRONG_CALL}|cannot execute"
    r"|not a git repo|no upstream|non-fast-forward|failed to push|no matches found"
    # Settings.
    r"|is not set|must be set|environment variable|not configured|improperlyconfigured"
    r"|(?-i:KeyError: '[A-Z]+_[A-Z_]+')|no such table|relation \S+ does not exist|(?:pending|unapplied) migr"
    # Packages and versions.
    r"|not installed|externally.managed|unsupported (?!operand)|not supported(?! between)|cannot use import"
    r"|requires (?:python|node|go|rustc|java)|no matching (?:distribution|version|files)|unable to locate"
    r"|could not find a (?:version|package)|shared (?:object|librar)|go\.(?:mod|sum)"
)
# What a test runner, a shell or a harness puts in front of an error that it passes on.
RELAY = r"^(?:E +|(?:/\S*/)?(?:\(eval\)|bash|zsh|sh)(?::| )(?: ?-c:)?(?: ?(?:line )?\d+:)? +)"
URL = r"\b[a-z]+://\S+"
PATH = (
    r"(?<![\w@.~/\\-])(?:[A-Za-z]:\\|[\w.~@\[\]-]*+[/\\])[\w.~@/\\\[\]+-]*+"
    r"|(?<![\w.-])[\w-]++\.[a-z]{1,4}(?=:)"
)
# A number, or a name that is mostly one: a hash, a date, `order_48213`. Not `boto3`, `utf8` or `E501`.
NUMBER = (
    r"(?<![\w-])(?=[a-f-]*+\d)[\da-f][\da-f-]{6,}+(?!\w)|(?<![^\W_])\d[\w.,:]*+(?<![.,:])|(?<![^\W_])\d++"
    r"|\b(?=[A-Z]*+\d[A-Z]*+\d*+[A-Z])[A-Z\d]{5,}\b|\b(?!TS|CS)[A-Za-z]{1,4}\d{5,}\b"
)
BRANCH = r"(?<=\b[Bb]ranch )'?\w+[-_][\w-]+'?|(?<=rejected\] )\S+ -> \S+"
# It stands in a stored error where a customer's data stood, and any text may take its place.
BLANK = "<value>"
# An HTTP status says which error it is.
STATUS = r"(?i)\b(?:http(?:/[\d.]+)?|status(?: code)?|error)[ :=]+([45]\d\d)\b"
# With fewer words than this, a line says too little to tell one command's failure from another's.
TELLING_WORDS = 4
# A message of so many words is known without the name of the class or function that it happens to be about.
LONG_MESSAGE = 12
# After so many words come a message's details, and the place where it happened to be cut.
SIGNATURE_WORDS = 16
QUALIFIED_NAME = r" \w+(?:\.\w+)*\.[A-Z]\w*[a-z]\w*(?= )"


class Failure:
    """All its facts come from its line, so a stored line gives them again."""

    def __init__(self, line: str, source: str = "") -> None:
        self.line = line
        # The line of code that a linter showed with it.
        self.source = source

    @cached_property
    def signature(self) -> str:
        """The same for two failures that differ only in paths and numbers."""
        if self.timed_out:
            return "timed out"
        if self.is_unformatted:
            return "not formatted"
        if self.missing:
            return f"missing {self.missing}"
        if self.rule:
            return f"rule {self.rule}"
        message = self.message
        if len(message.split()) >= LONG_MESSAGE:
            message = re.sub(QUALIFIED_NAME, " …", message)
        return " ".join(masked(message).casefold().split()[:SIGNATURE_WORDS]).rstrip(" .")

    @cached_property
    def is_vague(self) -> bool:
        """Whether it takes the command's name too to say which failure this is."""
        if self.missing or self.rule or self.is_unformatted:
            return False
        if self.timed_out or re.match(NO_NAMED_FILE, self.message) or self.line == NO_CAUSE_GIVEN:
            return True
        # What is wrong with the set-up is wrong for any command, and takes few words to say.
        least = TELLING_WORDS - 1 if self.cause is Cause.SETTING else TELLING_WORDS
        return len(re.findall(r"[^\W\d_]{2,}", self.signature)) < least

    @cached_property
    def cause(self) -> Cause:
        if self.rule or self.is_unformatted:
            return Cause.RULE
        if self.timed_out:
            return Cause.SETTING
        if re.search(SLIP, self.line):
            return Cause.SLIP
        if self.is_test_failure:
            return Cause.BUG
        if self.missing:
            return Cause.SETTING
        if re.search(PROGRAM_ERROR, self.line):
            return Cause.BUG
        if re.search(SETTING, self.message):
            return Cause.SETTING
        return Cause.BUG if re.search(f"{BUILD_FAILURE}|{COMPILER}", self.line) else Cause.OTHER

    @cached_property
    def message(self) -> str:
        """The line without its place, and without the name of what passed it on."""
        place = re.match(PLACE, self.line)
        return self.line[place.end() :] if place else re.sub(RELAY, "", self.line)

    @cached_property
    def path(self) -> str:
        """The file that a compiler or a linter points at, or ""."""
        place = re.match(PLACE, self.line)
        return place["path"] if place else ""

    @cached_property
    def rule(self) -> str:
        """The name of the linter's rule, or ""."""
        place = re.match(PLACE, self.line)
        if not place:
            marked = re.match(MARKED_RULE, self.line)
            return marked[1] if marked else ""
        if re.search(COMPILER, self.message):
            return ""
        first, last = re.match(RULE_AT_START, self.message), re.search(RULE_AT_END, self.message)
        if first and first[1].endswith(("Error", "Exception", "Warning")):
            return ""
        # A test's log has places too, but no columns.
        if not place["column"] and not (first and re.search(r"\d", first[1])):
            return ""
        name = first or last
        return name[1] if name else ""

    @cached_property
    def missing(self) -> str:
        """The program, module or header that is not installed, or ""."""
        match = re.search(MISSING, self.line)
        return match[match.lastindex or 0] if match else ""

    @cached_property
    def timed_out(self) -> bool:
        """Whether the host ended the command for taking too long."""
        return re.search(TIMED_OUT, self.line) is not None

    @cached_property
    def is_unformatted(self) -> bool:
        return says_unformatted(self.line)

    @cached_property
    def is_test_failure(self) -> bool:
        return re.search(TEST_FAILURE, self.line) is not None

    @property
    def is_complaint(self) -> bool:
        """False for a line that only happened to be the first of a log."""
        return self.cause is not Cause.OTHER or re.search(COMPLAINT, self.line) is not None

    @property
    def is_wrong_call(self) -> bool:
        """Whether the program has no such flag, verb or task."""
        return re.search(WRONG_CALL, self.line, re.IGNORECASE) is not None

    @property
    def had_no_connection(self) -> bool:
        return re.search(NO_CONNECTION, self.line, re.IGNORECASE) is not None

    @property
    def is_outage(self) -> bool:
        """Whether a server said that it could not answer just now."""
        return re.search(OUTAGE, self.line) is not None

    @property
    def is_denial(self) -> bool:
        return re.search(DENIED, self.line) is not None

    @property
    def says_not_there(self) -> bool:
        return re.search(NOT_THERE, self.line) is not None


@lru_cache(512)
def parse_failure(line: str, source: str = "") -> Failure:
    """The same object for a line that comes again, so that its facts are worked out once."""
    return Failure(line, source)


def says_unformatted(line: str) -> bool:
    return mentions(line, FORMATTING_WORDS) and re.search(UNFORMATTED, line) is not None


def masked(text: str) -> str:
    """The text with its paths, addresses and numbers levelled. A file that is missing keeps its name."""
    keeps_name = re.search(NO_FILE, text) is not None
    status = re.search(STATUS, text)

    def level(path: re.Match[str]) -> str:
        return re.split(r"[/\\]", path[0].rstrip("/\\"))[-1] if keeps_name else "…"

    text = re.sub(PATH, level, re.sub(URL, "…", text))
    text = re.sub(NUMBER, "#", re.sub(BRANCH, "…", text))
    return one_line(f"{text} {status[1]}" if status else text)
