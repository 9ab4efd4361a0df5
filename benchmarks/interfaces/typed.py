"""Typing each feature into REST, the WebSocket, MCP, Telegram and the command line."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from functools import partial

from websockets.asyncio.client import connect

from benchmarks.interfaces.features import TYPED
from benchmarks.interfaces.house import Site
from benchmarks.interfaces.timing import Timings, numbers, soon

ROOM = "kitchen"
ROUNDS = 5
READ_BY_REST = {  # and a word of the answer
    "house": ("/house", "Bedside"),
    "devices": ("/devices", "Study Fan"),
    "readings": ("/readings", "humidity"),
    "satellites": ("/satellites", "nursery"),
    "turns": ("/turns", "outcome"),
    "memory_search": ("/memory/search?q=spare+key", "blue pot"),
}
READ_BY_MCP = {
    "devices": ("devices", {}, "Study Fan"),
    "readings": ("sensors", {}, "humidity"),
    "memory_search": ("search_memory", {"query": "spare key"}, "blue pot"),
}
READ_BY_COMMAND = {
    "ask": (("ask", "--room", ROOM, "turn on the lights"), "Turned on"),
    "sensors": (("sensors",), "nursery"),
    "memory_search": (("memory", "search", "spare key"), "blue pot"),
}

Ask = Callable[[str], Awaitable[str]]  # from a sentence to its reply


async def by_rest(site: Site, timings: Timings) -> None:
    async def get(path: str) -> str:
        return (await site.house.api.get(path)).text

    await _each_feature(partial(ask_by_rest, site), timings)
    for name, (path, expected) in [*READ_BY_REST.items()] * ROUNDS:
        await timings.time(name, get(path), expected)


async def ask_by_rest(site: Site, text: str) -> str:
    return (await site.house.post("/ask", room=ROOM, text=text))["reply"]


async def by_websocket(site: Site, timings: Timings) -> None:
    async def ask(text: str) -> str:
        await socket.send(json.dumps({"type": "say", "room": ROOM, "text": text}))
        while (event := json.loads(await socket.recv()))["type"] == "piece":
            pass
        return str(event.get("reply", event))

    api = site.house.api
    address = str(api.base_url.join("chat/socket").copy_with(scheme="ws"))
    token = {"Authorization": api.headers["Authorization"]}
    async with connect(address, additional_headers=token, proxy=None) as socket:
        await _each_feature(ask, timings)


async def by_mcp(site: Site, timings: Timings) -> None:
    async def call(tool: str, arguments: dict[str, str]) -> str:
        params = {"name": tool, "arguments": arguments}
        response = await site.house.api.post(
            site.house.api.base_url.join("/mcp"),
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
            headers={"Accept": "application/json, text/event-stream"},
        )
        return str(response.raise_for_status().json()["result"]["content"][0]["text"])

    async def ask(text: str) -> str:
        return str(json.loads(await call("ask", {"room": ROOM, "text": text}))["reply"])

    await _each_feature(ask, timings)
    for name, (tool, arguments, expected) in [*READ_BY_MCP.items()] * ROUNDS:
        await timings.time(name, call(tool, arguments), expected)


async def by_telegram(site: Site, timings: Timings) -> None:
    async def ask(text: str) -> str:
        site.telegram.calls.clear()
        site.telegram.write(text)
        return str((await soon(site.telegram.texts))[0])

    await _each_feature(ask, timings)


async def by_command_line(site: Site, timings: Timings) -> None:
    async def run(*arguments: str) -> str:
        command = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "roomtone", *arguments, "--config", str(site.house.hub.config)),
            stdout=asyncio.subprocess.PIPE,
        )
        return (await command.communicate())[0].decode()

    await _each_feature(partial(run, "ask", "--room", ROOM), timings, rounds=1)
    for name, (arguments, expected) in READ_BY_COMMAND.items():
        await timings.time(name, run(*arguments), expected)


async def _each_feature(ask: Ask, timings: Timings, rounds: int = ROUNDS) -> None:
    for _ in range(rounds):
        n = next(numbers)
        for name, feature in TYPED.items():
            text, expected, before, after = (part.format(n=n) for part in feature)
            if before:
                await ask(before)
            await timings.time(name, ask(text), expected)
            if after:
                await ask(after)
