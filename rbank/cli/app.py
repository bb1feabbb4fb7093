"""The Typer app, and the one place where an error becomes a message and an exit code."""

import io
import os
import re
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from rbank.cli.views.terminal import print_text, say
from rbank.errors import RbankError

# Each name is a module in this folder whose `command` is a function or, for a group, a Typer app.
SECTIONS = {
    "Core commands": ("extract", "bank", "retrieve", "inject", "reflect", "distill", "validate"),
    "Use it with your agent": ("demo", "setup", "learn", "status", "context"),
    "Read and change lessons": ("list", "show", "add", "edit", "forget", "feedback", "review"),
    "Measure and tidy": ("eval", "prune", "consolidate"),
    "Share": ("publish", "merge"),
    "Run by other programs": ("mcp", "hook", "merge-driver"),
}
COMMANDS = [name for names in SECTIONS.values() for name in names]
# For other programs' names of a command, where a guess by spelling would mislead.
OTHER_NAMES = {
    ("remove", "delete", "rm"): "`rbank forget ID` removes a lesson.",
    ("search", "find", "grep"): "`rbank list TEXT` finds lessons by their words.",
    ("init", "install"): "`rbank setup claude-code` (or codex, or gemini) plugs rbank into a project.",
    ("uninstall",): "`rbank setup HOST --remove` takes the hooks out of a project.",
    ("help",): "`rbank --help` lists the commands, and `rbank COMMAND --help` explains one.",
    ("version",): "`rbank --version` shows it.",
}


class SectionedGroup(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        # Padded, so that the descriptions line up across the sections.
        width = max(map(len, COMMANDS))
        for heading, names in SECTIONS.items():
            rows = [(name.ljust(width), self.commands[name].short_help) for name in names]
            with formatter.section(heading):
                formatter.write_dl(rows)


def build_app(only: str | None = None) -> typer.Typer:
    """The whole app, or just the command named: loading all would double each one's start-up."""
    app = typer.Typer(
        name="rbank",
        cls=SectionedGroup,
        add_completion=only not in COMMANDS,
        pretty_exceptions_enable=False,
        # Rich's boxed help leaves too few columns for the descriptions.
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_root)
    for name in [only] if only in COMMANDS else COMMANDS:
        command = import_module(f"rbank.cli.{name.replace('-', '_')}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, short_help=_first_sentence(command.info.help))
        else:
            app.command(name, short_help=_first_sentence(command.__doc__))(command)
    return app


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app = build_app(arguments[0] if arguments else None)
        code = app(arguments or ["--help"], prog_name="rbank", standalone_mode=False)
        return code if isinstance(code, int) else 0
    except RbankError as error:
        say(f"rbank: {error}")
        return error.exit_code
    except typer.TyperException as error:
        say(_wrong_call(error.format_message(), arguments[0], getattr(error, "ctx", None)))
        return 2
    except typer.Abort:
        return 130
    except RecursionError:
        say("rbank: the input is nested too deeply")
        return 2
    except MemoryError:
        say("rbank: the input is too large for the memory that is free; split it")
        return 2
    except OSError as error:
        say(f"rbank: {error}")
        return 2
    except Exception as error:
        if os.environ.get("RBANK_DEBUG"):
            raise
        say(f"rbank: unexpected {error!r:.300}\nRun it again with RBANK_DEBUG=1 to see where.")
        return 2


def _wrong_call(complaint: str, command: str, context: Any) -> str:
    """Typer's complaint, and what to try."""
    if complaint.startswith("Usage:"):
        # A group that is given no command answers with its help.
        return complaint
    for names, hint in OTHER_NAMES.items():
        if command in names:
            return f"rbank: No such command '{command}'.\n{hint}"
    complaint = complaint.replace("Value error, ", "").replace("\n\t", " ")
    if complaint.startswith("Got unexpected extra argument"):
        return f"rbank: {complaint}\nPut a text of several words in quotes."
    typed = f"rbank {command}" if command in COMMANDS else "rbank"
    return f"rbank: {complaint}\nSee `{context.command_path if context else typed} --help`."


def _first_sentence(text: str | None) -> str:
    """Left to itself, Typer cuts it at the end of the line."""
    return re.split(r"(?<=\.)\s", text or "")[0]


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print_text(f"rbank {version('rbank')}\n")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Let LLM agents learn from their own runs. Lessons live in a plain pool.json.

    `rbank demo` shows how it works, and `rbank setup claude-code` (or codex, or gemini) plugs it into your
    agent. Each command has its own --help.
    """
