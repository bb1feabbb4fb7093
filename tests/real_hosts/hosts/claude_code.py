"""How Claude Code is set up and run."""

import json

from tests.real_hosts.script import Delegate
from tests.real_hosts.wires import messages

NAME = "claude-code"
WIRE = messages
COMMAND = "claude"
# The binary itself, since the package's install script is not run.
PROGRAM = "@anthropic-ai/claude-code-linux-*/claude"
TRANSCRIPTS = ".claude/projects/*/*.jsonl"
# Only this format shows what a hook says to the person.
START = ["claude", "--output-format", "stream-json", "--verbose", "-p"]
RESUME = [*START, "--continue"]


def configure(home, folders, url):
    """Returns the variables that it needs."""
    settings = {"permissions": {"defaultMode": "default", "allow": ["Bash", "Agent"]}}
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps(settings))
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "made-up",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
    }


def delegate(prompt, task, steps):
    return {prompt: [Delegate(task)], task: steps}
