"""How long the same features take through each interface, in a usual house and at ten times that.

The hub is a real one with its own broker. A usual house has 6 rooms, each with a satellite and 3
days of readings, and 3,000 past turns, 15 things on a list, 30 facts and 2 timers. Each figure is a
median in ms, from the request to the whole answer, one request at a time on an open connection.

- REST, WebSocket and MCP: typed sentences. REST also reads what the other features keep.
- CLI: a new process each time, so its start is included.
- MQTT: from a `say` message with new words to the reply's start on the satellite; from a sensor's
  change to its topic; from a typed command to its transcript; and a spoken command over the MQTT
  link, timed as `own_link` does.
"""

import asyncio
import contextlib
import itertools
import json
import statistics
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import aiomqtt
import typer
from websockets.asyncio.client import ClientConnection, connect

from benchmarks import own_link
from benchmarks.lived_in_house import LivedInHouse, lived_in_house
from benchmarks.report import report
from benchmarks.scratch_house import free_port
from roomtone.errors import Failure
from roomtone_hub.channels.mqtt.broker_files import BrokerFiles
from roomtone_hub.channels.mqtt.mosquitto import running_mosquitto
from roomtone_hub.config import load_config
from roomtone_protocols import mqtt_topics as topics
from roomtone_protocols.wire import broker
from roomtone_sim.people import Person

app = typer.Typer(add_completion=False)

ROOM = "kitchen"
ROOMS, TURNS, ITEMS, FACTS, TIMERS = 6, 3000, 15, 30, 2
DAYS = 3  # of readings
ROUNDS = 5
SLOW_ROUNDS = 3
ANSWER_WITHIN_S = 20
SPOKEN = ("Switch on the bedroom lights.", "Turn the reading lamp off.")
SENTENCES = {  # {n} differs each time, so that no cache has the answer
    "light": "set the kitchen lights to {n} percent",
    "all_lights": "set all the lights to {n} percent",
    "reworded": "it's far too dark in the bedroom",
    "timer": "set a timer for {n} hours",
    "reminder": "remind me to water the plants in {n} days",
    "list_add": "add {n} lemons to the shopping list",
    "list_read": "what's on the shopping list",
    "sensor": "what's the temperature in the bedroom",
    "history": "what was the highest temperature in the bedroom yesterday",
    "sum": "what is {n} times twelve",
    "remember": "remember that locker {n} has the skates in it",
    "recall": "where is the spare key",
}
ROUTES = {
    "house": "/house",
    "readings": "/readings",
    "satellites": "/satellites",
    "turns": "/turns",
    "memory_search": "/memory/search?q=spare+key",
}
COMMANDS = {
    "ask": ("ask", "--room", ROOM, "turn on the lights"),
    "sensors": ("sensors",),
    "memory_search": ("memory", "search", "spare key"),
}

Ask = Callable[[str], Awaitable[dict[str, Any]]]
_numbers = itertools.cycle(range(2, 24))


@app.command(help=__doc__)
def interfaces(data: Annotated[Path | None, typer.Option(help="Not used.")] = None) -> None:
    figures = {"usual": asyncio.run(_measure(1)), "ten_times": asyncio.run(_measure(10))}
    report("Each interface, in ms", figures, {})


async def _measure(times: int) -> dict[str, Any]:
    mqtt = f'[broker]\nhost = "127.0.0.1"\nport = {free_port()}\n[mqtt]\ntranscripts = true'
    async with (
        lived_in_house(ROOMS * times, TURNS * times, mqtt, DAYS) as house,
        _broker(house) as client,
    ):
        await _furnish(house, times)
        await house.hub.settle()
        async with _socket(house) as socket:
            by_socket = await _sentences(partial(_ask_by_socket, socket))
        reads = {name: await _ms(partial(_get, house, path)) for name, path in ROUTES.items()}
        return {
            "rest": await _sentences(partial(_ask_by_rest, house)) | reads,
            "websocket": by_socket,
            "mcp": await _sentences(partial(_ask_by_mcp, house)),
            "cli": {
                name: await _ms(partial(_command, house, arguments), SLOW_ROUNDS)
                for name, arguments in COMMANDS.items()
            },
            "mqtt": await _by_mqtt(house, client) | {"spoken": await _spoken_ms(house)},
        }


async def _furnish(house: LivedInHouse, times: int) -> None:
    for n in range(ITEMS * times):
        item = {"name": "shopping", "add": f"spice number {n}"}
        (await house.api.patch("/lists", json=item)).raise_for_status()
    for n in range(FACTS * times):
        await house.post("/memory", text=f"Box {n} in the attic has the photos from {1700 + n}.")
    for n, room in zip(range(TIMERS * times), itertools.cycle(house.satellites)):
        await house.post("/timers", room=room, seconds=3600 + 60 * n)


