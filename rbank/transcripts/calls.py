"""A call's command and files, whatever its host calls the arguments."""

import re
import shlex

from rbank.pool.items import as_text
from rbank.system.jsonio import dumps
from rbank.text.memory_tag import strip_blocks
from rbank.text.plain import printable
from rbank.text.redact import redact, redact_all
from rbank.transcripts.message import Message
from rbank.transcripts.records import embedded

PATH_ARGUMENTS = (
    *("file_path", "path", "notebook_path", "absolute_path", "dir_path", "filename"),
    *("filePath", "target_file"),
)
PATCH_HEADER = re.compile(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)")
SCRIPTED_COMMAND = re.compile(r"""\bcmd"?: ?("(?:[^"\\\n]|\\.)*+")""")


def command_of(call: Message) -> str:
    """The text of a shell call's command."""
    if call.command:
        return call.command
    arguments = call.input
    command = arguments.get("command") or arguments.get("cmd") or arguments.get("keystrokes")
    if isinstance(command, list):
        words = [as_text(word) for word in command]
        return words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else shlex.join(words)
    if command is None and call.tool == "exec":
        return "\n".join(scripted_commands(as_text(arguments.get("input"))))
    return as_text(command or arguments.get("input"))


def paths_of(call: Message) -> list[str]:
    """Each path in the call's arguments and patch headers, as written. Shell text is not searched."""
    return list(dict.fromkeys(_path_arguments(call) + patched_paths(call)))


def arguments_of(call: Message) -> str:
    """As JSON. They are redacted first, since within JSON a secret's quotes and line ends are escaped."""
    return dumps(redact_all(call.input)).decode() if call.input else ""


def cleaned(text: str) -> str:
    """A message's text as it may be passed on: printable, without rbank's own block, and redacted."""
    return redact(strip_blocks(printable(text))).strip()


def _path_arguments(call: Message) -> list[str]:
    return [path for key in PATH_ARGUMENTS if isinstance(path := call.input.get(key), str) and path]


def patched_paths(call: Message) -> list[str]:
    paths = []
    for key in ("input", "patch", "patchText", "command", "cmd"):
        if key in call.input and "*** " in (text := as_text(call.input[key])):
            # In a script, the patch is a string literal.
            patch = text.replace("\\n", "\n") if call.tool == "exec" else text
            paths += [path.strip() for path in PATCH_HEADER.findall(patch)]
    return list(dict.fromkeys(paths))


def scripted_commands(script: str) -> list[str]:
    """Codex's `exec` takes JavaScript, which calls the shell."""
    return [as_text(embedded(literal)) for literal in SCRIPTED_COMMAND.findall(script)]
