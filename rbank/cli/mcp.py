"""`rbank mcp`"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from rbank.api import Bank
from rbank.cli import options, searching
from rbank.cli.pools import chosen_pools
from rbank.system.program import is_silenced


def command(
    pool: options.PoolPath = None,
    also: searching.Also = None,
    embedder: searching.EmbedderName = None,
    base_url: options.BaseUrl = None,
    project: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Work as if started here, since a client may start servers anywhere."),
    ] = None,
) -> None:
    """Serve lessons and working memory to an MCP client. It speaks over standard input and output.

    A client may begin its first turn before the server is up. To have it wait, set `"alwaysLoad": true` on
    the server's entry in Claude Code, or `required = true` in Codex.

    Example: `rbank mcp --pool :personal --also pool.json`
    """
    from rbank.hosts.mcp_server import build_server

    if project:
        os.chdir(project.expanduser())
    if is_silenced():
        # The agent keeps its tools, but they know nothing and what they save is thrown away.
        with TemporaryDirectory() as folder:
            build_server(Bank(Path(folder, "pool.json"))).run("stdio")
        return
    # An agent may vote on any lesson that it is given.
    pools = chosen_pools(pool, also).all_own()
    build_server(Bank(pools, embedder=embedder, base_url=base_url)).run("stdio")
