"""How long a hub takes from the true end of speech to the first audible sound of its reply."""

import asyncio
import contextlib
import math
import sys
from collections.abc import AsyncIterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks import own_link, tv
from benchmarks.clips import Recording, load_recordings
from benchmarks.report import report
from benchmarks.scoring import Turn, figures_of, started_at
from benchmarks.scratch_house import ScratchHouse, scratch_house
from benchmarks.scripts import LanguageOption
from benchmarks.spoken_commands import spoken_commands
from benchmarks.stock_satellite import StockSatellite, seconds_to_say
from benchmarks.throttle import throttled
from roomtone.errors import Failure
from roomtone_hub.web.turns import MAX_TURNS
from roomtone_models.fetch import ModelError

ROOMS = ("living room", "kitchen", "bedroom", "office", "hall", "bathroom", "garage", "attic")
SETTLE_S = 1.0  # before each round, for the hub to finish with the last

LONGEST_THOUGHT_MS = 1500  # in the middle of a sentence, that the hub must wait out
TARGETS = {"cut_off": "0", "actions_wrong": "0", "hub_resident_mib": "< 650"}
SOONER, SOONER_ON_RECORDINGS = (6, 8), 4  # than Home Assistant, in one room and in several

app = typer.Typer(add_completion=False)


@app.command()
def reply_time(
    data: Annotated[Path | None, typer.Option(help="Say the clips in DATA/commands.")] = None,
    clips: Annotated[Path | None, typer.Option(help="Say any folder with a labels.jsonl.")] = None,
    set_name: Annotated[
        str | None, typer.Option("--set", help="Only this set; with --data, 'home' by default.")
    ] = None,
    rooms: Annotated[
        int, typer.Option(min=1, max=len(ROOMS), help="Rooms that all stop speaking at once.")
    ] = 1,
    pause_ms: Annotated[
        int | None, typer.Option(min=0, max=10_000, help="Pause between a sentence's halves.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only the first clips.")] = None,
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65_000, help="Start no hub: wait for any to dial ports from here."),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to wait on, with --port.")] = "127.0.0.1",
    peer_ms: Annotated[
        int | None, typer.Option(min=1, help="Home Assistant's mean for the same run, by --port.")
    ] = None,
    speed: Annotated[
        float, typer.Option(min=0.1, max=1, help="Slow the hub's cores to this share.")
    ] = 1,
    with_own_link: Annotated[
        bool, typer.Option("--own-link/--no-own-link", help="With --data, time our own link too.")
    ] = True,
    with_tv: Annotated[
        bool, typer.Option("--tv/--no-tv", help="With --data, say commands over a TV too.")
    ] = True,
    language: LanguageOption = "en",
) -> None:
    """Pose as stock Wyoming satellites, and time a hub's spoken replies.

    Our own link and the TV are measured only in one room, and not with --port or --pause-ms.
    """
    if data and clips:
        raise Failure("Give --data or --clips, not both.")
    if data and language != "en":
        raise Failure("The recordings of --data are English. Leave it out, or give --clips.")
    if data:
        clips, set_name = data / "commands", set_name or "home"
    elif not clips:
        clips, set_name = (
            _own_commands(language),
            set_name or ("whole" if pause_ms is None else "split"),
        )
    recordings = load_recordings(clips, set_name, limit=limit, pause_s=(pause_ms or 0) / 1000)
    if pause_ms is not None and not any("file2" in each.label for each in recordings):
        raise Failure(f'--pause-ms needs labels with a "file2", and those in {clips} have none.')
    if len(recordings) < rooms:
        raise Failure(f"{rooms} rooms need at least {rooms} clips, so that each says its own.")

    if port is None:
        figures = asyncio.run(time_own_hub(recordings, rooms, language, speed))
    else:
        figures = asyncio.run(time_any_hub(recordings, rooms, host, port))
    targets = TARGETS | ({"reply_ms_p95": "<= 850"} if rooms == 1 and not data else {})
    if peer_ms:
        figures["times_sooner"] = round(peer_ms / (figures["reply_ms_mean"] or math.inf), 2)
        targets["times_sooner"] = f">= {SOONER_ON_RECORDINGS if data else SOONER[rooms > 1]}"
    if pause_ms is not None:
        targets = {"cut_off_after.unfinished": "0"} if pause_ms <= LONGEST_THOUGHT_MS else {}
    if data and rooms == 1 and port is None and pause_ms is None:
        if with_own_link:
            _tell("Saying the same clips over our own link")
            figures |= asyncio.run(beside_own_link(recordings, figures["reply_ms_mean"]))
        if with_tv:
            _tell("Saying commands over a TV")
            figures |= tv.measure(data, limit)
        targets = targets | tv.TARGETS | {"own_link_later_ms": "<= 0"}
    if language != "en":
        del figures["word_error_rate"]  # it spells numbers in English
    report("Reply time", {"rooms": rooms, **figures}, targets)