async def _ms(work: Callable[[], Awaitable[object]], rounds: int = ROUNDS) -> float:
    times_ms = []
    for _ in range(rounds):
        began = time.perf_counter()
        async with asyncio.timeout(ANSWER_WITHIN_S):
            await work()
        times_ms.append(1000 * (time.perf_counter() - began))
    return round(statistics.median(times_ms), 1)


async def _sentences(ask: Ask) -> dict[str, float]:
    async def say(sentence: str) -> None:
        text = sentence.format(n=next(_numbers))
        if (answer := await ask(text))["outcome"] != "done":
            raise Failure(f"{text!r} was not carried out: {answer['reply']}")

    return {name: await _ms(partial(say, sentence)) for name, sentence in SENTENCES.items()}


async def _get(house: LivedInHouse, path: str) -> None:
    (await house.api.get(path)).raise_for_status()


async def _ask_by_rest(house: LivedInHouse, text: str) -> dict[str, Any]:
    return await house.post("/ask", room=ROOM, text=text)


def _socket(house: LivedInHouse) -> connect:
    address = str(house.api.base_url.join("chat/socket").copy_with(scheme="ws"))
    token = {"Authorization": house.api.headers["Authorization"]}
    return connect(address, additional_headers=token, proxy=None)


async def _ask_by_socket(socket: ClientConnection, text: str) -> dict[str, Any]:
    await socket.send(json.dumps({"type": "say", "room": ROOM, "text": text}))
    while (event := json.loads(await socket.recv()))["type"] == "piece":
        pass
    return dict(event)


async def _ask_by_mcp(house: LivedInHouse, text: str) -> dict[str, Any]:
    call = {"name": "ask", "arguments": {"room": ROOM, "text": text}}
    response = await house.api.post(
        house.api.base_url.join("/mcp"),
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        headers={"Accept": "application/json, text/event-stream"},
    )
    return dict(json.loads(response.raise_for_status().json()["result"]["content"][0]["text"]))


async def _command(house: LivedInHouse, arguments: tuple[str, ...]) -> None:
    command = [sys.executable, "-m", "roomtone", *arguments, "--config", str(house.hub.config)]
    await asyncio.to_thread(subprocess.run, command, capture_output=True, check=True)


@contextlib.asynccontextmanager
async def _broker(house: LivedInHouse) -> AsyncIterator[aiomqtt.Client]:
    """Run the hub's broker, and yield a program's client that has yet to connect."""
    config = load_config(house.hub.config)
    assert config.broker
    files = BrokerFiles(config.data_dir)
    password = files.add_program("benchmark")
    async with running_mosquitto(config.broker, config.data_dir):
        yield aiomqtt.Client(
            config.broker.host,
            config.broker.port,
            username="benchmark",
            password=password,
            tls_context=files.client_tls(),
        )


async def _by_mqtt(house: LivedInHouse, client: aiomqtt.Client) -> dict[str, float]:
    speakers = iter(house.satellites.items())

    async def arrival(topic: str, part: bytes) -> None:
        async for message in client.messages:
            if message.topic.matches(topic) and part in message.payload:
                return

    async def say() -> None:
        room, satellite = next(speakers)  # these have no speaker, so each can be used once
        await client.publish(topics.say_in(room), f"Dinner is in {next(_numbers)} minutes.")
        for _ in iter(lambda: satellite.player.reply is None, False):
            await asyncio.sleep(0.001)

    async def reading() -> None:
        degrees = 30 + next(_numbers)
        house.satellites[ROOM].report("temperature", degrees)
        await arrival("roomtone/satellite/+/temperature", str(degrees).encode())

    async def transcript() -> None:
        await _ask_by_rest(house, "what time is it")
        await arrival(topics.transcript_in(ROOM), b"what time is it")

    async with client:
        await client.subscribe(broker.STATUS)
        await _ms(partial(arrival, broker.STATUS, broker.ONLINE), 1)
        await client.subscribe(topics.ANY_TRANSCRIPT)
        await client.subscribe("roomtone/satellite/+/temperature")
        works = (reading, transcript, say)
        return {work.__name__: await _ms(work, SLOW_ROUNDS) for work in works}


async def _spoken_ms(house: LivedInHouse) -> int | None:
    clips = [await asyncio.to_thread(Person().saying, sentence) for sentence in SPOKEN]
    invitation = await house.hub.invitation(own_link.ROOM, mqtt=True)
    figures = own_link.summary(await own_link.reply_times_ms(invitation, clips))
    return None if figures["no_reply"] or figures["cut_off"] else int(figures["reply_ms_p50"])
