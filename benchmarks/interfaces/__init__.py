"""How long each feature takes through each interface, in a usual house and at ten times that.

The hub is a real one with its own broker. A usual house has 6 rooms, each with a satellite, five
devices besides its lights, and 3 days of readings. It has 3,000 past turns, 15 things on a list, 30
facts, 5 routines and 2 timers. Only a reply with the expected words counts (see features.py).

- REST, WebSocket, MCP and Telegram (a fake on loopback): the median of 5, from the request to the
  whole answer, one request at a time on an open connection.
- CLI: once each, in a new process, so its start is included.
- MQTT: the median of 5, from a change or a command to its topic, and from a `say` message to the
  reply's start on the satellite.
- Satellites: synthetic speech in real time, from its true end to the first 5 ms of the reply above
  -40 dBFS. The Pi and the ESP32 run their real code, the tab runs in Chromium, and the Wyoming and
  ESPHome devices are fakes.

An interface's mean and slowest are over its requests. `hub_cpu_ms` is the hub's work meanwhile,
which depends less on how busy the computer is.
"""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from benchmarks.interfaces import typed
from benchmarks.interfaces.house import site_of
from benchmarks.interfaces.mqtt import by_mqtt
from benchmarks.interfaces.spoken import SATELLITES
from benchmarks.interfaces.timing import Timings
from benchmarks.report import report
from roomtone.errors import Failure

app = typer.Typer(add_completion=False)

SIZES = {"usual": 1, "ten_times": 10}
TYPED = {
    "rest": typed.by_rest,
    "websocket": typed.by_websocket,
    "mcp": typed.by_mcp,
    "telegram": typed.by_telegram,
    "cli": typed.by_command_line,
    "mqtt": by_mqtt,
}
PARTS = SATELLITES | TYPED
GROUPS = {"typed": [*TYPED], "spoken": [*SATELLITES]}
TARGETS = {
    **{part: {"slowest_ms": "<= 50"} for part in TYPED},
    **{part: {"mean_ms": "<= 700"} for part in SATELLITES},
    "cli": {"mean_ms": "<= 200"},
}

BySize = dict[str, dict[str, Timings]]


@app.command(help=__doc__)
def interfaces(
    part: Annotated[
        list[str] | None, typer.Option(help=f"Only these: {', '.join([*GROUPS, *PARTS])}.")
    ] = None,
    size: Annotated[str | None, typer.Option(help=f"Only {' or '.join(SIZES)}.")] = None,
    data: Annotated[Path | None, typer.Option(help="Not used.")] = None,
) -> None:
    wanted = {name for one in part or PARTS for name in GROUPS.get(one, [one])}
    if wanted - PARTS.keys() or size not in (None, *SIZES):
        raise Failure("There is no such --part or --size. See --help.")
    parts = [name for name in PARTS if name in wanted]
    timings = {one: asyncio.run(_measure(SIZES[one], parts)) for one in ([size] if size else SIZES)}
    for group in GROUPS.values():
        _print_requests(timings, [name for name in parts if name in group])
    targets = {
        f"summary.{size}.{name}.{figure}": target
        for size in timings
        for name in parts
        for figure, target in (TARGETS[name] | {"wrong": "0"}).items()
    }
    details = _each(timings, Timings.medians_ms) | {
        "hub_cpu_ms": _each(timings, Timings.hub_cpu_ms)
    }
    report("Each interface", {"summary": _each(timings, Timings.summary)}, targets, details)


async def _measure(times: int, parts: Sequence[str]) -> dict[str, Timings]:
    async with site_of(times) as site:
        timings = {name: Timings(site.house.hub) for name in parts}
        for name in parts:
            await PARTS[name](site, timings[name])
        return timings


def _each(timings: BySize, figures: Callable[[Timings], Any]) -> dict[str, Any]:
    return {
        size: {name: figures(one) for name, one in parts.items()} for size, parts in timings.items()
    }


def _print_requests(timings: BySize, parts: Sequence[str]) -> None:
    columns = [[each[name].medians_ms() for each in timings.values()] for name in parts]
    table = Table("request", *parts, title=f"In ms: {' / '.join(timings)}", title_justify="left")
    for request in dict.fromkeys(key for column in columns for one in column for key in one):
        cells = ([f"{one[request]:.0f}" for one in column if request in one] for column in columns)
        table.add_row(request, *map(" / ".join, cells))
    if parts:
        Console(width=100, markup=False, highlight=False).print(table)
