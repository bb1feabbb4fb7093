import json
import threading
from functools import wraps
from pathlib import Path

import pytest

from rbank.transcripts.read import read_messages
from tests.frameworks import story

pytest.importorskip("langchain")

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, messages_to_dict
from langchain_core.tools import StructuredTool, ToolException
from langgraph.checkpoint.memory import InMemorySaver

START = {"messages": [("system", story.INSTRUCTIONS), ("user", story.TASK)]}


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def handled(tool):
    @wraps(tool)
    def call(**arguments):
        try:
            return tool(**arguments)
        except ValueError as error:
            raise ToolException(str(error)) from error

    return StructuredTool.from_function(call, handle_tool_error=True)


def agent(calls=story.CALLS, **options):
    usage = {"input_tokens": story.SENT, "output_tokens": story.RECEIVED, "total_tokens": 110}
    facts = {"usage_metadata": usage, "response_metadata": {"model_name": "scripted"}}
    replies = [
        AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": story.call_id()}], **facts)
        for name, arguments in calls
    ]
    model = Scripted(messages=iter([*replies, AIMessage(story.ANSWER, **facts)]))
    return create_agent(model, [handled(story.refund), handled(story.notify)], **options)


def test_a_state_and_every_dump_of_its_messages_are_one_episode():
    state = agent().invoke(START)
    found = story.check(state)
    assert found["agent"] == "scripted"
    messages = state["messages"]
    assert story.check(messages) == found
    plain = [message.model_dump() for message in messages]
    for dump in (messages_to_dict(messages), dumpd(messages), dumpd(state), plain):
        Path("run.json").write_text(json.dumps(dump))
        assert story.check(dump) == story.check(Path("run.json")) == found
    assert story.check(agent().invoke(START))["id"] != found["id"]


def test_a_snapshot_a_checkpoint_and_a_graphs_output():
    saver, thread = InMemorySaver(), {"configurable": {"thread_id": "1"}}
    graph = agent(checkpointer=saver)
    found = story.check(graph.invoke(START, thread, version="v2"))
    assert story.check(graph.get_state(thread)) == story.check(saver.get(thread)) == found


def test_the_rest_of_a_state_may_hold_anything_and_is_not_used_up():
    state = agent().invoke(START)
    stream = iter([1, 2])
    state.update(lock=threading.Lock(), stream=stream, image=b"\xff", itself=state)
    story.check(state)
    assert list(stream) == [1, 2]


def test_a_list_may_mix_pairs_dicts_and_messages():
    rest = agent().invoke(START)["messages"][2:]
    story.check([*START["messages"], *rest])
    story.check([SystemMessage(story.INSTRUCTIONS), {"role": "user", "content": story.TASK}, *rest])


def test_invalid_arguments_are_a_failure_without_the_echo_of_the_call():
    state = agent([("refund", {"id": 7})]).invoke(START)
    assert story.episode(state)["errors"] == [{"tool": "refund", "message": "order: Field required"}]


def test_a_call_that_is_also_a_content_block_counts_once():
    block = {"type": "tool_use", "id": "a", "name": "refund", "input": {}}
    reply = AIMessage([block], tool_calls=[{"name": "refund", "args": {}, "id": "a"}])
    (run,) = read_messages([HumanMessage(story.TASK), reply])
    assert [step.tool for step in run.steps] == ["refund"]
