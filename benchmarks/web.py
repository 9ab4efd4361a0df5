"""How soon the web page and its routes answer, and what a stalled tab costs the hub.

The hub is a real one, in a process of its own, with a satellite in each room, virtual devices of
every kind, a year of made-up readings and many turns.

`load_ms` is the median of several loads in Chromium, each in a new
profile with an empty cache, from navigation to the frame after every room and its plot are drawn.
`api_ms_p95` is over the requests that the views make, taken one at a time and equally often.

A stalled tab has asked for a live update and never reads again. Meanwhile every sensor changes four
times a second, and a question is typed ten times a second.
"""

import asyncio
import contextlib
import itertools
import statistics
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from playwright.async_api import Browser, Page, StorageState
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.chromium import chromium
from benchmarks.lived_in_house import LivedInHouse, lived_in_house, room_names
from benchmarks.report import report
from roomtone.errors import Failure
from roomtone_hub.support.device_kinds import Kind
from roomtone_hub.support.tasks import Tasks

app = typer.Typer(add_completion=False)

LOADS = 5
ROUNDS = 20
STALLED_TABS = 20
PICTURED_ROOMS = 6
_ROUTES = (
    "/house",
    "/plots/temperature",
    *(f"/plots/humidity?room=kitchen&period={each}" for each in ("day", "week", "month", "year")),
    "/turns/search",
    "/turns/search?before=500",
    "/turns/search?room=kitchen&outcome=failed",
    "/turns/search?words=timer",
    "/turns/search?words=never+said",
    "/memory?limit=50",
    "/memory/search?q=spare+key",
    "/chat/sessions/main",
    "/sign-ins",
)
_NOTE_WHEN_DRAWN = """
    window.drawn = new Promise((resolve) =>
      new MutationObserver(() => {
        if (document.querySelector(".sparkline")) {
          requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
        }
      }).observe(document, { childList: true, subtree: true }));
"""
_TARGETS = {"load_ms": "<= 500", "api_ms_p95": "<= 50"}


@app.command(help=__doc__)
def web(
    rooms: Annotated[int, typer.Option(min=PICTURED_ROOMS)] = 20,
    turns: Annotated[int, typer.Option(min=1)] = 100_000,
    devices: Annotated[int, typer.Option(min=0, help="Besides a light or two a room.")] = 1000,
    stall_s: Annotated[int, typer.Option(min=1, help="How long the tabs stall for.")] = 20,
    screenshot: Annotated[
        Path | None, typer.Option(help="Measure nothing, and save the README's picture here.")
    ] = None,
    data: Annotated[Path | None, typer.Option(help="Not used.")] = None,
) -> None:
    if screenshot:
        asyncio.run(_picture(screenshot))
    else:
        figures = asyncio.run(_measure(rooms, devices, turns, stall_s))
        title = f"The web page, with {rooms} rooms, {devices} devices and {turns} turns"
        report(title, figures, _TARGETS)


async def _measure(rooms: int, devices: int, turns: int, stall_s: int) -> dict[str, object]:
    async with lived_in_house(rooms, turns, _devices(devices, room_names(rooms))) as house:
        await house.hub.settle()
        async with chromium() as browser:
            signed_in = await _sign_in(house, await browser.new_page())
            loads = [await _load_ms(house, browser, signed_in) for _ in range(LOADS)]
        by_route = {path: [await _get_ms(house, path) for _ in range(ROUNDS)] for path in _ROUTES}
        stalled = await _stall(house, stall_s)
    return {
        "load_ms": round(statistics.median(loads)),
        "load_ms_max": round(max(loads)),
        "api_ms_p95": round(np.percentile(list(by_route.values()), 95), 1),
        "slowest_route_ms_p50": round(max(map(statistics.median, by_route.values())), 1),
        **stalled,
    }


