"""Finds the lines of a failed call's output that say what went wrong."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from rbank.text.memory_tag import strip_blocks
from rbank.text.plain import clip, mentions, one_line, printable
from rbank.text.redact import redact
from rbank.transcripts.failure import PLACE, TIMED_OUT, Failure, parse_failure, says_unformatted
from rbank.transcripts.results import exit_code

LINE_CHARS = 200
# An error is near one end of its output, and a long log is not worth searching.
EDGE = 5000
MOST_FAILURES = 12
EXCEPTION = (
    r"(?:E +)?(?:[\w.]*(?:Error|Exception|Exit|Interrupt)|\w+(?:\.\w+)+\.[A-Z]\w+)(?: \[\w+\])?(?::|$)"
)
FAILED_TEST = r"(?:--- FAIL: |FAILED |FAIL: |ERROR: test|\(fail\) )[^\s(]"
# These three are matched in lower case, which is quicker than ignoring case.
ANNOUNCED_ERROR = r"\b(?:error|fatal|panic)(?:\[\w+\]| [a-z]{2,6}\d+)?: +\S"
MARKED_AS_ERROR = r"e {2,}\S|[\w./-]+\.\w+:\d+:\d+: (?!note)\S"
TROUBLE = (
    r"\b(?:errors?|err!|fail(?:ed|ure)?|not found|cannot|can't|could(?: not|n't)|unable|denied|refused"
    r"|invalid|illegal|unknown|unrecognized|undefined|unexpected|missing|timed out|no new output"
    r"|reject(?:ed)?)\b"
)
SYSTEM_ERRORS = (
    "command not found",
    "no such file",
    "no module named",
    "permission denied",
    "operation not permitted",
)
NOISE = (
    # Only that it failed.
    r"(?i)(?:exit[ _]code:? -?\d+|\W*(?:the )?(?:command|process) (?:exited|completed|finished) with .*"
    r"|\[error\] tool reported failure|(?:script |npm )?(?:failed|errors?):?"
    r"|traceback \(most recent call last\):"
    # A host's labels.
    r"|(?:output|error|stdout|stderr|signal):(?: \((?:empty|none)\))?"
    r"|(?:npm (?:error|ERR!) (?:errno|syscall|path|command|a complete log) |wall time"
    r"|process group pgid|background pids|command:|directory:).*"
    # A heading, and the verdict on a part that passed.
    r"|={3,}[^\d=]+=+|test result: ok\b.*"
    # A runner's echo of the command.
    r"|(?:\[[\w:-]+\] )?\$ .*|> \S.*"
    r"|\W*)$"
)
# Warnings and chatter, whatever else they say.
CHATTER = r"(?:\S+ )?\w*Warning: |.{0,120}\b(?:INFO|DEBUG)\b"
# A runner's word on a command that it ran, whose own error stands on another line.
RELAYED_EXIT = (
    r"(?i)\b(?:exited with|exit) (?:code|status) \d+\W*$|\btask failed$|^make.*\*\*\* \["
    r"|returned \d+ exit status$|failed to push some refs"
    r"|err(?:or|!)\W* code \w+$|^error: (?:tests? failed|usage:)|^\W*(?:\w+\W+)?build fail(?:ed|ure)\b[^:]*$"
)
# A framework repeats the call before the error, and adds advice after it. Neither says what went wrong.
CALL_ECHO = (
    r"\AError (?:executing|invoking) tool '\S+' with (?:kwargs|arguments) .*?"
    r"(?: with error:|\}:(?= [A-Z]\w*:))"
)
CLOSING_ADVICE = r"\n ?Please (?:fix|try again)[^\n]*\Z"
# Linters that spread one finding over several lines. Each gives `place`, `message` and `rule`.
SPREAD_FINDINGS = (
    # The rule and message, then an arrow to the place.
    r"(?m)^(?P<rule>[A-Z]{1,4}\d{3,4}) (?:\[\*\] )?(?P<message>.+)\n *--> (?P<place>\S+:\d+:\d+)",
    # The place and rule as a heading, then the message behind a mark.
    r"(?m)^(?P<place>\S{1,300}:\d+:\d+) (?P<rule>[\w-]+(?:/[\w-]+)+) [^\n]*\n\s*[×✖!⚠i] (?P<message>.+)",
    # The message, an arrow to the place, the code, and a link to the rule.
    r"(?m)^error: (?P<message>.+)\n *--> (?P<place>\S+:\d+:\d+)\n(?:[ \d.].*\n){0,30}?"
    r" *= .{0,80}https://[^\s#]+#(?P<rule>\w+)$",
)
# What a runner of several tasks puts before each of their lines: `web:lint: `, `apps/web lint: `, `db-1 | `.
TASK_LABEL = (
    r"(?m)^(?:@?[\w/-]{1,60}(?::[a-z][a-z-]{1,30}){1,3}:|[\w-]{1,30}/[\w/-]{1,60} [a-z][a-z:-]{1,30}:"
    r"|[\w-]{1,60}-\d +\|)(?: |$)"
)
# Under a line with the file's name.
INDENTED_FINDING = r" +(\d+:\d+) +(?:error|✖) +(\S.*?) {2,}([\w@/-]+)$"


class ErrorOutput:
    """What a failed call printed. A tool's own complaint is no log: it says first what is wrong."""

    def __init__(self, output: str, *, is_log: bool = True) -> None:
        self._text = _searchable(output)
        self._lines = _lines(self._text)
        self._is_log = is_log
        # Most callers want only the first, so the search for the rest waits.
        self._later_findings = _findings(self._text)
        self._finding = next(self._later_findings, None) if is_log else None

    @cached_property
    def failure(self) -> Failure:
        """The most telling one."""
        lines = self._lines
        line = _most_telling(lines) if self._is_log else next(iter(lines), "")
        if self._finding and not re.search(TIMED_OUT, line):
            return self._finding
        if line.endswith(":") and not re.match(EXCEPTION, line) and not says_unformatted(line):
            # It only announces the error.
            line = " ".join(lines[lines.index(line) :][:3])
        if not line:
            code = exit_code(self._text)
            line = f"Exit code {code}" if code else self._text
        return parse_failure(_shown(line))

    @cached_property
    def failures(self) -> list[Failure]:
        """The most telling one, then each other rule that was broken and each other exception or test."""
        distinct = {self.failure.signature: self.failure}
        if self._is_log and not self.failure.timed_out:
            for failure in self._others():
                distinct.setdefault(failure.signature, failure)
                if len(distinct) == MOST_FAILURES:
                    break
        return list(distinct.values())

    def _others(self) -> Iterator[Failure]:
        if self._finding:
            yield self._finding
            yield from self._later_findings
        names_a_failure = re.compile(f"{EXCEPTION}|{FAILED_TEST}").match
        lines = [
            line for line in dict.fromkeys(self._lines) if names_a_failure(line) or says_unformatted(line)
        ]
        for line in lines[:MOST_FAILURES]:
            yield parse_failure(_shown(line))


