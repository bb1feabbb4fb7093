"""The command that a host runs for a hook, in the words of the shell that it runs it with."""

import os
import re
import shlex
import shutil
from pathlib import Path

from rbank.errors import RbankError
from rbank.hosts.hosts import CLAUDE_CODE, Host
from rbank.system.program import rbank_command

# There Claude Code runs hooks in Git Bash, and the others in PowerShell.
IS_WINDOWS = os.name == "nt"


def hook_command(host: Host) -> str:
    python, *options = rbank_command()
    arguments = [*options, "hook", host.name]
    if IS_WINDOWS:
        # Bash would eat backslashes, and every shell there takes slashes.
        python = python.replace("\\", "/")
    if IS_WINDOWS and host is not CLAUDE_CODE and not re.fullmatch(r"[\w:/.-]+", python):
        quoted = python.replace("'", "''")
        return f"& '{quoted}' {shlex.join(arguments)}"
    return shlex.join([python, *arguments])


def is_ours(host: Host, command: str) -> bool:
    """From any installation of rbank. A hook that a person wrote with --pool is theirs."""
    return command.endswith(f" -m rbank hook {host.name}")


def interpreter_in(command: str) -> str:
    """The Python that one of our commands starts."""
    if command.startswith("& '"):
        return command[3 : command.rindex("'")].replace("''", "'")
    try:
        return shlex.split(command)[0]
    except ValueError:
        return command


def in_hosts_shell(host: Host, command: str) -> list[str]:
    """The arguments that run a command as the host would."""
    if not IS_WINDOWS:
        return ["/bin/sh", "-c", command]
    if host is not CLAUDE_CODE:
        return ["powershell", "-NoProfile", "-Command", command]
    # The `bash` on the path may be WSL's.
    git = shutil.which("git")
    for folder in Path(git).parents if git else ():
        if (folder / "bin/bash.exe").is_file():
            return [str(folder / "bin/bash.exe"), "-c", command]
    raise RbankError("Git Bash, in which Claude Code runs hooks, was not found")
