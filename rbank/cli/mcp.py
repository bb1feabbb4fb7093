"""`rbank mcp`"""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from rbank.cli import options, searching
from rbank.pool.store import DEFAULT_POOL


def command(
    pool: options.PoolPath = DEFAULT_POOL,
    also: searching.Also = None,
    embedder: searching.EmbedderName = None,
    base_url: options.BaseUrl = None,
    project: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Work as if started here, since a client may start servers anywhere."),
    ] = None,
) -> None:
    """Serve retrieve, bank, feedback and working memory to an MCP client, over stdio.

    Example: `rbank mcp --pool :personal --also pool.json`
    """
    from rbank.api import Bank
    from rbank.hosts.mcp_server import build_server

    if project:
        os.chdir(project.expanduser())
    bank = Bank(pool, also=also or (), embedder=embedder, base_url=base_url)
    build_server(bank, [pool, *(also or ())]).run("stdio")
