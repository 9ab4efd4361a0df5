"""One connection to an MCP server, from its start to its end. The SDK is slow to import.

The server is offered no sampling, elicitation or roots, so it can ask nothing of the hub.
"""

import asyncio
import math
import shutil
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.types import CallToolResult, Tool

from roomtone_hub.config.mcp import ServerSettings
from roomtone_hub.llm.endpoint import authorization
from roomtone_hub.plugins.mcp.server import ServerAway, ServerLost, ToolRefused
from roomtone_hub.support.processes import die_with_parent

ANSWERS_WITHIN_S = 50  # `npx` and `uvx` fetch a server when they first start it
LOOK_EVERY_S = 60
MOST_PAGES = 50


class Session:
    def __init__(
        self,
        settings: ServerSettings,
        on_linked: Callable[[Mapping[str, Tool]], None],
        on_lost: Callable[[str], None],
    ) -> None:
        self._settings, self._on_linked, self._on_lost = settings, on_linked, on_lost
        # Under anyio's kind of cancellation, the SDK bounds each step of its shutdown.
        self._scope = anyio.CancelScope()
        self._client: Client | None = None
        self._calls, self._is_waiting, self._has_ended = 0, False, False

    async def run(self, after_s: float) -> None:
        why = ""
        try:
            with self._scope:
                await anyio.sleep(after_s)
                self._expect(is_waiting=True)
                transport = self._over_http() if self._settings.url else self._over_stdio()
                async with Client(transport, cache=None, validate_tool_results=False) as client:
                    self._client = client
                    await self._watch(client)
            why = f"It did not answer within {ANSWERS_WITHIN_S} s."
        except Exception as error:  # the SDK raises groups of many kinds
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            why = self._explained(error)
        self.end(why)

    def end(self, why: str = "It is stopping.") -> None:
        if not self._has_ended:
            self._has_ended = True
            self._scope.cancel()
            self._on_lost(why)

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> CallToolResult | None:
        """None, if the server no longer knows this session, and so did nothing."""
        assert self._client
        self._calls += 1
        self._expect(self._is_waiting)
        try:
            return await self._client.call_tool(tool, dict(arguments))
        except SessionNotFoundError:
            self.end("It was restarted.")
            return None
        except ConnectionClosedError as error:
            self.end(self._explained(error))
            was_sent = not isinstance(error.__cause__, httpx2.ConnectError)
            raise (ServerLost if was_sent else ServerAway) from None
        except MCPError as error:
            raise ToolRefused(error.message) from None
        finally:
            self._calls -= 1
            self._expect(self._is_waiting)

    def _expect(self, is_waiting: bool) -> None:
        """Give it so long to answer, unless it is busy with a tool."""
        self._is_waiting, is_due = is_waiting, is_waiting and not self._calls
        self._scope.deadline = anyio.current_time() + ANSWERS_WITHIN_S if is_due else math.inf

    async def _watch(self, client: Client) -> None:
        """Listing its tools also shows that it is alive."""
        while True:
            self._expect(is_waiting=True)
            self._on_linked(await _tools_of(client))
            self._expect(is_waiting=False)
            await anyio.sleep(LOOK_EVERY_S)

    def _explained(self, error: Exception) -> str:
        """A server's own words are left out, as an LLM may be shown the hub's health."""
        if isinstance(error, OSError):
            return f"It cannot be started: {error.strerror}. Check `command` and `folder`."
        if self._settings.command:
            return "Its program stopped, or does not speak MCP. Its own messages are in the log."
        if isinstance(error, ConnectionClosedError):
            return "It cannot be reached. Check that it is running, and its `url`."
        return "It does not answer as an MCP server. Check its `url`, which often ends in /mcp."

    @asynccontextmanager
    async def _over_http(self) -> AsyncIterator[Any]:
        async def check_key(response: httpx2.Response) -> None:
            if response.status_code == httpx2.codes.UNAUTHORIZED:  # the SDK hides the status
                self.end("It does not let the hub in. Check its `key`.")

        http = await asyncio.to_thread(
            httpx2.AsyncClient,
            headers=authorization(self._settings.key),
            event_hooks={"response": [check_key]},
            trust_env=False,
            timeout=None,
        )
        url = str(self._settings.url)
        transport = streamable_http_client(url, http_client=http, keep_open_on_network_error=True)
        async with http, transport as streams:
            yield streams

    @asynccontextmanager
    async def _over_stdio(self) -> AsyncIterator[Any]:
        """Of the hub's environment, the SDK passes on only the likes of PATH and HOME."""
        settings, (name, *arguments) = self._settings, self._settings.command
        program = await asyncio.to_thread(_program, name, settings.folder)
        command, *arguments = [*die_with_parent(program), *arguments]
        env = {name: value.get_secret_value() for name, value in settings.env.items()}
        server = StdioServerParameters(
            command=command, args=arguments, env=env, cwd=settings.folder
        )
        sink, read = anyio.create_memory_object_stream[Any]()

        async def relay(source: Any) -> None:
            """The SDK tells only a waiting request that the program has gone."""
            async for message in source:
                await sink.send(message)
            self.end(self._explained(ServerLost()))

        assert sys.__stderr__
        async with (
            sink,
            read,
            stdio_client(server, sys.__stderr__) as (source, write),
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(relay, source)
            yield read, write
            tasks.cancel_scope.cancel()


def _program(name: str, folder: Path) -> str:
    """A link is not followed, as a virtual environment's Python is one."""
    if found := shutil.which(folder / Path(name).expanduser() if "/" in name else name):
        return str(found)
    raise OSError(0, f"there is no program {name}")


async def _tools_of(client: Client) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    cursor = None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        if (cursor := page.next_cursor) is None:
            break
    return tools
