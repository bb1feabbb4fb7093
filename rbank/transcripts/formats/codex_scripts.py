"""Codex's code mode, in which the model's one tool, `exec`, takes JavaScript that calls the others.

A script "completes" whatever its commands' exit codes, so it gives way to the calls that it made, wherever
the rollout has them.
"""

import re
from dataclasses import dataclass, field

from rbank.pool.items import as_text
from rbank.transcripts.calls import scripted_commands
from rbank.transcripts.message import Message
from rbank.transcripts.records import as_number, as_record, embedded
from rbank.transcripts.turns import command_result, result

# `wait` goes on with a script that outlasted its turn.
SCRIPT_TOOLS = ("exec", "wait")
HEADER = re.compile(
    r"Script (?:completed|terminated|(?P<failed>failed)|running with cell ID (?P<cell>\S+))\s*+"
    r"(?:Wall time.*\n*)?(?:Output:\n*)?"
)
ERROR = "Script error:\n"


@dataclass
class Script:
    call: Message
    # The shell commands that its text spells out.
    commands: list[str]
    result: Message | None = None
    # The script itself threw, as against a command that failed.
    threw: bool = False
    # What it called, each with its result.
    made: list[tuple[Message, Message]] = field(default_factory=list)

    @property
    def is_poll(self) -> bool:
        return self.call.tool in ("wait", "write_stdin")

    def steps(self) -> list[tuple[Message, Message | None]]:
        """What stands for it in the conversation."""
        if not self.made:
            return [(self.call, self.result)]
        # A command returns its exit code. Any other failure is thrown, and is then the script's error too.
        explained = any(answer.refused or (answer.failed and not made.command) for made, answer in self.made)
        if not self.threw or explained:
            return list(self.made)
        ran = {made.command for made, _ in self.made}
        rest = Message("tool_call", id=self.call.id, tool=self.call.tool, call_id=self.call.call_id)
        rest.command = next((command for command in self.commands if command not in ran), "")
        return [*self.made, (rest, self.result)]


def script_of(call: Message) -> Script:
    """A script that calls just one tool, and not the shell, takes that tool's name."""
    text = as_text(call.input.get("input"))
    tools = set(re.findall(r"\btools\.(\w+)\(", text))
    if len(tools) == 1 and not tools & {"exec_command", "shell_command"}:
        call.tool = tools.pop()
    if call.tool == "apply_patch":
        call.input = {"input": text.replace("\\n", "\n")}
    if call.tool == "write_stdin" and (polled := re.search(r"session_id\W{1,4}(\d+)", text)):
        call.input["session_id"] = polled[1]
    return Script(call, scripted_commands(text))


def finish(script: Script, text: str, id: str) -> str:
    """Give the script its result. Returns the id under which it can be polled, if it has not ended."""
    call_id = script.call.call_id
    header = HEADER.match(text)
    printed = text[header.end() :] if header else text
    if header and header["failed"]:
        script.threw = True
        script.result = result(printed.rpartition(ERROR)[2], id, call_id, True)
        return ""
    output, codes, process = _unpacked(printed)
    if codes:
        script.result = command_result(output, next(filter(None, codes), 0), id, call_id)
    else:
        script.result = result(output, id, call_id)
    if header and header["cell"]:
        process = f"cell {header['cell']}"
    if process and not any(codes):
        script.result.pending, script.result.failed = True, False
    return process


def _unpacked(printed: str) -> tuple[str, list[float], str]:
    """A script may print a command's whole result, as JSON: its output, and an exit code or a process id."""
    lines, codes, process = [], [], ""
    for line in printed.split("\n"):
        value = as_record(embedded(line)) if line.startswith('{"') and '"output"' in line else {}
        if (code := as_number(value.get("exit_code"))) is not None:
            codes.append(code)
        elif "wall_time_seconds" in value:
            process = as_text(value.get("session_id"))
        else:
            lines.append(line)
            continue
        lines.append(as_text(value.get("output")))
    return "\n".join(lines), codes, process
