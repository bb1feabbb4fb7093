"""One message of a run, as a reader found it."""

from dataclasses import dataclass, field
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
    # A hidden message in which the harness turns down the agent's last reply, as for its format.
    rejection: bool = False
    # A hidden message in which the host says that the user stopped the agent.
    interruption: bool = False
    # A request in an agent's words, such as a plan that the user approved. It holds no rule of the user's.
    relayed: bool = False
    # Copied from the run that this one continues, and learned from there.
    inherited: bool = False

    @property
    def is_tool(self) -> bool:
        return self.role in ("tool_call", "tool_result")

    @property
    def typed(self) -> bool:
        """Whether the user sent this, and not the host. `user_turns` gives the words that are their own."""
        return self.role == "user" and not self.hidden and not self.summary
