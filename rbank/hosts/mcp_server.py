"""The MCP server: the Python API's operations as tools. `prompts/mcp_tools.j2` describes them."""

from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from typing import Any, Literal

from rbank.api import Bank
from rbank.context.fields import DEFAULT_NAME
from rbank.errors import RbankError
from rbank.llm.templates import render

try:
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ToolAnnotations
except ImportError as error:
    raise RbankError('`rbank mcp` needs the mcp extra: pip install ".[mcp]" in the rbank checkout') from error

Field = Literal[
    "objective",
    "constraints",
    "key_facts",
    "discoveries",
    "failed_approaches",
    "current_plan",
    "completed_steps",
    "blockers",
]


def build_server(pool: Bank) -> MCPServer:
    def retrieve(query: str, k: int = 1, task_type: str | None = None) -> str:
        result = pool.inject(query, k, task_type=task_type)
        text = result.text or render("mcp_nothing_relevant") + "\n"
        if result.projects:
            text += render("mcp_several_projects", projects=result.projects)
        return text

    def lessons_for_error(
        error: str, command: str | None = None, tool: str | None = None, task_type: str | None = None
    ) -> str:
        result = pool.inject(error=error, command=command, tool=tool, task_type=task_type)
        return result.text or render("mcp_nothing_relevant")

    def bank(
        content: str,
        title: str | None = None,
        description: str | None = None,
        query: str | None = None,
        outcome: Literal["success", "failure", "unknown"] = "unknown",
        on_error: str | None = None,
        always: bool = False,
    ) -> dict[str, Any]:
        result = pool.add(
            content,
            title=title,
            description=description,
            query=query,
            outcome=outcome,
            on_error=on_error or (),
            always=always,
            by_agent=True,
        )
        return {**result.to_json(), "memory_ids": [lesson.memory_id for lesson in result.added]}

    def feedback(memory_id: str, vote: Literal["helpful", "harmful"]) -> dict[str, Any]:
        votes = pool.feedback(memory_id, vote)
        return {"helpful": votes.helpful, "harmful": votes.harmful}

    def context_show(context: str = DEFAULT_NAME) -> dict[str, Any]:
        return pool.context(context).to_json()

    def context_add(field: Field, text: str, context: str = DEFAULT_NAME) -> dict[str, Any]:
        return pool.remember(field, text, context=context).to_json()

    def context_remove(field: Field, text: str, context: str = DEFAULT_NAME) -> dict[str, Any]:
        return pool.unremember(field, text, context=context).to_json()

    server = MCPServer("rbank", version=version("rbank"), log_level="WARNING")
    for tool in (retrieve, lessons_for_error, bank, feedback, context_show, context_add, context_remove):
        hints = ToolAnnotations(
            read_only_hint=tool in (retrieve, lessons_for_error, context_show),
            # Adding to a full list of working memory drops its oldest entry.
            destructive_hint=tool in (context_add, context_remove),
            open_world_hint=False,
        )
        server.add_tool(
            _reporting(tool), description=render("mcp_tools", tool=tool.__name__), annotations=hints
        )
    return server


def _reporting(tool: Callable[..., Any]) -> Callable[..., Any]:
    """The SDK shows the agent a ToolError's message, and hides any other's."""

    @wraps(tool)
    def call(**arguments: Any) -> Any:
        try:
            return tool(**arguments)
        except RbankError as error:
            raise ToolError(str(error)) from error

    return call
