"""What differs between the agents that call us."""

import os
from pathlib import Path
from typing import NamedTuple

# The kinds of event.
START, PROMPT, COMPACT, TURN_END, END = "start", "prompt", "compact", "turn end", "end"
TOOL, TOOL_FAILED = "tool", "tool failed"
SUBAGENT_START, SUBAGENT_END = "subagent start", "subagent end"
# Seconds that a hook gives itself. The host is told to wait a little longer.
DEADLINES = {
    START: 4.0,
    SUBAGENT_START: 4.0,
    PROMPT: 3.0,
    TOOL: 3.0,
    TOOL_FAILED: 3.0,
    COMPACT: 15.0,
    TURN_END: 1.0,
    SUBAGENT_END: 1.0,
    END: 1.0,
}


class Host(NamedTuple):
    name: str
    # The host's name for each kind of event that it has.
    events: dict[str, str]
    # By kind of event: the tools or triggers for which the host is to start a hook at all.
    matchers: dict[str, str]
    # The variable that moves its settings, what that stands in for below the home folder, and the file in it.
    variable: str
    folder: str
    file: str
    # The rules files that it loads from a folder. The first also stands beside its settings.
    rules_files: tuple[str, ...]
    # The most characters that reach the model whole.
    limit: int
    timeout_unit: int = 1

    def settings_file(self) -> Path:
        return Path(os.environ.get(self.variable) or Path.home() / self.folder, self.file)


SHARED_EVENTS = {
    START: "SessionStart",
    PROMPT: "UserPromptSubmit",
    TOOL: "PostToolUse",
    COMPACT: "PreCompact",
    TURN_END: "Stop",
    SUBAGENT_START: "SubagentStart",
    SUBAGENT_END: "SubagentStop",
    END: "SessionEnd",
}

CLAUDE_CODE = Host(
    "claude-code",
    events=SHARED_EVENTS | {TOOL_FAILED: "PostToolUseFailure"},
    # Only a command can fail and still be reported as a success.
    matchers={TOOL: "Bash|PowerShell"},
    variable="CLAUDE_CONFIG_DIR",
    folder=".claude",
    file="settings.json",
    rules_files=("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"),
    limit=9500,
)
CODEX = Host(
    "codex",
    events=SHARED_EVENTS,
    # No event follows another tool's failure.
    matchers={TOOL: "Bash"},
    variable="CODEX_HOME",
    folder=".codex",
    file="hooks.json",
    rules_files=("AGENTS.md",),
    # About 2,500 tokens, and paths take few characters to the token.
    limit=7000,
)
GEMINI = Host(
    "gemini",
    events={
        START: "SessionStart",
        PROMPT: "BeforeAgent",
        TOOL: "AfterTool",
        COMPACT: "PreCompress",
        TURN_END: "AfterAgent",
        SUBAGENT_START: "BeforeTool",
        END: "SessionEnd",
    },
    # It announces an automatic compression before every model call, whether or not one follows.
    matchers={COMPACT: "manual", SUBAGENT_START: "invoke_agent"},
    variable="GEMINI_CLI_HOME",
    folder="",
    file=".gemini/settings.json",
    rules_files=("GEMINI.md",),
    limit=9500,
    timeout_unit=1000,
)

HOSTS = {host.name: host for host in (CLAUDE_CODE, CODEX, GEMINI)}
