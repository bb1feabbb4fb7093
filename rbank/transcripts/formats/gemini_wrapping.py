"""What Gemini CLI puts round a tool's output. The wording is that of 0.72 (tools/shell.ts, scheduler/)."""

import re
from typing import NamedTuple

SHELL = "run_shell_command"
HOOK_OPEN, HOOK_CLOSE = "<hook_context>", "</hook_context>"
UNTRUSTED_OPEN = re.compile(r"\A(?:Output too large\. .*\n)?(?:<untrusted_context(?: [^<>\n]*)?>\n)?")
UNTRUSTED_CLOSE = "\n</untrusted_context>"
# Old versions name the command and its folder first.
SHELL_OPEN = re.compile(r"(?s)(?:Command: .{0,10000}?\nDirectory: [^\n]*\n)?(?:Output|Stdout): ")
# The lines that may follow the output, last first.
SHELL_FIELDS = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")
DENIALS = ("Tool execution blocked: ", "Tool execution denied by policy")
CANCELLED = "Command was cancelled by user"
TIMED_OUT = "Command was automatically cancelled"
STILL_RUNNING = ("Command moved to background", "Command is running in background")


class Unwrapped(NamedTuple):
    # What the tool or the command itself printed.
    output: str
    # None for another tool than the shell, and for a command that did not run to its end.
    exit_code: int | None
    # What an AfterTool hook added, unescaped.
    hook_context: str


def unwrap_result(text: str, tool: str) -> Unwrapped:
    """Take apart a result as the model got it: in a saved chat, or as `llmContent` in a hook's event."""
    added = ""
    if text.endswith(HOOK_CLOSE) and HOOK_OPEN in text:
        text, _, added = text.removesuffix(HOOK_CLOSE).rpartition(HOOK_OPEN)
    text = UNTRUSTED_OPEN.sub("", text.rstrip(), count=1).removesuffix(UNTRUSTED_CLOSE)
    opening = SHELL_OPEN.match(text) if tool == SHELL else None
    if opening is None:
        return Unwrapped(text, None, unescaped(added))
    output, code = _without_fields(text[opening.end() :])
    return Unwrapped(output, code, unescaped(added))


def unescaped(text: str) -> str:
    """What a hook printed. The host escapes only these two characters."""
    return text.replace("&lt;", "<").replace("&gt;", ">")


def _without_fields(text: str) -> tuple[str, int]:
    fields = {}
    for name in SHELL_FIELDS:
        before, _, last = text.rpartition("\n")
        if last.startswith(f"{name}: "):
            text, fields[name] = before, last.removeprefix(f"{name}: ")
    text = text.removesuffix("\nError: (none)").removesuffix("\nStderr: (empty)")
    return "" if text == "(empty)" else text, _exit_code(fields)


def _exit_code(fields: dict[str, str]) -> int:
    """Zero is left unsaid. A command that a signal ended gets the code that a shell would give it."""
    code, signal = fields.get("Exit Code", ""), fields.get("Signal", "")
    if re.fullmatch(r"-?[1-9]\d{0,9}", code):
        return int(code)
    return 128 + int(signal) if re.fullmatch(r"[1-9]\d?", signal) else 0
