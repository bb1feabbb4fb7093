"""rbank for the OpenAI Agents SDK.

Its hooks can neither change what the model is sent nor see a run's result. So `Memory` stands in for
`Runner`, and gives each run a `call_model_input_filter` of its own.
"""

import inspect
from collections.abc import AsyncIterator
from contextlib import aclosing
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from agents import Agent, MaxTurnsExceeded, RunConfig, Runner, RunResult, RunResultStreaming, StreamEvent
from agents.run import CallModelData, ModelInputData

from rbank.adapters.core import (
    Core,
    Ending,
    Options,
    ResultNames,
    RunSoFar,
    begin,
    faults_logged,
    from_last,
    is_cancellation,
    joined,
    log,
)
from rbank.api import Bank
from rbank.pool.store import DEFAULT_POOL

SERVER_HISTORY = ("previous_response_id", "auto_previous_response_id", "conversation_id")


class Memory:
    """`await Memory("pool.json").run(agent, task)`. Each method takes what `Runner`'s does."""

    def __init__(self, bank: Bank | str | Path = DEFAULT_POOL, **options: Unpack[Options]) -> None:
        self._core = Core(bank, **options)

    async def run(self, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        run = begin()
        last_input: list[Any] = []
        try:
            result = await Runner.run(
                starting_agent, input, **self._with_filter(run, last_input, input, options)
            )
        except BaseException as error:
            await self._core.alearn(run, _raised(error, last_input))
            raise
        await self._core.alearn(run, _ended(result))
        return result

    def run_sync(self, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        run = begin()
        last_input: list[Any] = []
        try:
            result = Runner.run_sync(
                starting_agent, input, **self._with_filter(run, last_input, input, options)
            )
        except BaseException as error:
            self._core.learn(run, _raised(error, last_input))
            raise
        self._core.learn(run, _ended(result))
        return result

    def run_streamed(self, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResultStreaming:
        """It learns when `stream_events` ends or is closed."""
        run = begin()
        last_input: list[Any] = []
        result = Runner.run_streamed(
            starting_agent, input, **self._with_filter(run, last_input, input, options)
        )
        events = result.stream_events

        async def events_then_learning() -> AsyncIterator[StreamEvent]:
            try:
                async with aclosing(events()) as stream:  # type: ignore[type-var, unused-ignore]
                    async for event in stream:
                        yield event
            except BaseException as error:
                await self._core.alearn(run, _raised(error, last_input))
                raise
            await self._core.alearn(run, _ended(result))

        result.stream_events = events_then_learning  # type: ignore[method-assign, unused-ignore]
        return result

    def _with_filter(
        self, run: RunSoFar, last_input: list[Any], input: Any, options: dict[str, Any]
    ) -> dict[str, Any]:
        """The filter keeps in `last_input` what the model was last sent."""
        config = options.get("run_config") or {}
        if isinstance(config, dict):
            config = RunConfig(**config)
        if config.run_handoff_input_guardrails and _server_keeps_history(input, options):
            log.warning("rbank is off: the SDK allows no input filter beside these handoff guardrails")
            return options
        callers_filter = config.call_model_input_filter

        async def give_lessons(call: CallModelData[Any]) -> ModelInputData:
            filtered = callers_filter(call) if callers_filter else call.model_data
            sent = await filtered if inspect.isawaitable(filtered) else filtered
            last_input[:] = call.model_data.input
            # Where a server keeps the history, a later call sends tool results alone.
            await self._core.aadvise(run, [{"role": "system", "content": "-"}, *sent.input])
            with faults_logged("give lessons"):
                return _with_lessons(sent, run)
            return sent

        return options | {"run_config": replace(config, call_model_input_filter=give_lessons)}


def _server_keeps_history(input: Any, options: dict[str, Any]) -> bool:
    """A saved state remembers the options of the run that it resumes."""
    return any(options.get(name) or getattr(input, f"_{name}", None) for name in SERVER_HISTORY)


def _with_lessons(sent: ModelInputData, run: RunSoFar) -> ModelInputData:
    names = ResultNames()

    def advised(item: Any) -> Any:
        if item.get("type") not in ("function_call_output", "custom_tool_call_output"):
            return item
        if not (block := run["results"].get(names.next(item["call_id"]))):
            return item
        if isinstance(item["output"], str):
            return {**item, "output": joined(item["output"], block)}
        return {**item, "output": [*item["output"], {"type": "input_text", "text": block}]}

    instructions = joined(sent.instructions, run["start"]) if run["start"] else sent.instructions
    return ModelInputData(list(map(advised, sent.input)), instructions)


def _ended(result: RunResult | RunResultStreaming) -> Ending | None:
    # A run that waits for an approval is learned once it has been resumed.
    return None if result.interruptions else Ending(_own(result), result)


def _raised(error: BaseException, last_input: list[Any]) -> Ending | None:
    """Only the SDK's own errors hold the run so far."""
    if details := getattr(error, "run_data", None):
        return Ending(_own(details), gave_up=isinstance(error, MaxTurnsExceeded))
    # Where a server keeps the history, the last input is not the run.
    if not any(map(_is_prompt, last_input)):
        return None
    return Ending(from_last(last_input, _is_prompt), cut_short=is_cancellation(error))


def _own(result: Any) -> Any:
    """Without the conversation's earlier turns."""
    if isinstance(result.input, str):
        return result
    own = copy(result)
    own.input = from_last(result.input, _is_prompt)
    return own


def _is_prompt(item: Any) -> bool:
    return isinstance(item, dict) and item.get("role") == "user"
