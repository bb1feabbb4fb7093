"""An agent that serves as the model command saves rbank's prompts as sessions. They are not runs."""

import re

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
    openings = (opening(template) for template in OTHER_PROMPTS)
    return any(len(words) >= TELLING_OPENING and text.lstrip().startswith(words) for words in openings)
