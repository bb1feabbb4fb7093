import json

from pydantic_ai import Agent, DeferredToolRequests, ModelRetry, Tool, UsageLimits
from pydantic_ai.exceptions import UsageLimitExceeded
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart, UserPromptPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.usage import RequestUsage

from rbank.adapters.pydantic_ai import Memory
from tests.adapters import shop

OUT_OF_TURNS = UsageLimitExceeded


def export(format: str) -> str:
    try:
        return shop.export(format)
    except ValueError as error:
        raise ModelRetry(f"Error: {error}") from error


def model(script):
    def next_call(messages, info):
        task, results = "", []
        for part in (part for message in messages for part in message.parts):
            if isinstance(part, UserPromptPart):
                task, results = part.content, []
            elif isinstance(part, ToolReturnPart):
                results.append(part.model_response_str())
        return script.reply(shop.Sent(info.instructions or "", task, results))

    def reply(messages, info):
        arguments = next_call(messages, info)
        part = ToolCallPart("export", arguments) if arguments else TextPart(shop.ANSWER)
        return ModelResponse([part], usage=RequestUsage(input_tokens=shop.SENT, output_tokens=shop.RECEIVED))

    async def stream(messages, info):
        arguments = next_call(messages, info)
        yield {0: DeltaToolCall("export", json.dumps(arguments))} if arguments else shop.ANSWER

    return FunctionModel(reply, stream_function=stream)


class Driver:
    def __init__(self, script, *bank, approval=False, **options):
        self.agent = Agent(
            model(script),
            instructions=shop.INSTRUCTIONS,
            tools=[Tool(export, max_retries=9, requires_approval=approval)],
            output_type=[str, DeferredToolRequests],
            capabilities=[Memory(*bank, **options)],
        )

    def run(self, task=shop.TASK, after=None):
        history = after and after.all_messages()
        return self.agent.run_sync(task, message_history=history, usage_limits=UsageLimits(request_limit=4))

    async def arun(self, task=shop.TASK):
        return await self.agent.run(task)

    async def stream(self):
        async with self.agent.run_stream(shop.TASK) as result:
            await result.get_output()

    def approve(self, paused):
        approvals = paused.output.build_results(approve_all=True)
        return self.agent.run_sync(message_history=paused.all_messages(), deferred_tool_results=approvals)


def answer(result):
    return result.output


def history(result):
    return result.all_messages_json().decode()
