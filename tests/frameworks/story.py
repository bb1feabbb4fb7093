"""One run that every framework is made to play, and what its episode must then say."""

import os
from itertools import count

from rbank import Bank
from rbank.text.memory_tag import CLOSE, Marker, opening_tag
from rbank.transcripts.read import read_messages
from rbank.transcripts.requests import first_request

# These are read when a framework is imported.
os.environ.update(
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    HF_HUB_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    PYDANTIC_AI_NO_BANNER="1",
)

TASK = "Refund order 1042 and tell the customer"
ANSWER = "The order is refunded."
BLOCK = f"{opening_tag(Marker({'refunds#0': 'k1'}, {}))}\nCheck the order first.\n{CLOSE}"
INSTRUCTIONS = f"You work for a shop.\n{BLOCK}"
BAD_ORDER = "order ids start with a hash sign"
BAD_CHANNEL = "channel must be email or post"
CALLS = [
    ("refund", {"order": "1042"}),
    ("refund", {"order": "#1042"}),
    ("notify", {"channel": "fax"}),
    ("notify", {"channel": "email"}),
]
# Each of the five replies takes these.
SENT, RECEIVED = 100, 10
_call_ids = count()


def call_id():
    return f"call_{next(_call_ids)}"


def refund(order: str) -> str:
    """Refund an order.

    Args:
        order: Its id.
    """
    if not order.startswith("#"):
        raise ValueError(BAD_ORDER)
    return "refunded"


def notify(channel: str) -> str:
    """Tell the customer.

    Args:
        channel: How to reach them.
    """
    if channel not in ("email", "post"):
        raise ValueError(BAD_CHANNEL)
    return "sent"


def episode(run):
    (experience,) = [each for each in Bank("pool.json").extract(run).experiences if each.episodes]
    (found,) = experience.episodes
    return found


def check(run, *, tokens=5 * (SENT + RECEIVED), lessons=("refunds#0",), ending=()):
    """Compare a run, or the path of a saved one, with what happened. Returns its episode."""
    found = episode(run)
    assert found["context_chars"] == len(TASK)
    assert found["actions"] == [*(tool for tool, _ in CALLS), *ending]
    assert [error["tool"] for error in found["errors"]] == ["refund", "notify"]
    assert found["errors"][0]["message"].endswith(BAD_ORDER)
    assert found["errors"][1]["message"].endswith(BAD_CHANNEL)
    assert found["tokens_used"] == tokens
    assert found["lessons_used"] == list(lessons)
    if not isinstance(run, os.PathLike):
        (transcript,) = read_messages(run)
        assert first_request(transcript) == TASK
        assert [(step.tool, step.call.input) for step in transcript.steps[:4]] == CALLS
        assert transcript.warnings == []
    return found
