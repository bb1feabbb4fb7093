"""`rbank hook`, for its help. `rbank.__main__` sends real calls past Typer."""

from typing import Annotated

from typer import Argument, Option

from rbank.hosts.main import run


def command(
    host: Annotated[
        str, Argument(metavar="claude-code|codex|gemini", help="The agent that sends the event.")
    ],
    pool: Annotated[
        str | None, Option("--pool", "-p", metavar="PATH", help="Read and learn into this pool alone.")
    ] = None,
) -> None:
    """Answer one of an agent's events, read from standard input. `rbank setup` has the agent run this.

    It always exits 0. With no --pool it acts only in a project that you have set up.

    Example: `rbank hook claude-code --pool pool.json < event.json`
    """
    run([host, "--pool", pool] if pool else [host])
