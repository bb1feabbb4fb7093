"""Writes commands.md from the real help: python docs/make_reference.py"""

import inspect
from pathlib import Path

from typer.main import get_command

from rbank.cli.app import build_app

PAGE = Path(__file__).with_name("commands.md")


def commands(group, prefix="rbank"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def describe(parameter):
    is_option = parameter.opts[0].startswith("-")
    names = ", ".join([*parameter.opts, *parameter.secondary_opts]) if is_option else parameter.metavar
    notes = [" ".join((parameter.help or "").split())]
    if parameter.default and parameter.default is not True:
        notes.append(f"Default: `{parameter.default}`.")
    if parameter.envvar:
        notes.append(f"Also `{parameter.envvar}`.")
    return f"- `{names or parameter.name.upper()}` {' '.join(notes)}".rstrip()


def reference():
    parts = ["# Commands", "Generated from the help by `python docs/make_reference.py`."]
    for name, command in commands(get_command(build_app())):
        parts += [f"## {name}", inspect.cleandoc(command.help), "\n".join(map(describe, command.params))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
