"""A file that is damaged, or only partly understood, is warned of or refused."""

import json
import re

import pytest

from rbank.errors import RbankError
from rbank.transcripts.read import parse_transcripts
from tests.transcript_samples import FUNCTION, SAMPLES, TASK, assistant, one, parse, saved, user

SESSION = saved(SAMPLES["claude-code"]).splitlines(keepends=True)


@pytest.mark.parametrize("place", [0, 1, 3])
@pytest.mark.parametrize("damage", [b'{"type": "queue-oper\n', b'ation": 1}\n', b'{"a": "\xff"}\n'])
def test_a_damaged_line_costs_only_itself(place, damage):
    (run,) = parse_transcripts(b"".join([*SESSION[:place], damage, *SESSION[place:]]), "run.jsonl")
    assert run.messages == one(SAMPLES["claude-code"]).messages
    assert run.warnings == [f"line {place + 1} is not JSON, and was left out"]


def test_many_damaged_lines_give_one_warning():
    (run,) = parse_transcripts(b"".join([*SESSION[:2], b"oops\n" * 3, *SESSION[2:]]), "run.jsonl")
    assert run.warnings == ["3 lines are not JSON, and were left out; the first is line 3"]


def test_a_last_line_that_is_being_written_is_no_damage():
    (run,) = parse_transcripts(b"".join([*SESSION, b'{"type": "us']), "run.jsonl")
    assert run.warnings == []


def test_a_file_that_is_mostly_not_json_is_refused():
    with pytest.raises(RbankError, match=r"line 4, .*most of the lines are damaged"):
        parse_transcripts(b"".join([*SESSION[:3], b"oops\n" * 9]), "run.jsonl")


def test_a_reply_that_quotes_a_message_is_no_transcript():
    assert parse('Send this:\n{"role": "user", "content": "Hi"}\nThen wait.\nThen read the reply.\n') is None


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sound_file_has_no_warnings(name):
    assert one(SAMPLES[name]).warnings == []


@pytest.mark.parametrize(
    ("middle", "warnings"),
    [
        (
            [assistant(None, tool_calls=[FUNCTION]), {"role": "ipython", "content": "Error: no"}],
            [
                "left out 1 message with an unknown role (ipython)",
                "no result was found for 1 of 1 tool call, so failures may be missed",
            ],
        ),
        (
            [
                assistant([{"type": "tool-call", "toolName": "bash"}]),
                {"role": "tool", "content": "Error: no"},
            ],
            [
                "left out 1 tool block with an unknown shape (tool-call)",
                "no call was found for 1 of 1 tool result, so actions and failures may be missed",
            ],
        ),
        (
            [{"role": "model", "parts": [{"functionCall": {"name": "bash"}}]}],
            ["left out 1 tool block with an unknown shape (functionCall)"],
        ),
    ],
)
def test_tools_in_an_unknown_shape_are_warned_of(middle, warnings):
    assert one([user(TASK), *middle, assistant("Done.")]).warnings == warnings


def test_a_call_that_is_still_running_is_not_warned_of():
    assert one([user(TASK), assistant("On it.", tool_calls=[FUNCTION])]).warnings == []


def with_users_label(name, label):
    text = saved(SAMPLES[name]).decode()
    key = "role" if name in ("codex", "plain-list") else "type"
    changed = re.sub(rf'"{key}": ?"user"', f'"{key}": "{label}"', text)
    assert changed != text
    return parse_transcripts(changed.encode(), "run.json")[0]


@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini-log", "plain-list"])
def test_a_keyword_is_read_in_any_spelling_or_else_named(name):
    for label in ("user.", "ｕｓｅｒ", " User: "):
        assert with_users_label(name, label).messages == one(SAMPLES[name]).messages
    assert re.match(r"left out \d messages? .*\(customer\)", with_users_label(name, "customer").warnings[0])


HUMAN = {"type": "human", "content": TASK}
REQUEST = {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": TASK}]}
GENAI = {"role": "user", "parts": [{"type": "text", "content": TASK}]}
NOVEL = {"type": "novel", "content": "Stop."}


@pytest.mark.parametrize(
    ("run", "kind"),
    [
        ([user(TASK), NOVEL, {"type": "reasoning", "content": "Hm."}], "novel"),
        ([user(TASK), "Stop."], "str"),
        ({"messages": [user(TASK), "Stop."]}, "str"),
        ([HUMAN, NOVEL], "novel"),
        ({"task_id": 1, "traj": [user(TASK), NOVEL]}, "novel"),
        ([REQUEST, {"kind": "response", "parts": [{"part_kind": "novel"}, {"part_kind": "file"}]}], "novel"),
        ([REQUEST, {"kind": "novel"}], "novel"),
        ([GENAI, {"role": "user", "parts": [*GENAI["parts"], NOVEL, {"type": "blob"}]}], "novel"),
        ([GENAI, GENAI | {"role": "novel"}], "novel"),
        ({"original_input": TASK, "model_responses": [], "generated_items": [{"raw_item": NOVEL}]}, "novel"),
    ],
)
def test_an_unknown_entry_of_a_list_is_named(run, kind):
    (warning,) = one(run).warnings
    assert warning.startswith("left out 1 ") and warning.endswith(f"({kind})")


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("claude-code", {"type": "request-copy", "message": {"role": "user", "content": TASK}}),
        ("codex", {"type": "response_item", "payload": {"type": "tool_list", "role": "developer"}}),
    ],
)
def test_a_hosts_own_bookkeeping_is_not_warned_of(name, line):
    (run,) = parse_transcripts(saved(SAMPLES[name]).rstrip() + b"\n" + json.dumps(line).encode(), "run.jsonl")
    assert run.warnings == []
