"""Harbor's trajectories: where a failure is flagged, and whose work a step is."""

import json

import pytest

from rbank.transcripts.episode import episode_of
from rbank.transcripts.requests import first_request
from rbank.transcripts.tools import ToolKind
from tests.transcript_samples import ERROR, TASK, one, parse


def trajectory(*steps, task=TASK, **more):
    return {"schema_version": "ATIF-v1.8", "steps": [{"source": "user", "message": task}, *steps], **more}


def step(*results, **more):
    ids = [str(number) for number in range(len(results))]
    return {
        "source": "agent",
        "tool_calls": [{"tool_call_id": id, "function_name": "Bash", "arguments": {}} for id in ids],
        "observation": {"results": [{"source_call_id": id, **results[int(id)]} for id in ids]},
        "metrics": {"prompt_tokens": 10},
        **more,
    }


@pytest.mark.parametrize(
    ("content", "extra", "failed"),
    [
        ("no", {"tool_result_is_error": True}, True),
        ("", {"error": "no such tool"}, True),
        (ERROR, {"tool_result_is_error": False}, False),
        (ERROR, {"tool_result_metadata": {}}, False),
        (ERROR, {}, True),
    ],
)
def test_a_result_has_its_own_flag(content, extra, failed):
    assert one(trajectory(step({"content": content, "extra": extra}))).steps[0].failed is failed


def test_a_results_flag_stands_over_its_steps():
    fine = {
        "content": "a\n\n[stdout]\na",
        "extra": {"tool_result_is_error": False, "tool_result_metadata": {}},
    }
    run = one(trajectory(step(fine, {"content": "b"}, extra={"tool_result_is_error": True})))
    assert [(each.result.text, each.failed) for each in run.steps] == [("a", False), ("b", True)]


def test_copied_steps_give_the_task_and_no_work(rbank):
    saved = trajectory(step({"content": ERROR}), step({"content": "built"}))
    for copied in saved["steps"][:2]:
        copied["is_copied_context"] = True
    run = one(saved)
    assert (first_request(run), len(run.steps), run.input_tokens) == (TASK, 1, 10)
    assert episode_of(run)["errors"] == []
    saved["steps"].pop()
    assert "failed: " in rbank("distill", stdin=json.dumps(saved)).out


def test_an_embedded_subagent_is_a_run_of_its_own():
    child = trajectory(step({"content": ERROR}), task="Find the target", trajectory_id="t1")
    runs = parse(trajectory(step({"content": "built"}), subagent_trajectories=[child]))
    found = [(first_request(run), run.is_subagent, len(run.steps), run.input_tokens) for run in runs]
    assert found == [(TASK, False, 1, 10), ("Find the target", True, 1, 10)]


def test_a_reply_that_terminus_cannot_parse_is_turned_down():
    seen = {"results": [{"content": "Previous response had parsing errors:\nERROR: No valid JSON"}]}
    run = one(trajectory({"source": "agent", "message": "I will run make.", "observation": seen}))
    assert [(each.kind, each.call.text, each.failed) for each in run.steps] == [
        (ToolKind.REPLY, "I will run make.", True)
    ]
    assert episode_of(run)["errors"] == []


def test_a_model_is_told_which_messages_were_copied(rbank):
    saved = trajectory(step({"content": "built"}, message="Building."))
    saved["steps"][0]["is_copied_context"] = True
    saved["steps"].insert(1, {"source": "agent", "message": "I began.", "is_copied_context": True})
    prompt = rbank("extract", "--print-prompt", stdin=json.dumps(saved)).out
    assert "[agent, in the run that this one continues] I began." in prompt
    assert "[agent] Building." in prompt
