"""Check the MCP servers of the config file, and list their tools (docs/guide/tools.md)."""

import asyncio
import logging
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from roomtone.errors import Failure
from roomtone.logs import printable
from roomtone.options import ConfigFile
from roomtone_hub.config import load_config
from roomtone_hub.config.mcp import ServerSettings
from roomtone_hub.support.health import Status

if TYPE_CHECKING:
    from roomtone_hub.plugins.mcp.server import ToolServer

MOST_DESCRIBED = 160  # characters

app = typer.Typer()


@app.command()
def mcp(config_file: ConfigFile = None) -> None:
    """Check each MCP server in the config file, and list its tools. None of them is run."""
    servers = load_config(config_file).mcp
    if not servers:
        raise Failure("The config file has no [mcp.NAME]. See docs/guide/tools.md.")
    logging.getLogger("roomtone_hub.plugins.mcp").setLevel(logging.ERROR)  # it is printed below
    statuses = [asyncio.run(_check(name, settings)) for name, settings in servers.items()]
    if not all(status.ok for status in statuses):
        raise Failure("Could not connect to all of them.")
    if any(settings.tools for settings in servers.values()):
        print("Connected.")
    else:
        print("Connected. Give each tool that you want a section: [mcp.SERVER.tools.TOOL].")


async def _check(name: str, settings: ServerSettings) -> Status:
    from roomtone_hub.plugins.mcp.running import running_servers
    from roomtone_hub.plugins.mcp.server import ToolServer

    async with running_servers([server := ToolServer(name, settings)]):
        await server.changed()
        status = server.status()
    for line in (f"{status.name}: {status.detail}", *_listing(server)):
        print(printable(line))
    return status


def _listing(server: "ToolServer") -> Iterator[str]:
    for name, tool in (server.offered or {}).items():
        required = tool.input_schema.get("required", ())
        takes = [
            one + "?" * (one not in required) for one in tool.input_schema.get("properties", ())
        ]
        use = "not used"
        if ours := server.settings.tools.get(name):
            people = ", ".join(["the owner", *ours.people])
            use = f"{'safe' if ours.safe else 'needs approval'}, for {people}"
        yield f"  {name}({', '.join(takes)}): {use}"
        if tool.description:
            yield f"      It says: {textwrap.shorten(tool.description, MOST_DESCRIBED)}"