def failure_in(output: str, *, is_log: bool = True) -> Failure:
    return ErrorOutput(output, is_log=is_log).failure


def says_one_thing(output: str) -> bool:
    """Whether there is one line at most, besides those which say only that it failed."""
    lines = _lines(_searchable(output))
    return sum(not re.search(RELAYED_EXIT, line[:LINE_CHARS]) for line in lines) <= 1


def _searchable(output: str) -> str:
    text = re.sub(CALL_ECHO, "", strip_blocks(output))
    text = re.sub(CLOSING_ADVICE, "", text)
    if len(text) > 2 * EDGE:
        head, tail = text[:EDGE], text[-EDGE:]
        # Whole lines only: half a secret has lost its shape.
        text = (head.rpartition("\n")[0] or head) + "\n" + tail.partition("\n")[2]
    if text.lstrip().startswith("{"):
        field = re.search(r'"(?:error|message)": ?"((?:[^"\\]|\\.)+)', text)
        text = field[1].replace("\\n", "\n").replace('\\"', '"') if field else text
    text = re.sub(r"</?(?:tool_use_error|output|exception|error)>", "", printable(text))
    labels = Counter(label.rstrip() for label in re.findall(TASK_LABEL, text))
    if not labels:
        return text
    # On one line alone it may be part of the message.
    return re.sub(TASK_LABEL, lambda label: "" if labels[label[0].rstrip()] > 1 else label[0], text)


def _lines(text: str) -> list[str]:
    noise = re.compile(NOISE)
    # Some programs draw a frame round their errors.
    lines = (line.strip().lstrip("│┃ ") for line in text.split("\n"))
    return [line for line in lines if not noise.match(line) and not _is_chatter(line)]


def _is_chatter(line: str) -> bool:
    has_its_word = "Warning: " in line or "INFO" in line or "DEBUG" in line
    return has_its_word and re.match(CHATTER, line) is not None


def _most_telling(lines: list[str]) -> str:
    if lines and re.search(TIMED_OUT, lines[0][:2000]):
        return re.sub(r"<command>.*</command> ", "", lines[0])
    # Of chained exceptions, the last is the one that ended the program.
    exception = re.compile(EXCEPTION)
    for line in reversed(lines):
        if exception.match(line):
            return line
    # From the most telling kind of line to the least.
    for tells in (_states_an_error, _names_a_failed_check, _speaks_of_trouble):
        for line in lines:
            if tells(line.lower()) and not re.search(RELAYED_EXIT, line[:LINE_CHARS]):
                return line
    return lines[0] if lines else ""


def _states_an_error(line: str) -> bool:
    if ": " in line and re.search(ANNOUNCED_ERROR, line):
        return True
    return bool(re.match(MARKED_AS_ERROR, line)) or mentions(line, SYSTEM_ERRORS)


def _names_a_failed_check(line: str) -> bool:
    return bool(re.match(f"(?i){FAILED_TEST}", line)) or says_unformatted(line)


def _speaks_of_trouble(line: str) -> bool:
    return re.search(TROUBLE, line) is not None


def _findings(text: str) -> Iterator[Failure]:
    """What a linter found, each as one line of the usual shape: `path:line:column: message (rule)`."""
    if not re.search(r"\d:\d|\.\w+:\d|[✖×]", text):
        return
    lines = text.split("\n")
    place, indented, heading = re.compile(PLACE), re.compile(INDENTED_FINDING), ""
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if (place.match(line) or line.startswith(("✖", "×"))) and parse_failure(line.rstrip()).rule:
            source = "" if place.match(following) else _shown(following)
            yield parse_failure(_shown_finding(line.rstrip()), source)
        elif match := indented.match(line[:400]):
            yield parse_failure(_shown_finding(f"{heading}:{match[1]}: {match[2]} ({match[3]})"))
        elif line and not line[0].isspace():
            heading = line.strip()
    for pattern in SPREAD_FINDINGS:
        for match in re.finditer(pattern, text):
            yield parse_failure(_shown_finding(f"{match['place']}: {match['message']} ({match['rule']})"))


def _shown_finding(line: str) -> str:
    """A long message loses its middle, since its end names the rule."""
    line = one_line(redact(line))
    if len(line) <= LINE_CHARS:
        return line
    ending = line.rpartition(" ")[2][-60:]
    return f"{clip(line, LINE_CHARS - len(ending) - 1)} {ending}"


def _shown(line: str) -> str:
    return clip(one_line(redact(line)), LINE_CHARS)
