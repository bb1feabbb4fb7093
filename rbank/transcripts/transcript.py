"""One run of an agent, whatever format it was saved in."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

Role = Literal["system", "user", "assistant", "tool_call", "tool_result"]


@dataclass(slots=True)
class Message:
    """One turn, or one tool call or result within a turn. Its text is as saved: not yet redacted."""

    role: Role
    text: str = ""
    # The file's own id, else the position. The parts of one saved message share it.
    id: str = ""
    # Not for a model or a briefing: marked hidden, or put there by the host and not typed by anyone.
    hidden: bool = False
    # A summary of earlier turns, left by a compaction.
    summary: bool = False
    # Calls and results: the tool's name, and the id that joins the two.
    tool: str = ""
    call_id: str = ""
    # Calls: the arguments.
    input: dict[str, Any] = field(default_factory=dict)
    # Results: the tool failed, or the user would not let it run. Never both.
    failed: bool = False
    refused: bool = False
    # Results: the command was still running, so this says nothing of how it ended.
    pending: bool = False
    # Calls: the shell command, where the arguments do not hold it (a poll of a running command).
    command: str = ""

    @property
    def is_tool(self) -> bool:
        return self.role in ("tool_call", "tool_result")

    @property
    def typed(self) -> bool:
        """Whether these are the user's own words."""
        return self.role == "user" and not self.hidden and not self.summary


@dataclass(slots=True)
class Transcript:
    format: str
    # The same when the file is read again or has grown; different for another agent or a fresh run.
    run_id: str
    # The live branch, in order. It never holds a benchmark's answer key.
    messages: list[Message]
    # Calls and results that were rewound or edited away: spent, but nothing to learn from.
    abandoned: list[Message] = field(default_factory=list)
    # The benchmark's own id for the task, where the file has one.
    task_id: str | None = None
    # A benchmark's run is one task, however many turns the user takes.
    one_task: bool = False
    task_type: str | None = None
    agent: str | None = None
    outcome: str = "unknown"
    cwd: str | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    # Input includes cache reads and writes.
    input_tokens: int | None = None
    output_tokens: int | None = None
