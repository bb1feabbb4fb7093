"""Flags that several commands share, declared once so that they agree."""

import os
import sys
from typing import Annotated, Any

from typer import Argument, Option


def expand_wildcards(names: list[str] | None) -> list[str] | None:
    """No shell of Windows does. Typer would do it to every argument, and so to the text of a lesson."""
    if sys.platform != "win32" or not names:
        return names
    from glob import glob

    expanded = []
    for name in map(os.path.expanduser, names):
        # A name that exists is no pattern, though it may have brackets.
        matches = [] if os.path.exists(name) else sorted(glob(name, recursive=True))
        expanded += matches or [name]
    return expanded


def paths_argument(metavar: str, description: str) -> Any:
    """For a list of files or folders."""
    return Argument(metavar=metavar, help=description, show_default=False, callback=expand_wildcards)


Files = Annotated[
    list[str] | None, paths_argument("FILE", "Files or folders; `-` or none for standard input.")
]
PoolPath = Annotated[
    str | None,
    Option(
        "--pool",
        "-p",
        envvar="RBANK_POOL",
        metavar="PATH",
        help="A file, `s3://bucket/key`, `:personal` (yours, for this project) "
        "or `:global` (yours, for all). By default the project's pools after `rbank setup`, else pool.json.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would happen, and change nothing.")]
Budget = Annotated[int, Option(min=1, help="The most characters to print.")]

Query = Annotated[str | None, Option("--query", "-q", help="The task as it was asked.")]
TaskId = Annotated[str | None, Option(help="The task's id. By default it comes from the query.")]
Outcome = Annotated[str | None, Option(help="How the run ended: success, failure, partial or unknown.")]
Namespace = Annotated[str | None, Option(help="A prefix for task ids, to keep two sources apart.")]
TrustUser = Annotated[
    bool,
    Option(
        "--trust-user", help="Learn rules from the user's messages in any run, not only in a coding agent's."
    ),
]

LessonId = Annotated[str, Argument(metavar="ID", help="A lesson's id, as `rbank list` shows it, or its key.")]
Description = Annotated[
    str | None, Option(help="A note on when the lesson applies. It is never put in a prompt.")
]

ModelName = Annotated[
    str | None, Option("--model", envvar="RBANK_MODEL", help="A model at an OpenAI-compatible endpoint.")
]
BaseUrl = Annotated[
    str | None,
    Option(
        envvar="OPENAI_BASE_URL",
        help="The endpoint's address. The key is read from RBANK_API_KEY, else OPENAI_API_KEY.",
    ),
]
ModelCommand = Annotated[
    str | None,
    Option(envvar="RBANK_MODEL_COMMAND", help="A command that reads a prompt and prints the reply."),
]
Jobs = Annotated[int, Option("--jobs", "-j", min=1, max=256, help="Model calls at a time.")]
MaxCalls = Annotated[int, Option(min=0, help="The most model calls to make.")]
Timeout = Annotated[float, Option(min=0.01, help="Seconds to wait for each model call.")]
