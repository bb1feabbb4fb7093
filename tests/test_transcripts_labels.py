"""A role or type in other letter case, or padded, reads as the plain one does."""

import json
import re

import pytest

from rbank.transcripts.read import parse_transcripts

CALL = {"type": "tool_use", "id": "t", "name": "book", "input": {"type": "Economy ", "role": "Admin"}}
TURNS = [
    {"role": "user", "content": [{"type": "text", "text": "Book it."}]},
    {"role": "assistant", "content": [CALL]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "ok"}]},
    {"role": "assistant", "content": [{"type": "text", "text": "Booked."}]},
]
SPEECH = [{"type": "user", "content": "Book it."}, {"type": "gemini", "content": "Booked."}]
STEPS = [{"source": "user", "message": "Book it."}, {"source": "agent", "message": "Booked."}]
FILES = {
    "chat": TURNS,
    "claude_code": [{"type": turn["role"], "sessionId": "s", "message": turn} for turn in TURNS],
    "codex": [{"type": "response_item", "payload": {"type": "message", **turn}} for turn in TURNS],
    "gemini": [{"sessionId": "s", "projectHash": "p", "messages": SPEECH}],
    "atif": [{"schema_version": "ATIF-v1.0", "steps": STEPS}],
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("respell", [str.title, lambda label: f" {label.upper()} "])
def test_case_and_padding_drop_no_turn(name, respell):
    clean = "\n".join(map(json.dumps, FILES[name]))
    odd = re.sub(r'("(?:role|type|source)": ")([a-z_]+)"', lambda m: f'{m[1]}{respell(m[2])}"', clean)
    (run,) = parse_transcripts(odd.encode(), name)
    assert odd != clean and [run] == parse_transcripts(clean.encode(), name)
    assert (run.messages[0].text, run.messages[-1].text) == ("Book it.", "Booked.")
    assert all(message.input == CALL["input"] for message in run.messages if message.role == "tool_call")
