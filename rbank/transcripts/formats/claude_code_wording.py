"""What Claude Code files under the user's name."""

from rbank.transcripts.wording import Wording

WORDING = Wording(
    tags=(
        "(?:local-)?command-[a-z]+",
        "bash-(?:input|stdout|stderr)",
        "ide_[a-z_]+",
        "[a-z-]+-hook",
        "user-memory-input",
    ),
    appended_tags=("system-reminder",),
    trailers=(
        "If you need specific details from before exiting plan mode",
        "Note: The user's next message may contain a correction",
    ),
    openings=(
        "<command-name>",
        "<command-message>",
        "Caveat: The messages below were generated",
        "Base directory for this skill:",
        "The user wants to clarify these questions.",
        # Notices, which may go on after their closing tag.
        "<task-notification>",
        "[SYSTEM NOTIFICATION",
        # Hooks.
        "Operation stopped by hook",
        "Stop hook feedback:",
        "SubagentStop hook feedback:",
        # Other agents.
        "Another Claude session sent a message",
        "<teammate-message",
        "<cross-session-message",
        "<agent-message",
    ),
    interruptions=("[Request interrupted",),
    summaries=("This session is being continued from a previous conversation",),
    preambles=("Implement the following plan:",),
    # "Which store?"="Redis", "When?"="Now". You can now continue…
    answers=(r'(?s)"="(.*?)(?:"(?:, "|\. You can now| selected preview:| user notes:|\.?\s*\Z)|\Z)',),
)
# Follows a slash command that the host carried out by itself.
LOCAL_OUTPUT = "<local-"


def slash_command(text: str) -> str:
    """The command as it was typed, if this is the host's record of one."""
    if not text.startswith("<command-"):
        return ""
    name = text.partition("<command-name>")[2].partition("<")[0]
    arguments = text.partition("<command-args>")[2].partition("</command-args>")[0]
    return f"{name} {arguments}".strip() if name else ""
