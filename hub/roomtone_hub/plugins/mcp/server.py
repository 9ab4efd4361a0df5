"""The link to one MCP server, which is made again whenever it is lost.

Nothing waits for it: the SDK is imported and the server started while the hub gets on.
"""

import asyncio
import logging
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from roomtone_hub.config.fields import did_you_mean
from roomtone_hub.config.mcp import ServerSettings
from roomtone_hub.plugins.mcp.schema import free_arguments
from roomtone_hub.support.health import Status

if TYPE_CHECKING:
    from mcp.types import CallToolResult, Tool

    from roomtone_hub.plugins.mcp.session import Session

log = logging.getLogger(__name__)

STARTING, AWAY = "starting", "away"
RETRY_AFTER_S = (0, 1, 2, 5)
RESTART_AFTER_S = (0, 1, 2, 5, 15, 60)  # starting a program costs more than a request
SETTLED_AFTER_S = 60  # a server that dies sooner is in a loop


class ServerAway(Exception):
    """The request was not sent."""


class ServerLost(Exception):
    """The request was sent, and may have been acted on."""


class ToolRefused(Exception):
    """The message is the server's, and so is fetched text."""


class ToolServer:
    """Until `keep_linked` runs it knows no tools and has no trouble, as a dry run needs."""

    def __init__(self, name: str, settings: ServerSettings) -> None:
        self.name, self.settings = name, settings
        self.trouble: str | None = None
        self.offered: Mapping[str, Tool] | None = None  # when it last answered
        self.schemas = dict.fromkeys(settings.tools, free_arguments({}, ()))
        self._why = "It is starting."
        self._session: Session | None = None
        self._changed = asyncio.Event()
        self._is_stopping = False

    def lacks(self, tool: str) -> bool:
        return self.offered is not None and tool not in self.offered

    def status(self) -> Status:
        name, offered = f"MCP server {self.name}", self.offered or {}
        if self.trouble:
            return Status(name, False, self._why)
        for tool in filter(self.lacks, self.settings.tools):
            cure = did_you_mean(tool, offered) or ". `roomtone connect mcp` lists those it has."
            return Status(name, False, f'It has no tool "{tool}"{cure}')
        return Status(name, True, f"Using {len(self.schemas)} of its {len(offered)} tools.")

    async def keep_linked(self) -> None:
        """It ends on `stop`. Cancelling it could leave a program running."""
        self.trouble, clock = STARTING, asyncio.get_running_loop().time
        module = await asyncio.to_thread(import_module, "roomtone_hub.plugins.mcp.session")
        waits = RESTART_AFTER_S if self.settings.command else RETRY_AFTER_S
        later, wait_s = iter(waits), 0
        while not self._is_stopping:
            self._session = module.Session(self.settings, self._linked, self._lost)
            began = clock() + wait_s
            await self._session.run(after_s=wait_s)
            if clock() - began > SETTLED_AFTER_S:
                later = iter(waits)
            wait_s = next(later, waits[-1])

    def stop(self) -> None:
        self._is_stopping = True
        if self._session:
            self._session.end()

    async def changed(self) -> None:
        """Wait until it has answered, or failed to."""
        await self._changed.wait()

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> "CallToolResult":
        """Raises `ServerAway`, `ServerLost` or `ToolRefused`. What was sent is never sent twice."""
        if self.trouble or not self._session:
            raise ServerAway
        if result := await self._session.call(tool, arguments):
            return result
        if self.trouble:  # the server was restarted, and wants a new session
            await self.changed()
        if self.trouble or not (result := await self._session.call(tool, arguments)):
            raise ServerAway
        return result

    def _linked(self, tools: Mapping[str, "Tool"]) -> None:
        for name, ours in self.settings.tools.items():
            if name in tools:
                self.schemas[name] = free_arguments(tools[name].input_schema, ours.arguments)
        self.offered = tools
        self._note(None)

    def _lost(self, why: str) -> None:
        if not self._is_stopping and (self.trouble, self._why) != (AWAY, why):
            log.warning("MCP server %s: %s", self.name, why)
        self._why = why
        self._note(AWAY)

    def _note(self, trouble: str | None) -> None:
        self.trouble, changed, self._changed = trouble, self._changed, asyncio.Event()
        changed.set()
