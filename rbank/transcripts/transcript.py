"""One run of an agent, whatever format it was saved in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from rbank.transcripts.customer import NOBODY, Customer, customer_of
from rbank.transcripts.message import Message
from rbank.transcripts.project import Place, locate
from rbank.transcripts.step import Step, steps_of
from rbank.transcripts.tools import ToolKind
from rbank.transcripts.wording import PLAIN, Wording

CODING_HOSTS = ("claude-code", "codex", "gemini-cli")


@dataclass
class Transcript:
    format: str
    # The same when the file is read again or has grown; different for another agent or a fresh run.
    run_id: str
    # The live branch, in order. It never holds a benchmark's answer key.
    messages: list[Message]
    # Calls and results that were rewound or edited away: spent, but nothing to learn from.
    abandoned: list[Message] = field(default_factory=list)
    # Of a run that continues another: `messages` with that run's calls, which only a briefing tells of.
    with_inherited_calls: list[Message] | None = None
    # The benchmark's own id for the task, where the file has one.
    task_id: str | None = None
    # A benchmark's run is one task, however many turns the user takes.
    one_task: bool = False
    task_type: str | None = None
    agent: str | None = None
    outcome: str = "unknown"
    # Where it ran, and what the file says of git there.
    cwd: str | None = None
    branch: str = ""
    remote: str = ""
    started_at: datetime | None = None
    ended_at: datetime | None = None
    # Input includes cache reads and writes.
    input_tokens: int | None = None
    output_tokens: int | None = None
    # What the host's own tools do. Any other tool's kind is guessed from its name.
    tools: Mapping[str, ToolKind] = field(default_factory=dict)
    # How its host wraps a task. Unless the reader sets it, it is the reader's own.
    wording: Wording = PLAIN
    # Its user's turns are a parent agent's orders.
    is_subagent: bool = False
    # Ids of the lessons that the harness says it gave the agent, outside any block of rbank's.
    lessons_given: list[str] = field(default_factory=list)
    # The file gives the run no id, time or verdict, so `run_id` rests on its first exchange.
    known_by_opening: bool = False
    # Of an excerpt, which may lack it: the first request that was typed in the whole run.
    request: str = ""
    # How many lines refer back to something that is not among those read, as a rewind's may.
    loose_ends: int = 0
    # What could not be read, for the user to hear of.
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def steps(self) -> list[Step]:
        """Each call of the live branch with its result."""
        return steps_of(self.messages, self.tools)

    @cached_property
    def customer(self) -> Customer:
        """What must not be kept of its user, unless they are trusted."""
        if self.user_owns_project:
            return NOBODY
        return customer_of("\n".join(message.text for message in self.messages if message.typed), self.steps)

    @cached_property
    def place(self) -> Place | None:
        return locate(self.cwd, self.branch, self.remote) if self.cwd else None

    @property
    def root(self) -> str | None:
        """The folder that the run's paths should be made relative to: the top of its working tree."""
        return self.place.root if self.place else None

    @property
    def user_owns_project(self) -> bool:
        """In any other run the user may be a customer, whose words are no rule for the next one."""
        return self.format in CODING_HOSTS
