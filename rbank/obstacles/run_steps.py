"""A run's steps as the finders see them: which changed the project, and which were scratch work."""

import re
from functools import cached_property

from rbank.obstacles.earlier import NOTHING_EARLIER, Earlier
from rbank.obstacles.paths import file_name
from rbank.transcripts.command import is_interpreter, only_asks, purpose_of, runs_inline_code
from rbank.transcripts.shell import SimpleCommand
from rbank.transcripts.step import Step
from rbank.transcripts.tools import ToolKind

PUTS_BACK = r"\bgit (?:stash(?! (?:pop|apply|list|show|drop))|checkout (?!-b)|restore)\b"


class RunSteps:
    def __init__(self, steps: list[Step], earlier: Earlier = NOTHING_EARLIER) -> None:
        self.earlier = earlier
        self.steps = [step for step in steps if step.kind not in (ToolKind.PLAN, ToolKind.AID, ToolKind.ASK)]

    @cached_property
    def written(self) -> dict[str, list[Step]]:
        """The steps that wrote each file whole, by the file's name."""
        found: dict[str, list[Step]] = {}
        for step in self.steps:
            if step.command and "<<" in step.command.text:
                paths = step.edited_paths
            else:
                paths = step.edited_paths if step.call.input.keys() & {"content", "file_text"} else []
            for path in paths:
                found.setdefault(file_name(path), []).append(step)
        return found

    def is_scratch(self, part: SimpleCommand) -> bool:
        """Whether it runs code that was written for the occasion, which the next agent will not have."""
        if runs_inline_code(part):
            return True
        runs_a_file = is_interpreter(part) or part.call[0].startswith((".", "/"))
        return runs_a_file and any(self._wrote(file_name(word)) for word in part.call[:3])

    def gets_on(self, step: Step) -> bool:
        """Whether the step did some work of the project, rather than look, ask or try something out."""
        jobs = step.command.jobs if step.command and step.worked else ()
        return any(not (only_asks(job) or self.is_scratch(job)) and purpose_of(job) for job in jobs)

    def changes_code(self, step: Step) -> bool:
        """A scratch script may write files too."""
        if step.changed_files:
            return True
        for job in step.command.jobs if step.command else ():
            if any(self.is_rewriter(file_name(word)) for word in job.call[:2]):
                return True
        return False

    def is_rewriter(self, name: str) -> bool:
        """Whether the run wrote a script of this name that changes other files."""
        if name in self.earlier.rewriters:
            return True
        return any(writer.command and writer.command.rewrites_files for writer in self.written.get(name, ()))

    def is_unchanged_after(self, count: int) -> bool:
        """Whether so many steps left the project's files as they were: not yet edited, or just put back."""
        for step in reversed(self.steps[:count]):
            if step.at < self.earlier.until:
                break
            if step.command and re.search(PUTS_BACK, step.command.text):
                return True
            is_new_script = step.edited_paths and all(map(self._wrote, step.edited_paths))
            if self.changes_code(step) and not is_new_script:
                return False
        return self.earlier.is_unchanged

    def _wrote(self, name: str) -> bool:
        return name in self.written or name in self.earlier.written
