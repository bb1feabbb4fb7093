"""A lesson with the place in the run that it came from."""

from typing import NamedTuple

from rbank.extract.offline import quotes
from rbank.extract.offline.steps import Step
from rbank.pool.lessons import Lesson
from rbank.transcripts.calls import paths_of


class Finding(NamedTuple):
    request: int
    lesson: Lesson


def finding(request: int, evidence: str, title: str, description: str, content: str) -> Finding:
    return Finding(request, Lesson(title, description, content, {"found": "offline", "evidence": evidence}))


def fix(failed: Step, title: str, cure: str) -> Finding:
    description = f"How a failure of {name_of(failed)} was got past."
    return finding(failed.request, "fix", title, description, f"{failure_of(failed)} {cure}")


def failure_of(step: Step) -> str:
    """The sentence that opens every lesson about an error."""
    subject, quoted = shown(step), quotes.output(step.error)
    return f"{subject} failed, and its output said {quoted}." if quoted else f"{subject} failed."


def name_of(step: Step) -> str:
    """What was run, in a word or three."""
    return quotes.code(step.redacted.head if step.command else step.call.tool, 50)


def shown(step: Step) -> str:
    """What was run, without what only trimmed its output."""
    if not step.command:
        paths = paths_of(step.call) if step.is_file_tool else []
        return f"A call to {name_of(step)}" + (f" on {quotes.code(paths[0])}" if paths else "")
    if step.command.is_script:
        return (
            f"A {quotes.code(step.redacted.program)} script" if step.command.is_interpreter else name_of(step)
        )
    return quotes.code(step.redacted.bare)
