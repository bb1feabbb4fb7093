import asyncio
from functools import wraps
from pathlib import Path

import pytest

from rbank.transcripts.read import read_messages
from rbank.transcripts.step import Status
from tests.frameworks import story

pydantic_ai = pytest.importorskip("pydantic_ai")

from pydantic_ai import Agent, ModelRetry  # noqa: E402
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart  # noqa: E402
from pydantic_ai.models.function import FunctionModel  # noqa: E402
from pydantic_ai.models.test import TestModel as AnyAnswer  # noqa: E402
from pydantic_ai.usage import RequestUsage  # noqa: E402


def retried(tool):
    @wraps(tool)
    def call(**arguments):
        try:
            return tool(**arguments)
        except ValueError as error:
            raise ModelRetry(str(error)) from error

    return call


def agent(calls=story.CALLS, tools=None, **options):
    script = iter(calls)

    def reply(messages, info):
        call = next(script, None)
        usage = RequestUsage(input_tokens=story.SENT, output_tokens=story.RECEIVED, cache_read_tokens=40)
        return ModelResponse([ToolCallPart(*call) if call else TextPart(story.ANSWER)], usage=usage)

    tools = tools or [retried(story.refund), retried(story.notify)]
    return Agent(
        FunctionModel(reply, model_name="scripted"), instructions=story.INSTRUCTIONS, tools=tools, **options
    )


def test_a_result_its_messages_and_their_json_are_one_episode():
    result = agent().run_sync(story.TASK)
    Path("run.json").write_bytes(result.all_messages_json())
    forms = (result, result.all_messages(), result.all_messages_json(), Path("run.json"))
    episodes = [story.check(form) for form in forms]
    assert all(each == episodes[0] for each in episodes)
    assert episodes[0]["agent"] == "scripted" and episodes[0]["occurred_at"]
    assert story.check(agent().run_sync(story.TASK))["id"] != episodes[0]["id"]


def test_labels_may_stand_round_the_messages():
    result = agent().run_sync(story.TASK)
    found = story.check({"messages": result, "task_id": "refund", "reward": 1})
    assert (found["task_id"], found["outcome"]) == ("refund", "success")


def test_a_conversation_that_goes_on_stays_one_episode():
    shop = agent()
    first = shop.run_sync(story.TASK)
    second = shop.run_sync("Thanks", message_history=first.all_messages())
    assert story.check(second, tokens=660)["id"] == story.check(first)["id"]


def test_invalid_arguments_are_a_failure_that_names_the_field():
    result = agent([("refund", {})]).run_sync(story.TASK)
    assert story.episode(result)["errors"] == [{"tool": "refund", "message": "order: Field required"}]


def test_a_denied_call_is_no_failure():
    tool = pydantic_ai.Tool(story.refund, requires_approval=True)
    shop = agent(story.CALLS[:1], [tool], output_type=[str, pydantic_ai.DeferredToolRequests])
    paused = shop.run_sync(story.TASK)
    denial = pydantic_ai.DeferredToolResults(approvals={paused.output.approvals[0].tool_call_id: False})
    (run,) = read_messages(shop.run_sync(message_history=paused.all_messages(), deferred_tool_results=denial))
    assert [step.status for step in run.steps] == [Status.REFUSED]


def test_a_streamed_run():
    async def stream():
        async with Agent(AnyAnswer()).run_stream(story.TASK) as result:
            await result.get_output()
        return result

    assert story.episode(asyncio.run(stream()))["context_chars"] == len(story.TASK)
