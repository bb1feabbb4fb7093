"""What Codex files under the user's name."""

from rbank.transcripts.wording import Wording, Wrapper

# From codex-rs/core/src/context/. The wrappers are the IDE extension's and the desktop app's.
WORDING = Wording(
    tags=(
        "environment_context",
        "user_instructions",
        "subagent_notification",
        "user_shell_command",
        "user_action",
        "skill",
        "recommended_plugins",
        "hook_prompt",
        "codex_internal_context",
        "goal_context",
        "in-app-browser-context",
    ),
    openings=(
        "# AGENTS.md instructions",
        "Warning: apply_patch was requested via",
        "Warning: The maximum number of unified exec",
        "<image name=",
        "<image>",
        "</image>",
    ),
    interruptions=("<turn_aborted>",),
    summaries=("Another language model started to solve this problem",),
    wrappers=(Wrapper("## My request for Codex:"), Wrapper("## My request:")),
)
