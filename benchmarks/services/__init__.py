"""How long outside services take through speech and the REST API: small, large, and hung.

The hub is a real one with the real models, and the servers are on loopback (see rows.py). A typed
figure is the median of 5, from the request to the whole answer. A spoken one is a single synthetic
sentence, from its end to the reply's first sound. Each reply must have the expected words.

Last, the large services all stop answering, with their connections open. While a typed request
waits for its reason, house commands are typed in another room, and `house_slower_ms` is how much
their median has risen.
"""

import asyncio
import contextlib
import functools
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks.report import report
from benchmarks.scratch_house import STARTS_WITHIN_S, scratch_house
from benchmarks.services.rows import ROWS, Service
from benchmarks.timed_poser import WAKE_WORD, TimedPoser
from roomtone.client import HubClient
from roomtone.errors import Failure
from roomtone_hub.config import load_config
from roomtone_hub.support.tasks import Tasks
from roomtone_satellite.core.states import LISTENING
from roomtone_satellite.linux.identity import Identity
from roomtone_sim.people import Clip, Person
from roomtone_sim.room import until

app = typer.Typer(add_completion=False)

ROOM, OTHER_ROOM = "kitchen", "bedroom"
ROUNDS, HOUSE_ROUNDS = 5, 15
HOUSE = "turn on the bedroom lights", "on"
HUNG_TARGETS = {"typed_ms": "<= 3000", "spoken_ms": "<= 3000", "house_slower_ms": "<= 20"}


@app.command(help=__doc__)
def services(data: Annotated[Path | None, typer.Option(help="Not used.")] = None) -> None:
    figures = asyncio.run(_measure(is_large=False)) | asyncio.run(_measure(is_large=True))
    targets = {
        f"hung.{name}.{key}": target
        for name in figures["hung"]
        for key, target in HUNG_TARGETS.items()
    }
    report("Outside services", figures, targets)


@functools.cache
def _clip(text: str) -> Clip:
    return Person().saying(text).trimmed()


@dataclass
class _Family:
    hub: HubClient
    poser: TimedPoser

    async def typed(self, text: str, expected: str = "", room: str = ROOM) -> float:
        began = time.perf_counter()
        answer = await asyncio.to_thread(self.hub.ask, text, room)
        _check(text, answer["reply"], expected)
        return 1000 * (time.perf_counter() - began)

    async def median(self, rounds: int, text: str, expected: str, room: str = ROOM) -> float:
        times_ms = [await self.typed(text, expected, room) for _ in range(rounds)]
        return round(statistics.median(times_ms), 1)

    async def spoken(self, text: str, expected: str) -> int:
        clips = [await asyncio.to_thread(_clip, one) for one in (WAKE_WORD, text)]
        if not (heard := await self.poser.reply_to(*clips)):
            raise Failure(f"{text!r} got no spoken reply.")
        _check(text, heard.words, expected)
        await until(self._has_fallen_silent, STARTS_WITHIN_S)
        return heard.after_ms

    def _has_fallen_silent(self) -> bool:
        self.poser.hand_near()
        if self.poser.state == LISTENING:
            self.poser.press_button()
        return not self.poser.busy


def _check(text: str, reply: str, expected: str) -> None:
    if expected not in reply:
        raise Failure(f"The reply to {text!r} lacks {expected!r}: {reply}")


async def _measure(is_large: bool) -> dict[str, Any]:
    async with contextlib.AsyncExitStack() as stack:
        running = {}
        for row in ROWS:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            running[row.__name__] = await stack.enter_async_context(row(folder, is_large))
        family = await stack.enter_async_context(_family(running))
        figures = {name: await _usual(family, one) for name, one in running.items()}
        if not is_large:
            return {"small": figures}
        house_ms = await family.median(HOUSE_ROUNDS, *HOUSE, OTHER_ROOM)
        await family.spoken(*HOUSE)  # so that its reply is in the cache both times
        house = {"typed_ms": house_ms, "spoken_ms": await family.spoken(*HOUSE)}
        hung = await _hung(family, running, house_ms)
        house["spoken_when_hung_ms"] = await family.spoken(*HOUSE)
        return {"large": figures, "hung": hung, "house": house}


@contextlib.asynccontextmanager
async def _family(running: Mapping[str, Service]) -> AsyncIterator[_Family]:
    settings = "\n".join(one.config for one in running.values())
    async with (
        scratch_house({}, settings, connect=[one.connect for one in running.values()]) as house,
        contextlib.aclosing(Tasks()) as tasks,
    ):
        config, poser = load_config(house.config), TimedPoser()
        identity = Identity.from_invitation(await house.invitation(ROOM))
        tasks.start(poser.run(identity, discovery=False, log=lambda line: None))
        await house.settle()
        with HubClient(config) as hub:
            await asyncio.to_thread(_wait_until_read, hub, {one.part for one in running.values()})
            yield _Family(hub, poser)


def _wait_until_read(hub: HubClient, parts: set[str]) -> None:
    deadline = time.monotonic() + STARTS_WITHIN_S
    while unread := [one for one in hub.health() if one["name"] in parts and not one["ok"]]:
        if time.monotonic() > deadline:
            raise Failure(f"{unread[0]['name']}: {unread[0]['detail']}")
        time.sleep(0.5)


async def _usual(family: _Family, service: Service) -> dict[str, Any]:
    asks = service.asks.items()
    spoken_ms = await family.spoken(*(service.spoken or next(iter(asks))))
    typed = {text: await family.median(ROUNDS, text, expected) for text, expected in asks}
    return {"spoken_ms": spoken_ms, "typed_ms": typed}


async def _hung(family: _Family, running: Mapping[str, Service], house_ms: float) -> dict[str, Any]:
    hung = {name: one for name, one in running.items() if one.hang}
    for one in hung.values():
        assert one.hang
        one.hang()
    since, figures = time.monotonic(), {}
    for name, one in sorted(hung.items(), key=lambda item: item[1].noticed_after_s):
        await asyncio.sleep(since + one.noticed_after_s - time.monotonic())
        (*before, last), reason = one.when_hung
        for text in before:
            await family.typed(text)
        typed_ms, meanwhile_ms = await asyncio.gather(
            family.typed(last, reason), family.median(HOUSE_ROUNDS, *HOUSE, OTHER_ROOM)
        )
        for text in before:
            await family.typed(text)
        figures[name] = {
            "typed_ms": round(typed_ms),
            "spoken_ms": await family.spoken(last, reason),
            "house_slower_ms": round(meanwhile_ms - house_ms, 1),
        }
    return figures
