"""What differs between the agents that call us, from their vendors' documentation."""

import os
from pathlib import Path
from typing import NamedTuple

START, PROMPT, COMPACT, END = "start", "prompt", "compact", "end"
# Seconds that a hook gives itself. The host is told to wait a little longer.
DEADLINES = {START: 4.0, PROMPT: 3.0, COMPACT: 15.0, END: 1.0}


class Host(NamedTuple):
    name: str
    # The host's name for each of our events.
    events: dict[str, str]
    # The variable that moves its settings, what that stands in for below the home folder, and the file in it.
    variable: str
    folder: str
    file: str
    # The most characters that reach the model whole.
    limit: int
    timeout_unit: int = 1
    # Whether it says when a compaction is over.
    reports_compaction: bool = True

    def settings_file(self) -> Path:
        return Path(os.environ.get(self.variable) or Path.home() / self.folder, self.file)


EVENTS = {START: "SessionStart", PROMPT: "UserPromptSubmit", COMPACT: "PreCompact", END: "SessionEnd"}
GEMINI_EVENTS = EVENTS | {PROMPT: "BeforeAgent", COMPACT: "PreCompress"}

HOSTS = {
    host.name: host
    for host in (
        Host("claude-code", EVENTS, "CLAUDE_CONFIG_DIR", ".claude", "settings.json", 9500),
        # About 2,500 tokens, and paths take few characters to the token.
        Host("codex", EVENTS, "CODEX_HOME", ".codex", "hooks.json", 7000),
        Host("gemini", GEMINI_EVENTS, "GEMINI_CLI_HOME", "", ".gemini/settings.json", 9500, 1000, False),
    )
}