async def beside_own_link(recordings: Sequence[Recording], stock_ms: int | None) -> dict[str, Any]:
    """`stock_ms` is the stock link's mean for the same recordings."""
    figures = await own_link.measure([each.clip for each in recordings])
    own_ms = figures["reply_ms_mean"]
    later_ms = None if own_ms is None or stock_ms is None else own_ms - stock_ms
    return {"own_link": figures, "own_link_later_ms": later_ms}


async def time_own_hub(
    recordings: Sequence[Recording], rooms: int, language: str = "en", speed: float = 1
) -> dict[str, Any]:
    if len(recordings) + rooms > MAX_TURNS:
        raise Failure(f"The hub lists only its last {MAX_TURNS} turns. Say fewer, with --limit.")
    async with (
        posing(rooms) as satellites,
        scratch_house({each.room: each.port for each in satellites}, language=language) as house,
    ):
        talk = asyncio.create_task(converse(satellites, recordings))
        watch = asyncio.create_task(house.fail_if_it_stops())
        with throttled(house.pid, speed):
            done, pending = await asyncio.wait([talk, watch], return_when=asyncio.FIRST_COMPLETED)
        for task in pending:
            task.cancel()
        turns: list[Turn] = done.pop().result()
        resident_mib = house.resident_mib()
        await _check_actions(turns, house)
    return figures_of(turns) | {"hub_resident_mib": resident_mib}


async def time_any_hub(
    recordings: Sequence[Recording], rooms: int, host: str, port: int
) -> dict[str, Any]:
    async with posing(rooms, host, port) as satellites:
        addresses = ", ".join(f"tcp://{host}:{each.port}" for each in satellites)
        _tell(f"Waiting for a hub to dial {addresses}")
        return figures_of(await converse(satellites, recordings))


@contextlib.asynccontextmanager
async def posing(
    rooms: int, host: str = "127.0.0.1", first_port: int = 0
) -> AsyncIterator[list[StockSatellite]]:
    satellites = [StockSatellite(room) for room in ROOMS[:rooms]]
    async with contextlib.AsyncExitStack() as stack:
        for number, satellite in enumerate(satellites):
            port = first_port and first_port + number
            try:
                await stack.enter_async_context(satellite.listening(host, port))
            except OSError as error:
                raise Failure(
                    f"Cannot listen on {host}:{port}: {error}. Choose another --port or --host."
                ) from error
        yield satellites


async def converse(
    satellites: Sequence[StockSatellite], recordings: Sequence[Recording]
) -> list[Turn]:
    """Each room takes the next clip, and all stop speaking at the same instant: the worst case."""
    for satellite in satellites:
        await satellite.in_use.wait()
    turns: list[Turn] = []
    for first in range(0, len(recordings), len(satellites)):
        lines = [recordings[(first + room) % len(recordings)] for room in range(len(satellites))]
        longest_s = max(seconds_to_say(line.clip) for line in lines)
        ends_at = asyncio.get_running_loop().time() + SETTLE_S + longest_s
        exchanges = await asyncio.gather(
            *(each.say(line.clip, ends_at) for each, line in zip(satellites, lines, strict=True))
        )
        earlier_replies = {turn.exchange.reply for turn in turns} - {""}
        for line, exchange in zip(lines, exchanges, strict=True):
            turns.append(Turn(line, exchange, exchange.reply in earlier_replies))
            result = "no reply" if exchange.reply_ms is None else f"{exchange.reply_ms:.0f} ms"
            result = "cut off" if exchange.cut_off else result
            _tell(f"{result:>9}  {exchange.heard!r} -> {exchange.reply!r}")
    return turns


async def _check_actions(turns: Sequence[Turn], house: ScratchHouse) -> None:
    """A clip must cause its label's `step`, or else whatever its text causes when typed."""
    traces = sorted(await house.traces(), key=started_at)
    for turn in reversed(turns):  # a room's traces since the wake word are this turn's
        exchange = turn.exchange
        since = exchange.started_at - timedelta(seconds=1)  # traces round their times
        own = [t for t in traces if t["room"] == exchange.room and started_at(t) >= since]
        traces = [trace for trace in traces if trace not in own]
        turn.trace = own[0] if own else None
        turn.expected = [step] if (step := turn.recording.label.get("step")) else []

    unlabelled = [turn for turn in turns if turn.recording.text and not turn.expected]
    for room in {turn.exchange.room for turn in unlabelled}:
        here = [turn for turn in unlabelled if turn.exchange.room == room]
        plans = await house.steps_when_typed(room, [turn.recording.text for turn in here])
        for turn, steps in zip(here, plans, strict=True):
            turn.expected = steps
    for turn in turns:
        if turn.expected and not turn.is_right:
            done = turn.trace and (turn.trace["outcome"], turn.trace["steps"])
            _tell(f"Wrong: {turn.recording.text!r} gave {done}, not {turn.expected}")


def _own_commands(language: str) -> Path:
    try:
        return spoken_commands(language)
    except ModelError as error:
        raise Failure(str(error)) from error


def _tell(progress: str) -> None:
    print(progress, file=sys.stderr)
