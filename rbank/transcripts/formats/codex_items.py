"""Codex's own record of each command, patch and MCP call (codex-rs/protocol/src/items.rs)."""

from rbank.pool.items import as_text
from rbank.transcripts.message import Message
from rbank.transcripts.records import Record, as_flag, as_record, at
from rbank.transcripts.turns import call, command_result, output_of, result

COMMAND, PATCH, MCP_CALL = "commandexecution", "filechange", "mcptoolcall"


def kind_of(item: Record) -> str:
    return as_text(item.get("type")).lower()


def is_agents_call(item: Record) -> bool:
    """Not a command that the user ran with `!`, nor a write to one that is running."""
    by_agent = item.get("source") not in ("user_shell", "unified_exec_interaction")
    return by_agent and kind_of(item) in (COMMAND, PATCH, MCP_CALL)


def call_of(item: Record, id: str) -> Message:
    """The call, under the name that the tool has outside a script."""
    call_id = as_text(item.get("id")) or f"item_{id}"
    if kind_of(item) == COMMAND:
        return call("exec_command", {"command": item.get("command")}, id, call_id)
    if kind_of(item) == PATCH:
        return call("apply_patch", {"input": _patch(as_record(item.get("changes")))}, id, call_id)
    name = f"mcp__{as_text(item.get('server'))}__{as_text(item.get('tool'))}"
    return call(name, item.get("arguments"), id, call_id)


def result_of(item: Record, id: str, call_id: str) -> Message:
    status = item.get("status")
    streams = "\n".join(filter(None, (as_text(item.get("stdout")), as_text(item.get("stderr")))))
    output = as_text(item.get("aggregated_output")) or streams
    if status == "declined":
        return Message("tool_result", output, id, call_id=call_id, refused=True)
    if item.get("exit_code"):
        return command_result(output, item["exit_code"], id, call_id)
    if kind_of(item) == MCP_CALL:
        output = as_text(at(item, "error", "message")) or output_of(at(item, "result", "content"))
    return result(output, id, call_id, status == "failed" or as_flag(at(item, "result", "isError")))


def _patch(changes: Record) -> str:
    """The changes in the form that `apply_patch` takes."""
    lines = []
    for path, change in changes.items():
        action = as_text(at(change, "type")).capitalize() or "Update"
        lines.append(f"*** {action} File: {path}")
        if moved := as_text(at(change, "move_path")):
            lines.append(f"*** Move to: {moved}")
        lines += as_text(at(change, "unified_diff")).splitlines()
        if action == "Add":
            lines += [f"+{line}" for line in as_text(at(change, "content")).splitlines()]
    return "\n".join(lines)
