"""`roomtone mcp`: an MCP server on standard input and output (docs/reference/api.md#mcp)."""

import typer
from mcp.server.mcpserver.exceptions import ToolError

from roomtone.client import find_hub
from roomtone.errors import Failure
from roomtone.options import ConfigFile, HubUrl, own_token
from roomtone_hub.config import load_config
from roomtone_hub.web.mcp_tools import mcp_server

app = typer.Typer()


@app.command()
def mcp(config_file: ConfigFile = None, url: HubUrl = None) -> None:
    """Serve MCP to the program that started this. It uses ROOMTONE_TOKEN, if that is set."""
    config = load_config(config_file)

    def locate(_: object) -> tuple[str, str]:
        """At each call, as a desktop client outlives the hub and may start before it."""
        try:
            address, token = find_hub(config, url, own_token())
        except Failure as failure:
            raise ToolError(str(failure)) from None
        return address, f"Bearer {token.decode()}"

    mcp_server(locate).run()
