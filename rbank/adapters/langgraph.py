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
    ToolCallRequest,
)
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.managed.is_last_step import RemainingStepsManager
from langgraph.types import Command

from rbank.adapters.core import (
    Core,
    Ending,
    Options,
    ResultNames,
    RunSoFar,
    T,
    begin,
    faults_logged,
    from_last,
    is_cancellation,
    joined,
)
from rbank.api import Bank
from rbank.pool.store import DEFAULT_POOL

# Middleware is not told that a graph has reached its recursion limit, so a run this near it is learned.
LAST_STEPS = 6


class State(AgentState[Any], total=False):  # type: ignore[call-arg, unused-ignore]
    """The graph holds the run so far, so that it lasts through an interrupt."""

    rbank_run: Annotated[RunSoFar, PrivateStateAttr]
    # The id of the message with which the run began.
    rbank_prompt: Annotated[str | None, PrivateStateAttr]
    rbank_steps_left: Annotated[int, PrivateStateAttr, RemainingStepsManager]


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
        try:
            response = handler(_with_lessons(request, run))
        except BaseException as error:
            self._core.learn(run, _raised(error, request.state))
            raise
        self._core.learn(run, _near_the_limit(request.state, response))
        return ExtendedModelResponse(response, Command(update={"rbank_run": run}))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        run = _run_in(request.state)
        await self._core.aadvise(run, request.messages)
        try:
            response = await handler(_with_lessons(request, run))
        except BaseException as error:
            await self._core.alearn(run, _raised(error, request.state))
            raise
        await self._core.alearn(run, _near_the_limit(request.state, response))
        return ExtendedModelResponse(response, Command(update={"rbank_run": run}))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], T]) -> T:
        try:
            return handler(request)
        except BaseException as error:
            self._core.learn(_run_in(request.state), _raised(error, request.state, request.tool_call["id"]))
            raise

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[T]]
    ) -> T:
        try:
            return await handler(request)
        except BaseException as error:
            ending = _raised(error, request.state, request.tool_call["id"])
            await self._core.alearn(_run_in(request.state), ending)
            raise

    def after_agent(self, state: State, runtime: Any) -> None:
        self._core.learn(_run_in(state), _ending(state))

    async def aafter_agent(self, state: State, runtime: Any) -> None:
        await self._core.alearn(_run_in(state), _ending(state))


def _run_in(state: Any) -> RunSoFar:
    """A copy, since a state is never changed in place. A thread that was begun without rbank has none."""
    run: RunSoFar = state.get("rbank_run") or begin()
    return deepcopy(run)


def _own(state: Any) -> list[Any]:
    """Without the conversation's earlier turns."""
    return list(from_last(state["messages"], lambda message: message.id == state.get("rbank_prompt")))


def _ending(state: State) -> Ending:
    return Ending(_own(state), state)


def _raised(error: BaseException, state: Any, call_id: str | None = None) -> Ending | None:
    """Other middleware may try again, and the run's episode is then brought up to date."""
    if isinstance(error, GraphBubbleUp):
        # An interrupt, which waits to be resumed.
        return None
    messages = _own(state)
    if call_id and not is_cancellation(error):
        messages.append(ToolMessage(f"{type(error).__name__}: {error}", tool_call_id=call_id, status="error"))
    return Ending(messages, cut_short=True)


def _near_the_limit(state: Any, response: ModelResponse[Any]) -> Ending | None:
    if state.get("rbank_steps_left", LAST_STEPS) >= LAST_STEPS:
        return None
    return Ending([*_own(state), *response.result], cut_short=True)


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
