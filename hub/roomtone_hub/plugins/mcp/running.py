"""Starting the MCP servers with a hub, and stopping them with it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from roomtone_hub.plugins.mcp.server import ToolServer
from roomtone_hub.support.extras import require_extra
from roomtone_hub.support.tasks import Tasks


@asynccontextmanager
async def running_servers(servers: Sequence[ToolServer]) -> AsyncIterator[None]:
    if servers:
        require_extra("An MCP server", "mcp", "mcp")
    links = Tasks()
    for server in servers:
        links.start(server.keep_linked())
    try:
        yield
    finally:
        for server in servers:
            server.stop()
        await links.finish()
