"""What a tool call did, whatever the host calls its tools: its command, its files and its error."""

import re
import shlex

from rbank.pool.items import as_text
from rbank.system.jsonio import dumps
from rbank.text.memory_tag import strip_blocks
from rbank.text.plain import clip, one_line, printable
from rbank.text.redact import redact, redact_all
from rbank.transcripts.failures import exit_code
from rbank.transcripts.records import embedded
from rbank.transcripts.shell import edited_by
from rbank.transcripts.transcript import Message

PATH_ARGUMENTS = (
    *("file_path", "path", "notebook_path", "absolute_path", "dir_path", "filename"),
    *("filePath", "target_file"),
)
EDITOR = re.compile(r"(?i)edit|write|create|replace|insert|append|patch|delete|remove|move|rename|save")
SHELL = re.compile(r"(?i)bash|shell|terminal|exec|command|cmd|^(?:run|sh|zsh)$")
PATCH_HEADER = re.compile(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)")
SCRIPTED_COMMAND = re.compile(r"""\bcmd"?: ?("(?:[^"\\\n]|\\.)*+")""")

ERROR_CHARS = 200
# An error is near one end of its output, and a long log is not worth searching.
ERROR_EDGE = 4000
EXCEPTION = re.compile(r"(?:E +)?(?:[\w.]*(?:Error|Exception|Exit|Interrupt)|\w+(?:\.\w+)+\.[A-Z]\w+)(?::|$)")
# From the most telling kind of line to the least. In lower case, which is quicker than ignoring case.
TELLING = (
    re.compile(
        r"\b(?:error|fatal|panic)(?:\[\w+\]| ts\d+)?: +\S|^e {2,}\S|command not found|no such file"
        r"|permission denied|operation not permitted|^[\w./-]+\.\w+:\d+(?::\d+)?: (?!warning|note)\S"
    ),
    re.compile(
        r"\b(?:errors?|err!|fail(?:ed|ure)?|not found|cannot|can't|could not|unable|denied|refused"
        r"|invalid|unknown|undefined|unexpected|missing|timed out|no new output|reject(?:ed)?)\b"
    ),
)
NOISE = re.compile(
    r"(?i)(?:exit[ _]code:? -?\d+|\W*(?:the )?(?:command|process) (?:exited|completed|finished) with .*"
    r"|\[error\] tool reported failure|(?:script )?(?:failed|errors?):?"
    r"|(?:output|error|stdout|stderr|signal):(?: \((?:empty|none)\))?"
    r"|(?:npm (?:error|ERR!) (?:code|errno|syscall|path) |wall time|process group pgid|background pids"
    r"|command:|directory:).*|traceback \(most recent call last\):|\W*)$"
)


def command_of(call: Message) -> str:
    """The call's shell command, or "" if it is not a shell call."""
    if call.command or not SHELL.search(call.tool):
        return call.command
    arguments = call.input
    command = arguments.get("command") or arguments.get("cmd") or arguments.get("keystrokes")
    if isinstance(command, list):
        words = [as_text(word) for word in command]
        return words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else shlex.join(words)
    if command is None and call.tool == "exec":
        return "\n".join(_scripted_commands(as_text(arguments.get("input"))))
    return as_text(command or arguments.get("input"))


def paths_of(call: Message) -> list[str]:
    """Each path in the call's arguments and patch headers, as written. Shell text is not searched."""
    return list(dict.fromkeys(_path_arguments(call) + _patched(call)))


def edited_paths(call: Message) -> list[str]:
    """Those of `paths_of` that the call writes to. See also `shell_edits`."""
    writes = EDITOR.search(call.tool) and call.input.get("command") != "view"
    return paths_of(call) if writes else list(dict.fromkeys(_patched(call)))


def shell_edits(call: Message) -> list[str]:
    """The files that the call's shell command plainly changes."""
    command = command_of(call)
    return [] if command.startswith(("apply_patch '", "applypatch '")) else edited_by(command)


def arguments_of(call: Message) -> str:
    """As JSON. They are redacted first, since within JSON a secret's quotes and line ends are escaped."""
    return dumps(redact_all(call.input)).decode() if call.input else ""


def cleaned(text: str) -> str:
    """A message's text as it may be passed on: printable, without rbank's own block, and redacted."""
    return redact(strip_blocks(printable(text))).strip()


def error_line(text: str) -> str:
    """The most telling line of a failed result: short, redacted and printable."""
    if len(text) > 2 * ERROR_EDGE:
        head, tail = text[:ERROR_EDGE], text[-ERROR_EDGE:]
        text = f"{head.rpartition(chr(10))[0] or head}\n{tail.partition(chr(10))[2]}"
    if text.lstrip().startswith("{") and (
        field := re.search(r'"(?:error|message)": ?"((?:[^"\\]|\\.)+)', text)
    ):
        text = field[1].replace("\\n", "\n").replace('\\"', '"')
    text = re.sub(r"</?(?:tool_use_error|output|exception|error)>", "", printable(text))
    lines = [line for line in map(str.strip, text.split("\n")) if not NOISE.match(line)]
    line = _most_telling(lines) or (f"Exit code {code}" if (code := exit_code(text)) else text)
    return clip(one_line(redact(line)), ERROR_CHARS)


def _most_telling(lines: list[str]) -> str:
    # Of chained exceptions, the last is the one that ended the program.
    if exception := next((line for line in reversed(lines) if EXCEPTION.match(line)), None):
        return exception
    for pattern in TELLING:
        if line := next((line for line in lines if pattern.search(line.lower())), None):
            return line
    return lines[0] if lines else ""


def _path_arguments(call: Message) -> list[str]:
    return [path for key in PATH_ARGUMENTS if isinstance(path := call.input.get(key), str) and path]


def _patched(call: Message) -> list[str]:
    paths = []
    for key in ("input", "patch", "patchText", "command", "cmd"):
        if key in call.input and "*** " in (text := as_text(call.input[key])):
            # In a script, the patch is a string literal.
            patch = text.replace("\\n", "\n") if call.tool == "exec" else text
            paths += [path.strip() for path in PATCH_HEADER.findall(patch)]
    return paths


def _scripted_commands(script: str) -> list[str]:
    """Codex's `exec` takes JavaScript, which calls the shell."""
    return [as_text(embedded(literal)) for literal in SCRIPTED_COMMAND.findall(script)]
