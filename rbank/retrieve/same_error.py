"""Whether a call's output shows the error that a lesson is tied to."""

import re
from functools import cached_property

from rbank.pool.items import ErrorTrigger, StoredLesson
from rbank.retrieve.passages import ends
from rbank.text.memory_tag import strip_blocks
from rbank.text.plain import folded, printable
from rbank.transcripts.command import Command
from rbank.transcripts.error_lines import failure_in
from rbank.transcripts.failure import BLANK, Failure, masked
from rbank.transcripts.step import step_from_event
from rbank.transcripts.tools import ToolKind

# A number that says which error it is.
CODE = r"(?i)\b(?:(?:code|status|signal|errno)[ :=]+|(?:error|http) |(?-i:[A-Z]{2,}-))\d"
# Of a longer output, fragments are looked for at its two ends.
MOST_CHARACTERS = 100_000


class KnownError:
    """One of a lesson's triggers, in the forms by which it is met again."""

    def __init__(self, trigger: ErrorTrigger, lesson: StoredLesson) -> None:
        self._text = trigger.error.strip()
        self._failure = failure_in(self._text) if "\n" in self._text else Failure(self._text)
        # rbank's own triggers are whole lines. A person or a model may give only a few words.
        self._may_be_fragment = lesson.found != "offline"
        # Every call follows a reply, so the harness's complaint about one may come with any of them.
        says_little = self._failure.is_vague or BLANK in self._text
        needs_call = says_little and trigger.call != ToolKind.REPLY.value
        # The program or tool that must have failed, or "" for any.
        self.program = _program(trigger.call) if needs_call else ""

    @cached_property
    def signature(self) -> str:
        """Empty where masking would leave nothing to know it by, as of "5432" or "exit code 137"."""
        line = self._failure.line
        if not re.search(r"[^\W\d_]", self._failure.signature):
            return ""
        if self._may_be_fragment and self._failure.is_vague and re.search(CODE, line):
            return ""
        return self._failure.signature

    @cached_property
    def pieces(self) -> list[str]:
        """The texts round its blanks, if it has any. One line must hold them all."""
        if BLANK not in self._text:
            return []
        pieces = (folded(masked(piece)).strip(" .,:;()'\"…") for piece in self._failure.line.split(BLANK))
        return [piece for piece in pieces if re.search(r"\w", piece)]

    @property
    def fragments(self) -> list[str]:
        """The texts to look for within a line."""
        if self.pieces:
            return [max(self.pieces, key=len)]
        if not self._may_be_fragment:
            return []
        line = self._failure.line
        forms = _forms(line) if self.signature else [folded(line)]
        return [form.rstrip(" .") for form in forms]

    @property
    def identity(self) -> str:
        """The same for two triggers that mean one error."""
        return f"{self.signature or folded(self._text)}\0{self.program}"


class FailedCall:
    def __init__(self, output: str, command: str | None = None, tool: str | None = None) -> None:
        self._output = output
        arguments = {"command": command} if command else {}
        self._step = step_from_event(tool or ToolKind.SHELL.value, arguments, output, failed=True)

    @cached_property
    def signatures(self) -> set[str]:
        # A harness that turns a command down says so on the first line, and prints no log.
        complaint = failure_in(self._output, is_log=False)
        return {failure.signature for failure in (*self._step.failures, complaint)}

    @cached_property
    def lines(self) -> list[str]:
        """Each line as it is and as it is masked."""
        text = printable(ends(strip_blocks(self._output), MOST_CHARACTERS))
        return [form for line in dict.fromkeys(text.split("\n")) for form in _forms(line)]

    def shows(self, error: KnownError) -> bool:
        if error.program and self._programs and error.program not in self._programs:
            return False
        if error.signature and error.signature in self.signatures:
            return True
        if error.pieces:
            return any(all(piece in line for piece in error.pieces) for line in self.lines)
        return any(self._holds(fragment) for fragment in error.fragments)

    def _holds(self, fragment: str) -> bool:
        # A hyphen does not end a name: `boto3` is not in `boto3-stubs`.
        whole_words = re.compile(rf"(?<!\w)(?<!\w-){re.escape(fragment)}(?!-?\w)")
        return any(fragment in line and whole_words.search(line) for line in self.lines)

    @cached_property
    def _programs(self) -> set[str]:
        """What may have failed. Empty if the caller did not say."""
        step = self._step
        if step.command:
            return {_plain_name(part.program) for part in step.command.jobs or step.command.parts}
        return set() if step.kind is ToolKind.SHELL else {_program(step.tool)}


def _forms(line: str) -> list[str]:
    return list(dict.fromkeys([folded(line), folded(masked(line))]))


def _program(call: str) -> str:
    main = Command(call).main
    return _plain_name(main.program if main else call)


def _plain_name(program: str) -> str:
    """`python3.12` is `python`."""
    return program.casefold().rstrip("0123456789.")
