import asyncio
from pathlib import Path

import pytest

from rbank.transcripts.read import read_messages
from rbank.transcripts.step import Status
from tests.frameworks import story

agents = pytest.importorskip("agents")

from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call  # noqa: E402

agents.set_tracing_disabled(True)


def telling(context, error):
    return f"Error: {error}"


def agent(**tool_options):
    replies = [function_call(*call, call_id=story.call_id()) for call in story.CALLS]
    usage = agents.Usage(requests=1, input_tokens=story.SENT, output_tokens=story.RECEIVED)
    steps = [ModelStep([reply], usage) for reply in (*replies, assistant_message(story.ANSWER))]
    tools = [agents.function_tool(tool, **tool_options) for tool in (story.refund, story.notify)]
    return agents.Agent("shop", instructions=story.INSTRUCTIONS, model=ScriptedModel(steps), tools=tools)


def run(agent, start=story.TASK, **options):
    return asyncio.run(agents.Runner.run(agent, start, **options))


def test_a_result_and_its_state_are_one_episode():
    result = run(agent(failure_error_function=telling))
    Path("state.json").write_text(result.to_state().to_string())
    found = story.check(result)
    assert found["agent"] == "shop"
    assert story.check(result.to_state()) == found
    # Neither of these holds the instructions.
    assert story.check(Path("state.json"), lessons=())["id"] == found["id"]
    story.check(result.to_state().to_string(), lessons=())
    story.check(result.to_input_list(), tokens=None, lessons=())


def test_the_default_error_message_is_a_failure():
    result = run(agent())
    for form in (result, result.to_input_list()):
        assert [error["tool"] for error in story.episode(form)["errors"]] == ["refund", "notify"]
    # It is the same for every tool, so it must not make two failures one.
    assert read_messages(result)[0].steps[0].failure.is_vague


def test_a_streamed_run():
    async def stream():
        result = agents.Runner.run_streamed(agent(failure_error_function=telling), story.TASK)
        async for _ in result.stream_events():
            pass
        return result

    story.check(asyncio.run(stream()))


def test_a_run_that_raised():
    with pytest.raises(agents.MaxTurnsExceeded) as raised:
        run(agent(failure_error_function=telling), max_turns=4)
    story.check(raised.value.run_data, tokens=440)


def test_a_rejected_call_counts_once_and_is_no_failure():
    shop = agent(needs_approval=True)
    paused = run(shop)
    state = paused.to_state()
    state.reject(paused.interruptions[0])
    (transcript,) = read_messages(run(shop, state))
    assert [step.status for step in transcript.steps] == [Status.REFUSED, Status.PENDING]
