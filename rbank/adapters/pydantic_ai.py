"""rbank as a capability of pydantic-ai."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from pydantic_ai import AgentRunResult, DeferredToolRequests, RunContext
from pydantic_ai.capabilities import AbstractCapability, WrapRunHandler
from pydantic_ai.exceptions import UnexpectedModelBehavior, UsageLimitExceeded
from pydantic_ai.messages import InstructionPart, ModelMessage, ModelRequest, ToolReturnPart, UserPromptPart
from pydantic_ai.models import ModelRequestContext

from rbank.adapters.core import (
    Core,
    Ending,
    Options,
    ResultNames,
    begin,
    faults_logged,
    from_last,
    is_cancellation,
    joined,
)
from rbank.api import Bank
from rbank.pool.store import DEFAULT_POOL


class Memory(AbstractCapability[Any]):
    """`Agent(model, capabilities=[Memory("pool.json")])`"""

    def __init__(self, bank: Bank | str | Path = DEFAULT_POOL, **options: Unpack[Options]) -> None:
        self._core = Core(bank, **options)
        self._run = begin()
        self._history: Sequence[ModelMessage] = []

    async def for_run(self, ctx: RunContext[Any]) -> "Memory":
        memory = copy(self)
        memory._run = begin(ctx.run_id)
        return memory

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        # The run adds to this list, so it is whole even if the run raises.
        self._history = ctx.messages
        await self._core.aadvise(self._run, request_context.messages)
        with faults_logged("give lessons"):
            return self._with_lessons(request_context)
        return request_context

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        try:
            result = await handler()
        except BaseException as error:
            gave_up = isinstance(error, UsageLimitExceeded | UnexpectedModelBehavior)
            ending = Ending(_own(self._history, ctx), gave_up=gave_up, cut_short=is_cancellation(error))
            await self._core.alearn(self._run, ending)
            raise
        # A run that waits for an approval is learned once it has been resumed.
        if not isinstance(result.output, DeferredToolRequests):
            await self._core.alearn(self._run, Ending(_own(result.all_messages(), ctx), result))
        return result

    def _with_lessons(self, request: ModelRequestContext) -> ModelRequestContext:
        names = ResultNames()

        def advised(part: Any) -> Any:
            if not isinstance(part, ToolReturnPart):
                return part
            if not (block := self._run["results"].get(names.next(part.tool_call_id))):
                return part
            text = joined(part.model_response_str(wrap_if_error=False), block)
            return replace(part, content=[text, *part.files] if part.files else text)

        messages = [
            replace(each, parts=list(map(advised, each.parts))) if isinstance(each, ModelRequest) else each
            for each in request.messages
        ]
        parameters = request.model_request_parameters
        if start := self._run["start"]:
            parts = [*(parameters.instruction_parts or ()), InstructionPart(start, dynamic=True)]
            parameters = replace(parameters, instruction_parts=parts)
        return replace(request, messages=messages, model_request_parameters=parameters)


def _own(messages: Sequence[ModelMessage], ctx: RunContext[Any]) -> Sequence[ModelMessage]:
    """Without the conversation's earlier turns. A run with no prompt resumes the last of them."""
    if ctx.prompt is not None:
        return [message for message in messages if message.run_id == ctx.run_id]
    return from_last(
        messages, lambda message: any(isinstance(part, UserPromptPart) for part in message.parts)
    )
