"""rbank as middleware for the LangGraph agents that LangChain's `create_agent` builds."""

from collections.abc import Awaitable, Callable
from copy import deepcopy
from pathlib import Path
from typing import Annotated, Any, Unpack

from langchain.agents.middleware.types import (
    AgentMiddleware,
    AgentState,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    PrivateStateAttr,
)
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage
from langgraph.types import Command

from rbank.adapters.core import (
    Core,
    Ending,
    Options,
    ResultNames,
    RunSoFar,
    begin,
    faults_logged,
    from_last,
    joined,
)
from rbank.api import Bank
from rbank.pool.store import DEFAULT_POOL


class State(AgentState[Any], total=False):  # type: ignore[call-arg, unused-ignore]
    """The graph holds the run so far, so that it lasts through an interrupt."""

    rbank_run: Annotated[RunSoFar, PrivateStateAttr]
    # The id of the message with which the run began.
    rbank_prompt: Annotated[str | None, PrivateStateAttr]


class Memory(AgentMiddleware[State, Any]):
    """`create_agent(model, tools, middleware=[Memory("pool.json")])`"""

    state_schema = State

    def __init__(self, bank: Bank | str | Path = DEFAULT_POOL, **options: Unpack[Options]) -> None:
        self._core = Core(bank, **options)

    @property
    def name(self) -> str:
        return "rbank"

    def before_agent(self, state: State, runtime: Any) -> dict[str, Any]:
        prompts = [message.id for message in state["messages"] if isinstance(message, HumanMessage)]
        return {"rbank_run": begin(), "rbank_prompt": prompts[-1] if prompts else None}

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        run = _run_in(request.state)
        self._core.advise(run, request.messages)
        response = handler(_with_lessons(request, run))
        return ExtendedModelResponse(response, Command(update={"rbank_run": run}))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        run = _run_in(request.state)
        await self._core.aadvise(run, request.messages)
        response = await handler(_with_lessons(request, run))
        return ExtendedModelResponse(response, Command(update={"rbank_run": run}))

    def after_agent(self, state: State, runtime: Any) -> None:
        self._core.learn(_run_in(state), _ending(state))

    async def aafter_agent(self, state: State, runtime: Any) -> None:
        await self._core.alearn(_run_in(state), _ending(state))


def _run_in(state: Any) -> RunSoFar:
    """A copy, since a state is never changed in place. A thread that was begun without rbank has none."""
    run: RunSoFar = state.get("rbank_run") or begin()
    return deepcopy(run)


def _ending(state: State) -> Ending:
    return Ending(
        from_last(state["messages"], lambda message: message.id == state.get("rbank_prompt")), state
    )


def _with_lessons(request: ModelRequest[Any], run: RunSoFar) -> ModelRequest[Any]:
    names = ResultNames()

    def advised(message: Any) -> Any:
        if not isinstance(message, ToolMessage):
            return message
        return _followed_by(message, run["results"].get(names.next(message.tool_call_id), ""))

    with faults_logged("give lessons"):
        system = request.system_message
        if run["start"]:
            system = _followed_by(system or SystemMessage(""), run["start"])
        return request.override(messages=list(map(advised, request.messages)), system_message=system)
    return request


def _followed_by(message: Any, block: str) -> Any:
    if not block:
        return message
    if isinstance(message.content, str):
        return message.model_copy(update={"content": joined(message.content, block)})
    return message.model_copy(update={"content": [*message.content, {"type": "text", "text": block}]})
