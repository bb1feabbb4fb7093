"""A shop's tool, and a scripted agent that knows only what it is sent. Each framework's driver plays it."""

import os
from itertools import count
from typing import NamedTuple

# These are read when a framework is imported.
os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    PYDANTIC_AI_NO_BANNER="1",
)

TASK = "Export the orders of March"
INSTRUCTIONS = "You work for a shop."
ANSWER = "The orders are exported."
CAUSE = "the export needs a format of csv or json"
ERROR = f"Error: {CAUSE}"
WRONG, RIGHT = {"format": "xlsx"}, {"format": "csv"}
# Each reply takes these tokens.
SENT, RECEIVED = 100, 10
_call_ids = count()


def export(format: str) -> str:
    """Export the orders."""
    if format != "csv":
        raise ValueError(CAUSE)
    return "12 orders written"


def call_id():
    return f"call_{next(_call_ids)}"


class Sent(NamedTuple):
    """What the model got in one call. The results are those since the task."""

    system: str
    task: str
    results: list[str]


class Script:
    """It makes its mistake unless the system prompt warns of it, and mends it unless it is `stubborn`."""

    def __init__(self, stubborn=False, wrong=WRONG, at_end=lambda: None):
        self.sent, self.stubborn, self.wrong, self.at_end = [], stubborn, wrong, at_end

    def reply(self, sent):
        """The arguments of the next call, or None for the answer."""
        self.sent.append(sent)
        if self.stubborn:
            return self.wrong
        if not sent.results:
            return RIGHT if "csv" in sent.system else self.wrong
        return self.at_end() if "written" in sent.results[-1] else RIGHT
