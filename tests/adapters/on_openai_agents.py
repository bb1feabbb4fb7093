from dataclasses import replace

import agents
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from rbank.adapters.openai_agents import Memory
from tests.adapters import shop

agents.set_tracing_disabled(True)
OUT_OF_TURNS = agents.MaxTurnsExceeded
export = agents.function_tool(shop.export, failure_error_function=lambda context, error: f"Error: {error}")


def model(script):
    def reply(call):
        task, results = "", []
        for item in call.input:
            if item.get("role") == "user":
                task, results = item["content"], []
            elif item.get("type") == "function_call_output":
                results.append(item["output"])
        arguments = script.reply(shop.Sent(call.system_instructions or "", task, results))
        if arguments:
            output = function_call("export", arguments, call_id=shop.call_id())
        else:
            output = assistant_message(shop.ANSWER)
        usage = agents.Usage(requests=1, input_tokens=shop.SENT, output_tokens=shop.RECEIVED)
        return ModelStep([output], usage, response_id=f"response_{len(script.sent)}")

    return ScriptedModel([ModelStep.respond(reply)] * 100)


class Driver:
    def __init__(self, script, *bank, approval=False, **options):
        tool = replace(export, needs_approval=approval)
        self.agent = agents.Agent("shop", instructions=shop.INSTRUCTIONS, model=model(script), tools=[tool])
        self.memory = Memory(*bank, **options)

    def run(self, task=shop.TASK, after=None, **options):
        asked = [*after.to_input_list(), {"role": "user", "content": task}] if after else task
        return self.memory.run_sync(self.agent, asked, max_turns=4, **options)

    async def arun(self, task=shop.TASK):
        return await self.memory.run(self.agent, task)

    async def stream(self):
        async for _ in self.memory.run_streamed(self.agent, shop.TASK).stream_events():
            pass

    def approve(self, paused):
        state = paused.to_state()
        state.approve(paused.interruptions[0])
        return self.memory.run_sync(self.agent, state)


def answer(result):
    return result.final_output


def history(result):
    return str(result.to_input_list())
