"""A real hub with a made-up past and present, for measuring and for picturing its web page."""

import asyncio
import contextlib
import itertools
import json
import math
import random
import sqlite3
import tempfile
import time
import wave
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import httpx

from benchmarks.scratch_house import ScratchHouse, scratch_house
from roomtone_hub.config import Config, load_config
from roomtone_hub.home.history import DAY_S, KEPT_FOR_S
from roomtone_hub.store.data_folder import DATABASE_FILE
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.web.access import ADDRESS_FILE, TOKEN_FILE
from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event
from roomtone_protocols.wire.invitation import Invitation
from roomtone_satellite.core.hub_link import HubLink
from roomtone_satellite.core.satellite import Satellite
from roomtone_satellite.linux.dialler import dialler_for
from roomtone_satellite.linux.identity import Identity
from roomtone_satellite.linux.mixing import mix

FIRST_ROOMS = ("kitchen", "living room", "bedroom", "study", "hall", "nursery")
MORE_LIGHTS = {"Counter": "kitchen", "Bedside": "bedroom", "Desk": "study", "Porch": "hall"}
TURNS_SPAN_S = 29 * DAY_S  # the hub keeps 30 days of them
TRACK_S = 180
CONNECT_WITHIN_S = 60
COMMANDS = (
    "turn on the kitchen lights",
    "dim the reading lamp to 40 percent",
    "turn on the desk",
    "set a pasta timer for nine minutes",
    "wake me at seven on weekdays",
    "remind me to water the plants tomorrow at six pm",
    "add oat milk, lemons and coffee to the shopping list",
    "add fix the gate to my to do list",
    "remember that the spare key is in the blue pot",
    "what's the temperature in the bedroom",
)
_PAST = (  # words, intent, reply, outcome
    ("Turn off the lights.", "lights.off", "Turned off the lights.", "done"),
    ("What time is it?", "clock.query", "It's 7:15 PM.", "done"),
    ("Set a timer.", "timer.set", "For how long?", "asked"),
    ("Five minutes.", "timer.set", "Timer set for 5 minutes.", "done"),
    ("Is it the purple one?", None, "Sorry, I didn't understand that.", "not understood"),
    ("Close the blinds.", "device.close", "The blinds aren't responding.", "failed"),
)
_STAGES_MS = {
    "guessed": 64,
    "transcribed": 130,
    "planned": 2,
    "decided": 40,
    "acted": 12,
    "speaking": 6,
}


class SilentSatellite(Satellite):
    """The real satellite core, with no sound."""

    told = ""  # the words of the last reply that began

    def receive(self, event: Event) -> None:
        super().receive(event)
        if event.type == link.AUDIO_START:
            self.told = event.data["text"]


@dataclass
class LivedInHouse:
    hub: ScratchHouse
    api: httpx.AsyncClient  # signed in, below /api
    satellites: dict[str, SilentSatellite]  # by room

    async def post(self, path: str, **body: object) -> dict[str, str]:
        return dict((await self.api.post(path, json=body)).raise_for_status().json())


@contextlib.asynccontextmanager
async def lived_in_house(
    room_count: int,
    turns: int,
    more_config: str = "",
    days: int = 365,
    connect: Sequence[Callable[[Config], object]] = (),
) -> AsyncIterator[LivedInHouse]:
    rooms = room_names(room_count)
    lights = MORE_LIGHTS | {f"Light {room}": room for room in rooms[len(FIRST_ROOMS) :]}
    config = "\n".join(f'[[virtual_light]]\nname = "{n}"\nroom = "{r}"' for n, r in lights.items())
    async with contextlib.AsyncExitStack() as stack:
        music = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_album(music)
        config += f"\n[music]\nfolder = {json.dumps(str(music))}\n{more_config}"
        hub = await stack.enter_async_context(scratch_house({}, config, connect=connect))
        links = await stack.enter_async_context(contextlib.aclosing(Tasks()))
        await hub.invitation(rooms[0])  # this waits for it to start
        data = load_config(hub.config).data_dir
        await asyncio.to_thread(_fill, data / DATABASE_FILE, rooms, turns, days)
        async with httpx.AsyncClient(
            base_url=f"{(data / ADDRESS_FILE).read_text()}/api",
            headers={"Authorization": f"Bearer {(data / TOKEN_FILE).read_text()}"},
            timeout=CONNECT_WITHIN_S,
            trust_env=False,
        ) as api:
            house = LivedInHouse(hub, api, {})
            for number, room in enumerate(rooms):
                house.satellites[room] = await _connected(house, room, number, links)
            for text in COMMANDS:
                await house.post("/ask", room=rooms[0], text=text)
            yield house


