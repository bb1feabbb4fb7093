"""What kind of thing a tool does."""

import re
from enum import Enum
from functools import lru_cache


class ToolKind(Enum):
    SHELL = "shell"
    # Reads, searches or looks something up.
    READ = "read"
    EDIT = "edit"
    # Keeps the agent's to-do list.
    PLAN = "plan"
    # Puts a question to the user.
    ASK = "ask"
    # Changes nothing outside the agent: thinking, waiting, sums.
    AID = "aid"
    # No tool at all: a reply that the harness turned down.
    REPLY = "reply"
    OTHER = "other"


# Matched against a name's words, joined by spaces. The first that fits the whole name wins.
NAMES = {
    ToolKind.PLAN: r"todos? ?\w*|(?:write|update) (?:todos|plan)|task (?:tracker|create|update|list|get)",
    ToolKind.ASK: r"ask (?:user|human|followup).*|request user input",
    ToolKind.AID: r"think\w*|calculat\w+|wait(?: agent)?|(?:enter|exit) plan mode|kill (?:shell|bash)"
    r"|(?:task|bash|agent) (?:output|stop)|write stdin",
    ToolKind.SHELL: r".*\b(?:bash|shell|powershell|terminal|exec|commands?|cmd)\b.*|run|sh|zsh",
    ToolKind.EDIT: r"(?:multi |notebook |apply )?(?:edit|write|create|replace|insert|append|patch)"
    r"|(?:edit|write|create|replace|delete|remove|move|rename|save)(?: \w+)? file"
    r"|.*\b(?:editor|str replace)\b.*",
    ToolKind.READ: r".*\b(?:get|list|search|find|read|view|show|look ?up|fetch|glob|grep|ls|open)\b.*",
}


@lru_cache(1024)
def guess_kind(tool: str) -> ToolKind:
    """For a tool that no reader knows. Only whole words count: `change_plan` keeps no to-do list."""
    name = tool.rpartition("__")[2][:100]
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)).lower()
    for kind, pattern in NAMES.items():
        if re.fullmatch(pattern, words):
            return kind
    return ToolKind.OTHER


def tool_table(**names: str) -> dict[str, ToolKind]:
    """A reader's table of tools, from their names by kind: `tool_table(shell="Bash", read="Read Grep")`."""
    return {tool: ToolKind(kind) for kind, tools in names.items() for tool in tools.split()}
