"""Flags that several commands share, declared once so that they agree."""

from typing import Annotated

from typer import Argument, Option

Files = Annotated[
    list[str] | None,
    Argument(metavar="FILE", help="Files or folders; `-` or none for standard input.", show_default=False),
]
PoolPath = Annotated[
    str | None,
    Option(
        "--pool",
        "-p",
        envvar="RBANK_POOL",
        metavar="PATH",
        help="The pool: a file, `s3://bucket/key`, or your own: `:personal` here, `:global` everywhere. "
        "By default pool.json, or the pools of the project that is set up.",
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
    bool, Option("--trust-user", help="Learn the user's rules from any run, as from a coding host's session.")
]

LessonId = Annotated[str, Argument(metavar="ID", help="A lesson's memory id or key.")]
Description = Annotated[str | None, Option(help="When the lesson applies. It is never injected.")]

ModelName = Annotated[
    str | None, Option("--model", envvar="RBANK_MODEL", help="A model at an OpenAI-compatible endpoint.")
]
BaseUrl = Annotated[
    str | None,
    Option(envvar="OPENAI_BASE_URL", help="The endpoint. Its key is RBANK_API_KEY, else OPENAI_API_KEY."),
]
ModelCommand = Annotated[
    str | None,
    Option(envvar="RBANK_MODEL_COMMAND", help="A command that reads a prompt and prints the reply."),
]
Jobs = Annotated[int, Option("--jobs", "-j", min=1, max=256, help="Model calls at a time.")]
MaxCalls = Annotated[int, Option(min=0, help="The most model calls to make.")]
Timeout = Annotated[float, Option(min=0.01, help="Seconds to wait for each model call.")]
