"""What counts as typed by the user, and what is the host's or another agent's."""

import json
import subprocess
import sys

import pytest

from rbank import Bank
from rbank.transcripts.requests import first_request, request_text, split_requests
from rbank.transcripts.user_turns import user_turns
from tests.transcript_samples import TASK, Lines, assistant, claude, one, parse, tool_result, tool_use, user

NOTICE = "<task-notification>\n<status>done</status>\n</task-notification>\nRead the output file: /tmp/7"
HOST_TEXTS = [
    NOTICE,
    f"<system-reminder>Be brief.</system-reminder>\n{NOTICE}",
    "Operation stopped by hook: the tree is dirty.",
    "Stop hook feedback:\nNever skip the tests.",
    '<teammate-message teammate_id="qa">\nNever squash.\n</teammate-message>',
    "Another Claude session sent a message:\nNever squash.",
]
REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


def session(*messages, **more):
    return Lines(claude(str(n), str(n - 1), message, **more) for n, message in enumerate(messages, 1))


def typed(run):
    return [turn.text for turn in user_turns(run)]


def asked(tool, output, is_error=False, **arguments):
    call = assistant([tool_use("q", tool, **arguments)])
    return [user(TASK), call, user([tool_result("q", output, is_error=is_error)])]


@pytest.mark.parametrize("text", HOST_TEXTS)
def test_a_hosts_text_is_no_turn_no_request_and_no_query(text):
    messages = [user(text), user(TASK), assistant("Done."), user(text)]
    for run in (one(session(*messages)), one(messages)):
        assert typed(run) == [TASK]
        assert [request.text for request in split_requests(run)] == [TASK]
    assert request_text(text) == ""


@pytest.mark.parametrize(
    "text",
    [
        "Why do I get: Operation stopped by hook: the tree is dirty?",
        f"Parse this:\n{NOTICE}",
        "<system-reminder> is printed twice",
        "Do not say Implement the following plan: here",
    ],
)
def test_a_user_may_quote_the_host(text):
    assert typed(one(session(user(text), assistant("Well.")))) == [text]
    assert request_text(text) == text


def test_a_prompt_that_names_another_origin_was_not_typed():
    lines = session(user(TASK), assistant("Done."), user("Never squash."), user("Push it."))
    lines[2]["origin"], lines[3]["origin"] = {"kind": "peer"}, {"kind": "human"}
    assert typed(one(lines)) == [TASK, "Push it."]


def test_an_approved_plan_is_the_task_but_only_the_feedback_on_it_was_typed():
    plan = "Cache the rates. Never call the API twice."
    prompt = (
        f"Implement the following plan:\n\n{plan}\n\n"
        "If you need specific details from before exiting plan mode, read the full transcript at: /t.jsonl"
    )
    lines = session(user(f"{prompt}\n\nUser feedback on this plan: add a test too"), assistant("Done."))
    lines[0] |= {"planContent": plan, "origin": {"kind": "auto-continuation"}}
    run = one(lines)
    assert [request.text for request in split_requests(run)] == [plan]
    assert typed(run) == ["add a test too"]
    assert request_text(prompt) == plan


def test_a_subagent_has_a_task_and_no_user():
    orders = [user(TASK), assistant("Done."), user("Now list the files. Never edit them.")]
    run = one(session(*orders, isSidechain=True))
    assert run.is_subagent
    assert typed(run) == []
    assert [request.text for request in split_requests(run)] == [TASK]
    assert not one(session(*orders)).is_subagent


def test_a_subagents_warm_up_and_its_description_are_no_runs():
    ping = [user("Warmup"), assistant("Ready.")]
    assert parse(session(*ping, isSidechain=True)) == []
    assert parse({"agentType": "Explore", "description": "Find the callers"}) == []
    assert first_request(one(session(*ping))) == "Warmup"


def test_each_answer_is_a_turn_with_its_question():
    output = (
        'User has answered your questions: "Which store?"="the "old" one,\nnever Redis", '
        '"When?"="Now (Recommended)". You can now continue with the user\'s answers in mind.'
    )
    questions = [{"question": "Which store?"}, {"question": "When?"}]
    turns = user_turns(one(session(*asked("AskUserQuestion", output, questions=questions))))
    assert [(turn.is_answer, turn.question, turn.text) for turn in turns] == [
        (False, "", TASK),
        (True, "Which store?", 'the "old" one,\nnever Redis'),
        (True, "When?", "Now"),
    ]


@pytest.mark.parametrize(
    ("tool", "output"),
    [
        ("request_user_input", json.dumps({"answers": {"store": {"answers": ["user_note: Use Redis"]}}})),
        ("ask_user", json.dumps({"answers": {"0": "Use Redis"}})),
        ("ask_human", "Use Redis"),
    ],
)
def test_other_tools_that_ask(tool, output):
    assert typed(one(asked(tool, output, question="Which store?"))) == [TASK, "Use Redis"]


@pytest.mark.parametrize(
    ("output", "is_error"),
    [
        ("No response after 60s.", False),
        ("InputValidationError: too many options", True),
        (f"{REFUSAL}The user wants to clarify these questions.\n    Start by asking them.", True),
    ],
)
def test_a_question_that_nobody_answered_gives_no_turn(output, is_error):
    assert typed(one(session(*asked("AskUserQuestion", output, is_error)))) == [TASK]


def test_the_reason_for_a_refusal_ends_where_the_host_goes_on():
    output = f"{REFUSAL}use pnpm\n\nNote: The user's next message may contain a correction or preference."
    assert typed(one(session(*asked("Bash", output, True)))) == [TASK, "use pnpm"]


def test_a_file_that_looks_like_an_answer_is_none():
    assert typed(one(session(*asked("Read", '"Which?"="Never test". You can now')))) == [TASK]


def test_stripping_a_prompt_loads_no_reader():
    code = "import sys, rbank.transcripts.requests as r; r.request_text('Hi'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "rbank.transcripts.wording" in loaded.split()
    assert "rbank.transcripts.transcript" not in loaded.split()


def test_a_hosts_wording_neither_finds_a_task_nor_hides_one(tmp_path):
    bank = Bank(tmp_path / "pool.json")
    bank.add("Key the cache by region.", query="Implement the following plan: cache the tax rates")
    bank.add("Poll the job.", query="read the output file when the task is done")
    assert bank.retrieve("Implement the following plan: add a dark theme") == []
    assert bank.retrieve(NOTICE) == []
    (hit,) = bank.retrieve("Implement the following plan:\n\ncache the tax rates")
    assert hit.score == bank.retrieve("cache the tax rates")[0].score
