"""What a tool's result says of how the call went, where no flag or exit code does."""

import re

from rbank.text.plain import mentions
from rbank.transcripts.command import Command

# Only the two ends of a result are searched: the middle may be any file that the agent read.
EDGE = 400

REFUSED = re.compile(
    r"(?:Error: )?(?:The user doesn't want to |\[Request interrupted by user|\[Operation Cancelled\]"
    r"|(?:The )?[Uu]ser (?:rejected|denied|declined|cancelled)"
    r"|(?:[a-z_ ]{1,20} )?(?:rejected|aborted) by user|Tool execution was not approved)"
)
HOOK_DENIAL = re.compile(
    r"(?:<tool_use_error>|Error: )?(?:PreToolUse:\S+ hook (?:blocking )?error|Hook PreToolUse:\S+ denied"
    r"|\S+ operation blocked by hook)"
)
REASON = r"(?i)(?:reason for the rejection|the user said|user feedback|with the following feedback):"
OPENS_FAILED = re.compile(
    r"\s*+(?:<tool_use_error>|\[?(?i:error|fatal|exception|failed)\]?(?::|!| -| \[| executing| calling"
    r"| while)|\[error\]|(?:[\w.]{0,60}(?:Error|Exception)|Syntax Error)(?::|\()|npm (?:ERR!|error)"
    r"|(?:Script|Execution|Command|Tool call) (?:failed|timed out)"
    r"|(?:[\w/]{1,30} ){1,2}failed(?::| in sandbox)"
    r"|An error occurred\b|Tool '[^'\n]{1,100}' (?:timed out|not found)"
    r"|failed to parse |unsupported call|Your proposed edit has introduced|Your edit was not applied"
    r"""|\{\s*+(?:"(?:status": ?"(?:error|failed)"|(?:success|ok)": ?false|error": ?(?:"[^"]|\{|true))))"""
)
EXIT_CODE = re.compile(
    r"(?i)[\[(]?(?:exit[ _](?:code|status):?|<returncode>"
    r"|(?:the )?(?:process|command) (?:exited|failed|finished|completed) with (?:exit )?code) ?(-?\d{1,9})\b"
)
ENDS_FAILED = re.compile(
    r"(?m)^(?:(?:[\w./-]{1,40}: ){1,4}(?:line \d+: )?[^\n]{0,200}?"
    r"(?:command not found|No such file or directory|Permission denied|Connection refused)(?:: \S+)?"
    # A program names itself and complains, or an exception ends the output.
    r"|(?:[\w./-]{1,40}: ){1,3}(?:(?:error|fatal): |(?:unrecognized|unknown|invalid|illegal) option"
    r"|not found$|can't open file|\(\d+\) ).*(?:\nTry '.*)?|(?:[Ee]rror|ERROR|fatal|E): .*"
    r"|npm (?:ERR!|error) .*|(?:E +)?[\w.]{1,60}(?:Error|Exception): .*|Cannot connect to .*"
    r"|[\w.]{1,60}\.(?:exceptions|errors)\.[A-Z]\w+: .*"
    # A stack trace, which Node follows with its version.
    r"|[ \t]+at \S.*:\d+\)?|Node\.js v\d.*"
    r"|\[error\] tool reported failure|make(?:\[\d+\])?: \*\*\* .*|FAILED \((?:failures|errors)=.*"
    r"|[= ]*+\d+ (?:failed|errors?)\b.* in \d[\d.]*s.*|(?:Result: )?FAIL(?:\t.*)?)\s*\Z"
)
# A check's verdict, or a finding of a compiler or a linter. A pipe may have cut off all else.
FAILED_CHECK = (
    r"(?m)^(?:[^\w\n]*+(?:(?:Tests?|Test \w+|Found|tests? \w+):? +)?(?:\d+ \w+, )*[1-9]\d* "
    r"(?:failed|failing|fail|failures?|errors?|exceptions|problems?|issues?)\b|FAIL(?:ED|URES?)?\b|--- FAIL"
    r"|[\w ]{0,20}(?i:command failed with exit code) [1-9]"
    r"|[#ℹ] fail [1-9]|\(fail\) |test result: FAILED|error(?:\[\w+\])?: |panic: |E {3}\S"
    r"|[^\s:(]{1,300}\.\w+(?::\d+:\d+:? (?!warning|note)|\(\d+,\d+\): error))"
)
PASSED_CHECK = (
    r"(?i)\b(?:[1-9]\d* pass(?:ed|ing)?|0 (?:fail\w*|issues|errors)|test result: ok)\b|^(?:ok|pass)\b"
)
# What a shell says when it cannot start a program, and what a program says after its own name.
NOT_STARTED = (
    r"(?m)^[\w./()-]{1,60}:(?: ?(?:line )?\d+:)? (?:\S+: )?(?:command not found|not found$|No module named)"
)
# A program's usage, and then what was wrong with the call.
BAD_USAGE = r"(?m)^(?:ERROR: )?usage: (?:.*\n){1,12}?\S.{0,80}: error: "
COMPLAINT = (
    r"(?i:.{0,200}?(?:(?:unrecognized|unknown|invalid|illegal) (?:option|flag|command)|\(HTTP [45]\d\d\)))"
)
# Without one of these there is no need to read the command, which takes far longer.
SIGNS = (
    *("fail", "err", "fatal", "exception", "not found", "no such", "no module", "denied", "refused"),
    *("option", "issue", "problem", "panic", ": *** "),
)
LINE_AND_COLUMN = r":\d+:\d"