def _devices(count: int, rooms: list[str]) -> str:
    """Each room gets every kind in turn."""
    kinds = [kind for kind in Kind for _ in rooms]
    return "".join(
        f'[[virtual_device]]\nname = "Device {n}"\nroom = "{room}"\nkind = "{kind.value}"\n'
        + 'options = ["one", "two"]\n' * (kind is Kind.SELECT)
        for n, room, kind in zip(range(count), itertools.cycle(rooms), itertools.cycle(kinds))
    )


async def _sign_in(house: LivedInHouse, page: Page) -> StorageState:
    await page.goto((await house.post("/sign-in-links"))["link"], wait_until="commit")
    await page.locator(".sparkline").first.wait_for()
    return await page.context.storage_state()


async def _load_ms(house: LivedInHouse, browser: Browser, signed_in: StorageState) -> float:
    for context in browser.contexts:
        await context.close()
    page = await browser.new_page(storage_state=signed_in)
    await page.add_init_script(_NOTE_WHEN_DRAWN)
    await page.goto(str(house.api.base_url.join("/")), wait_until="commit")
    drawn_ms = float(await page.evaluate("window.drawn"))
    if (drawn := await page.locator(".room .sparkline").count()) != len(house.satellites):
        raise Failure(f"The page plotted {drawn} rooms of {len(house.satellites)}.")
    return drawn_ms


async def _get_ms(house: LivedInHouse, path: str) -> float:
    began = time.perf_counter()
    (await house.api.get(path)).raise_for_status()
    return 1000 * (time.perf_counter() - began)


async def _stall(house: LivedInHouse, seconds: int) -> dict[str, dict[str, float]]:
    """Compare a busy house with no tab, and the same with tabs that have stopped reading."""
    async with contextlib.aclosing(Tasks()) as background, contextlib.AsyncExitStack() as tabs:
        background.start(_keep_changing(house))
        without = await _replies(house, seconds)
        for _ in range(STALLED_TABS):
            await tabs.enter_async_context(_stalled_tab(house))
        await asyncio.sleep(1)
        return {"no_tabs": without, "stalled_tabs": await _replies(house, seconds)}


@contextlib.asynccontextmanager
async def _stalled_tab(house: LivedInHouse) -> AsyncIterator[ClientConnection]:
    address = str(house.api.base_url.join("house/live").copy_with(scheme="ws"))
    token = {"Authorization": house.api.headers["Authorization"]}
    socket = await connect(address, additional_headers=token, proxy=None, ping_interval=None)
    try:
        await socket.send("")
        await socket.recv()
        await socket.send("")
        socket.transport.pause_reading()
        yield socket
    finally:
        socket.transport.abort()


async def _keep_changing(house: LivedInHouse) -> None:
    for step in itertools.count():
        for satellite in house.satellites.values():
            satellite.report("temperature", 18 + step % 7)
        await asyncio.sleep(0.25)


async def _replies(house: LivedInHouse, seconds: int) -> dict[str, float]:
    """The median time to answer a typed question, and how much the hub grows meanwhile."""
    before_mib = house.hub.resident_mib()
    times_ms, until = [], time.monotonic() + seconds
    while time.monotonic() < until:
        began = time.perf_counter()
        await house.post("/ask", room="kitchen", text="what time is it")
        times_ms.append(1000 * (time.perf_counter() - began))
        await asyncio.sleep(0.1)
    growth_mib = house.hub.resident_mib() - before_mib
    return {"reply_ms": round(statistics.median(times_ms), 1), "growth_mib": growth_mib}


async def _picture(path: Path) -> None:
    async with lived_in_house(PICTURED_ROOMS, turns=1) as house, chromium() as browser:
        page = await browser.new_page(viewport={"width": 1280, "height": 800})
        await _sign_in(house, page)
        await house.post("/ask", room="hall", text="play the album slow mornings")
        await page.locator(".playing").wait_for()
        house.satellites["kitchen"].press_button()
        await page.locator(".room.listening").wait_for()
        await page.screenshot(path=path, animations="disabled")
