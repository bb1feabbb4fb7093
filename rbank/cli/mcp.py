"""`rbank mcp`"""

from rbank.cli import options, searching
from rbank.pool.store import DEFAULT_POOL


def command(
    pool: options.PoolPath = DEFAULT_POOL,
    also: searching.Also = None,
    embedder: searching.EmbedderName = None,
    base_url: options.BaseUrl = None,
) -> None:
    """Serve retrieve, bank, feedback and working memory to an MCP client, over stdio.

    Example: `rbank mcp --pool :personal --also pool.json`
    """
    from rbank.api import Bank
    from rbank.hosts.mcp_server import build_server

    build_server(Bank(pool, also=also or (), embedder=embedder, base_url=base_url)).run("stdio")