def room_names(count: int) -> list[str]:
    more = (f"room {n}" for n in itertools.count(len(FIRST_ROOMS) + 1))
    return list(itertools.islice(itertools.chain(FIRST_ROOMS, more), count))


def write_album(folder: Path) -> None:
    """Two tracks of silence."""
    album = folder / "The Kettles" / "Slow Mornings"
    album.mkdir(parents=True)
    for name in ("01 First Light", "02 Second Cup"):
        with wave.open(str(album / f"{name}.wav"), "wb") as track:
            track.setparams((1, 2, 8000, 0, "NONE", ""))
            track.writeframes(bytes(2 * 8000 * TRACK_S))


async def _connected(house: LivedInHouse, room: str, number: int, links: Tasks) -> SilentSatellite:
    invitation = Invitation.parse((await house.post("/invitations", room=room))["invitation"])
    core = SilentSatellite("hey jarvis", 1, link.MICROPHONE_RATE, mix)
    core.set_signal(-48 - 5 * (number % 6))
    for quantity in ("temperature", "humidity"):
        core.report(quantity, _climate(quantity, number, time.time()))
    core.report("presence", number % 3 == 0)
    dialler = dialler_for(Identity.from_invitation(invitation), False)
    links.start(HubLink(core, dialler, lambda line: None).run())
    async with asyncio.timeout(CONNECT_WITHIN_S):
        for _ in iter(lambda: core.connected, True):
            await asyncio.sleep(0.02)
    return core


def _climate(quantity: str, room: int, moment: float) -> float:
    def cycle(days: float) -> float:
        return math.sin(2 * math.pi * moment / (days * DAY_S) + 1.7 * room)

    swing = 1.2 * cycle(1) + 0.35 * cycle(0.31) + 0.1 * cycle(0.11) + 0.5 * cycle(9.3) + cycle(365)
    return 20.5 + swing if quantity == "temperature" else 48 - 4 * swing


def _fill(path: Path, rooms: list[str], turns: int, days: int) -> None:
    with contextlib.closing(sqlite3.connect(path, timeout=CONNECT_WITHIN_S)) as sqlite, sqlite:
        sources = [(number, room, room) for number, room in enumerate(rooms)]
        sqlite.executemany("INSERT INTO reading_sources VALUES (?, ?, ?)", sources)
        sqlite.executemany(
            f"INSERT INTO readings VALUES (?{', ?' * 7})", _readings(len(rooms), days)
        )
        columns = "started_at, room, source, text, route, reason, steps, reply, outcome, timings_ms"
        insert = f"INSERT INTO turns ({columns}) VALUES (?{', ?' * 9})"
        sqlite.executemany(insert, _turns(rooms, turns))


def _readings(rooms: int, days: int) -> Iterator[tuple[object, ...]]:
    """Every span that a hub would still hold after running for that long."""
    now = int(time.time())
    for quantity, length_s in itertools.product(("humidity", "temperature"), sorted(KEPT_FOR_S)):
        first = int(now - min(KEPT_FOR_S[length_s], days * DAY_S)) // DAY_S * DAY_S
        spread = math.sqrt(length_s / DAY_S) * (1.5 if quantity == "temperature" else 6)
        for start, room in itertools.product(range(first, now, length_s), range(rooms)):
            mean = _climate(quantity, room, start)
            yield quantity, length_s, start, room, mean - spread, mean + spread, mean, length_s


def _turns(rooms: list[str], count: int) -> Iterator[tuple[object, ...]]:
    chance, first = random.Random(1), time.time() - TURNS_SPAN_S
    for number in range(count):
        moment = datetime.fromtimestamp(first + TURNS_SPAN_S * number / count, UTC)
        [(text, intent, reply, outcome)] = chance.choices(_PAST, (6, 4, 1, 2, 1, 1))
        lengths = (round(ms * chance.uniform(0.8, 1.4)) for ms in _STAGES_MS.values())
        timings = dict(zip(_STAGES_MS, itertools.accumulate(lengths), strict=True))
        route = ("grammar", "it is one of the known sentences") if intent else ("none", "")
        yield (
            *(
                moment.isoformat(timespec="milliseconds"),
                chance.choice(rooms),
                link.WAKE_WORD,
                text,
            ),
            *(*route, json.dumps([{"intent": intent}] if intent else []), reply, outcome),
            json.dumps(timings),
        )
