"""Saying a few commands to each kind of satellite, in real time."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial

from benchmarks import own_link
from benchmarks.interfaces.features import SPOKEN
from benchmarks.interfaces.house import ESPHOME_ROOM, WYOMING_ROOM, Site
from benchmarks.interfaces.timing import Timings, numbers
from benchmarks.own_link import ReplyTimer
from benchmarks.stock_satellite import seconds_to_say
from benchmarks.tab import open_tab
from roomtone_satellite.bundle import build_files
from roomtone_sim.esp32.install import Firmware
from roomtone_sim.people import Clip, Person
from roomtone_sim.room import now

STORED_WITHIN_S = 10

Satellite = Callable[[Site, str], AbstractAsyncContextManager[ReplyTimer]]  # in that room


@asynccontextmanager
async def _wyoming(site: Site, room: str) -> AsyncIterator[ReplyTimer]:
    async def reply_ms(clip: Clip) -> int | None:
        exchange = await site.wyoming.say(clip, now() + seconds_to_say(clip))
        return None if exchange.reply_ms is None else round(exchange.reply_ms)

    await site.wyoming.in_use.wait()
    yield reply_ms


@asynccontextmanager
async def _esphome(site: Site, room: str) -> AsyncIterator[ReplyTimer]:
    yield site.esphome.reply_ms


@asynccontextmanager
async def _own(
    site: Site, room: str, mqtt: bool = False, esp32: bool = False
) -> AsyncIterator[ReplyTimer]:
    firmware = Firmware(build_files("hey_jarvis", compiled=False)) if esp32 else None
    async with own_link.paired(await site.house.hub.invitation(room, mqtt), firmware) as timer:
        yield timer


async def _speak(satellite: Satellite, room: str, site: Site, timings: Timings) -> None:
    n = next(numbers)
    async with satellite(site, room) as reply_ms:
        for name, feature in SPOKEN.items():
            clip = await asyncio.to_thread(Person().saying, feature.text.format(n=n))
            earlier, cpu_before_s = await _replies(site, room), site.house.hub.cpu_s()
            ms, reply = await reply_ms(clip.from_first_word()), None
            if ms is not None and ms >= 0:
                reply = await _next_reply(site, room, len(earlier))
            timings.add(name, reply, feature.reply.format(n=n), ms or 0, cpu_before_s)


async def _replies(site: Site, room: str) -> list[str]:
    """Oldest first."""
    turns = (await site.house.api.get("/turns", params={"room": room})).json()
    return [turn["reply"] for turn in reversed(turns) if turn["reply"]]


async def _next_reply(site: Site, room: str, earlier: int) -> str | None:
    """A turn is stored only once it is over."""
    deadline = now() + STORED_WITHIN_S
    while not (fresh := (await _replies(site, room))[earlier:]) and now() < deadline:  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    return fresh[0] if fresh else None


SATELLITES = {
    "wyoming": partial(_speak, _wyoming, WYOMING_ROOM),
    "esphome": partial(_speak, _esphome, ESPHOME_ROOM),
    "pi": partial(_speak, _own, "garage"),
    "pi_by_mqtt": partial(_speak, partial(_own, mqtt=True), "workshop"),
    "esp32": partial(_speak, partial(_own, esp32=True), "pantry"),
    "tab": partial(_speak, lambda site, room: open_tab(site.house.hub, room), "library"),
}