def is_refusal(text: str) -> bool:
    return REFUSED.match(text) is not None


def is_hook_denial(text: str) -> bool:
    """In the words of Claude Code, which have changed from version to version."""
    return HOOK_DENIAL.match(text) is not None


def reason_for_refusal(text: str) -> str:
    """The user's own words in the result of a call that they refused, or ""."""
    return "".join(re.split(REASON, text, maxsplit=1)[1:]).strip()


def shows_failure(text: str) -> bool:
    """An exit code settles it. Without one, the text must open or end as only an error does."""
    if (code := exit_code(text)) is not None:
        return code != 0
    return bool(
        OPENS_FAILED.match(text[:EDGE]) or ENDS_FAILED.search(text[-EDGE:]) or _ends_in_traceback(text)
    )


def hides_failure(command: Command, output: str) -> bool:
    """Whether the command failed, though a pipe or `|| true` gave it exit code 0."""
    if not re.search(r"[|;\n]", command.text):
        return False
    ends = output if len(output) < 8 * EDGE else f"{output[: 4 * EDGE]}\n{output[-4 * EDGE :]}"
    shows_a_sign = mentions(ends, SIGNS) or re.search(LINE_AND_COLUMN, ends)
    if not shows_a_sign or not command.hides_exit_code:
        return False
    if _program_complains(command, ends):
        return True
    if not command.jobs:
        # What it shows may be any log.
        return re.match(NOT_STARTED, ends) is not None
    if re.search(NOT_STARTED, ends) or re.search(BAD_USAGE, ends):
        return True
    if command.checks:
        last_lines = "\n".join(ends.strip().split("\n")[-3:])
        if re.search(PASSED_CHECK, last_lines) and not re.search(FAILED_CHECK, last_lines):
            return re.search(r"(?m)^(?:--- )?FAIL\b", ends) is not None
        if re.search(FAILED_CHECK, ends):
            return True
    # Only the last job's output is at the end, and only if no other command printed after it.
    after = command.parts[command.parts.index(command.jobs[-1]) : -1]
    shows_a_log = re.search(r"\blogs?\b", command.name) or "--log" in command.text
    if shows_a_log or not all(part.then.startswith("|") for part in after):
        return False
    if not after:
        return False
    first_line = output[:EDGE].partition("\n")[0]
    is_refused = first_line.startswith(("error: ", "fatal: ")) and command.name in first_line
    return is_refused or bool(ENDS_FAILED.search(output[-EDGE:])) or _ends_in_traceback(output)


def _program_complains(command: Command, output: str) -> bool:
    for program in {part.program for part in command.parts}:
        after_its_name = f"\n{output}".split(f"\n{program}: ")[1:]
        if any(re.match(COMPLAINT, text) for text in after_its_name):
            return True
    return False


def exit_code(text: str) -> int | None:
    """The exit code on the first line of a result, or on one of its last."""
    lines = [text[:EDGE], *reversed(text[-EDGE:].rstrip().split("\n")[-5:])]
    return next((int(match[1]) for match in map(EXIT_CODE.match, lines) if match), None)


def _ends_in_traceback(text: str) -> bool:
    start = text.rfind("Traceback (most recent call last):")
    if start < 0 or text[start - 1 : start] not in ("", "\n"):
        return False
    # Frames are indented, and the exception follows them. Much more than that is a log that went on.
    return sum(not line.startswith(" ") for line in text[start:].strip().split("\n")) <= 6
