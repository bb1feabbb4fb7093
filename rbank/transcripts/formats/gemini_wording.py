"""What Gemini CLI files under the user's name."""

from rbank.transcripts.wording import Wording

SNAPSHOT = "<state_snapshot>"
# As of Gemini CLI 0.72.
WORDING = Wording(
    tags=("session_context",),
    appended_tags=("hook_context",),
    # The files that a prompt names follow it, and so does a nudge after an empty reply.
    trailers=("--- Content from referenced files", "[System: You "),
    openings=(
        "System: Please continue.",
        "System: Potential loop detected.",
        "Here is the user's editor context",
        "Here is a summary of changes in the user's editor context",
    ),
    summaries=(SNAPSHOT,),
)
