from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool, ToolException
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.types import Command

from rbank.adapters.langgraph import Memory
from tests.adapters import shop

OUT_OF_TURNS = GraphRecursionError


def _export(format: str) -> str:
    """Export the orders."""
    try:
        return shop.export(format)
    except ValueError as error:
        raise ToolException(f"Error: {error}") from error


export = StructuredTool.from_function(_export, name="export", handle_tool_error=True)


class Scripted(BaseChatModel):
    script: Any
    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *rest, **options):
        system, task, results = "", "", []
        for message in messages:
            if message.type == "system":
                system = message.text
            elif message.type == "human":
                task, results = message.text, []
            elif message.type == "tool":
                results.append(message.text)
        arguments = self.script.reply(shop.Sent(system, task, results))
        calls = [{"name": "export", "args": arguments, "id": shop.call_id()}] if arguments else []
        usage = {"input_tokens": shop.SENT, "output_tokens": shop.RECEIVED, "total_tokens": 110}
        reply = AIMessage("" if calls else shop.ANSWER, tool_calls=calls, usage_metadata=usage)
        return ChatResult(generations=[ChatGeneration(message=reply)])


def model(script):
    return Scripted(script=script)


class Driver:
    def __init__(self, script, *bank, approval=False, **options):
        asking = [HumanInTheLoopMiddleware({"export": True})] if approval else []
        # One for the start, and two for each of four turns.
        self.steps = 9 if script.stubborn else 100
        self.agent = create_agent(
            model(script),
            [export],
            system_prompt=shop.INSTRUCTIONS,
            middleware=[Memory(*bank, **options), *asking],
            checkpointer=InMemorySaver(),
        )

    def run(self, task=shop.TASK, after=None):
        self.thread = self.thread if after else _new_thread(self.steps)
        return self.agent.invoke({"messages": [("user", task)]}, self.thread)

    async def arun(self, task=shop.TASK):
        return await self.agent.ainvoke({"messages": [("user", task)]}, _new_thread())

    async def stream(self):
        async for _ in self.agent.astream({"messages": [("user", shop.TASK)]}, _new_thread()):
            pass

    def approve(self, paused):
        return self.agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), self.thread)


def _new_thread(steps=100):
    return {"configurable": {"thread_id": shop.call_id()}, "recursion_limit": steps}


def answer(result):
    return result["messages"][-1].text


def history(result):
    return str(result)
