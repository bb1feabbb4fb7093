import json
from pathlib import Path

import pytest

from rbank.transcripts.read import read_messages
from rbank.transcripts.step import Status
from tests.frameworks import story

smolagents = pytest.importorskip("smolagents")

from smolagents.models import ChatMessage, ChatMessageToolCall, ChatMessageToolCallFunction  # noqa: E402

FINISH = ("final_answer", {"answer": story.ANSWER})


class Scripted(smolagents.Model):
    """Each reply is a text, or a list of calls."""

    def __init__(self, replies):
        super().__init__()
        self.replies = iter(replies)

    def generate(self, messages, **options):
        reply, usage = next(self.replies), smolagents.TokenUsage(story.SENT, story.RECEIVED)
        if isinstance(reply, str):
            return ChatMessage("assistant", reply, token_usage=usage)
        functions = [ChatMessageToolCallFunction(name=name, arguments=arguments) for name, arguments in reply]
        calls = [ChatMessageToolCall(function, story.call_id(), "function") for function in functions]
        return ChatMessage("assistant", "", calls, token_usage=usage)


def agent(replies, kind=smolagents.ToolCallingAgent, **options):
    tools = [smolagents.tool(story.refund), smolagents.tool(story.notify)]
    return kind(tools, Scripted(replies), instructions=story.INSTRUCTIONS, verbosity_level=-1, **options)


def test_an_agent_its_result_and_its_steps_are_one_episode():
    shop = agent([[call] for call in (*story.CALLS, FINISH)])
    result = shop.run(story.TASK, return_full_result=True)
    Path("run.json").write_text(json.dumps(result.dict()))
    memory = shop.memory
    forms = (result, shop, memory, memory.steps, memory.get_full_steps(), result.dict(), Path("run.json"))
    episodes = [story.check(form, ending=["final_answer"]) for form in forms]
    assert all(each == episodes[0] for each in episodes)
    # Its state is "success" whenever it gave an answer, right or wrong.
    assert episodes[0]["outcome"] == "unknown" and episodes[0]["occurred_at"]


def test_memory_as_messages():
    shop = agent([[call] for call in (*story.CALLS, FINISH)])
    shop.run(story.TASK)
    story.check(shop.write_memory_to_messages(), tokens=None, ending=["final_answer"])


def test_a_code_agent_its_plan_and_a_reply_that_is_no_code():
    scripts = ("print('trying')\nrefund('1042')", "refund('#1042')", "final_answer('done')")
    replies = ["My plan.", "Let me think, ok?", *(f"<code>\n{script}\n</code>" for script in scripts)]
    shop = agent(replies, smolagents.CodeAgent, planning_interval=9)
    shop.run(story.TASK)
    for form in (shop, shop.write_memory_to_messages()):
        found = story.episode(form)
        assert found["actions"] == ["python_interpreter"] * 3
        (error,) = found["errors"]
        assert error["message"].endswith(story.BAD_ORDER)
        assert (found["context_chars"], found["lessons_used"]) == (len(story.TASK), ["refunds#0"])
    assert story.episode(shop)["tokens_used"] == 550


def test_of_parallel_calls_only_the_one_that_failed_did():
    shop = agent([[story.CALLS[1], story.CALLS[0]], [FINISH]])
    (run,) = read_messages(shop.run(story.TASK, return_full_result=True))
    assert [step.status for step in run.steps] == [Status.PENDING, Status.FAILED, Status.OK]


def test_running_out_of_steps_is_no_failure_of_a_tool():
    shop = agent([[story.CALLS[1]], "I got this far."], max_steps=1)
    (run,) = read_messages(shop.run(story.TASK, return_full_result=True))
    assert [step.status for step in run.steps] == [Status.OK]
