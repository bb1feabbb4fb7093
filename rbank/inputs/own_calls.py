"""An agent that serves as the model command saves rbank's prompts as sessions. They are not runs."""

import os
import re
from functools import lru_cache

from rbank.llm.templates import opening
from rbank.transcripts.transcript import Transcript

# Put round a run by code and not by the templates, so that a user's own template has it too.
RUN_TAG = "rbank-run"
# Other commands' prompts are known by their first words, if those are too many for a person to hit on.
OTHER_PROMPTS = ("distill", "consolidate", "ping")
TELLING_OPENING = 30


def is_own_call(transcript: Transcript) -> bool:
    text = next((message.text for message in transcript.messages if message.typed), "")
    if f"\n</{RUN_TAG}>" in text and re.search(rf"<{RUN_TAG}(?: [^<>\n]{{0,80}})?>\n", text):
        return True
    return text.lstrip().startswith(_openings(os.environ.get("RBANK_PROMPTS")))


@lru_cache(1)
def _openings(own_prompts: str | None) -> tuple[str, ...]:
    """Read once for a whole history, and again if the user's folder of prompts is another."""
    return tuple(words for words in map(opening, OTHER_PROMPTS) if len(words) >= TELLING_OPENING)
