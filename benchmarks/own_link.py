"""Reply times over Roomtone's own link, to set beside those over the stock one.

The real satellite runs in real time, with its wake word, echo canceller and TLS. As on the stock
link, the clip reaches the microphone at its own level with no room around it, over noise at
-60 dBFS, half a second after the wake word. The time runs from the true end of speech to the first
5 ms of the reply above -40 dBFS; a chime does not stop the clock.

The stopwatch on the stock link plays a reply the moment it arrives. Our satellite works in blocks
of 20 ms, so the end of the pause reaches the hub 8 ms later on average, and the reply waits for the
next block.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks.clips import load_recordings
from benchmarks.report import percentile, report
from benchmarks.scratch_house import free_port, scratch_house
from benchmarks.staging import DataFolder, Limit, addressed
from roomtone_hub.channels.mqtt.mosquitto import running_mosquitto
from roomtone_hub.config import load_config
from roomtone_protocols.wire.invitation import Invitation
from roomtone_sim.air import Acoustics
from roomtone_sim.esp32.install import Firmware
from roomtone_sim.exchange import Said
from roomtone_sim.house import SimulatedHouse, simulated_house
from roomtone_sim.people import Clip, Person
from roomtone_sim.room import Room
from roomtone_sim.sound import rms_db

ROOM = "living room"
NO_ROOM = Acoustics(response=np.ones(1, np.float32), floor_db=-60)
WAKE_TO_CLIP_S = 0.5

# It says a clip. None means no reply, and a time below 0 that the hub cut the speaker off.
ReplyTimer = Callable[[Clip], Awaitable[int | None]]

app = typer.Typer(add_completion=False)


@app.command()
def own_link(
    data: DataFolder,
    clips: Annotated[Path | None, typer.Option(help="Say this folder, not DATA/commands.")] = None,
    limit: Limit = None,
    mqtt: Annotated[bool, typer.Option("--mqtt", help="Go through Mosquitto.")] = False,
) -> None:
    """Time a hub's replies through the real satellite."""
    recordings = load_recordings(clips or data / "commands", None if clips else "home", limit=limit)
    figures = asyncio.run(measure([each.clip for each in recordings], mqtt))
    report("Reply time, own link" + mqtt * " through a broker", figures, {})


async def measure(clips: Sequence[Clip], mqtt: bool = False) -> dict[str, Any]:
    """Start a hub in another process, as reply_time does, and say the clips to it."""
    broker = f'[broker]\nhost = "127.0.0.1"\nport = {free_port()}' if mqtt else ""
    async with scratch_house({}, broker) as house, contextlib.AsyncExitStack() as stack:
        config = load_config(house.config)
        if config.broker:
            await stack.enter_async_context(running_mosquitto(config.broker, config.data_dir))
        timer = await stack.enter_async_context(paired(await house.invitation(ROOM, mqtt)))
        return summary([await timer(clip) for clip in clips])


def summary(times: list[int | None]) -> dict[str, Any]:
    timed = [ms for ms in times if ms is not None and ms >= 0]
    return {
        "turns": len(times),
        "cut_off": len(times) - len(timed) - times.count(None),
        "no_reply": times.count(None),
        "reply_ms_mean": round(sum(timed) / len(timed)) if timed else None,
        **{f"reply_ms_p{rank}": percentile(timed, rank) for rank in (50, 95)},
    }


@contextlib.asynccontextmanager
async def paired(
    invitation: Invitation, firmware: Firmware | None = None
) -> AsyncIterator[ReplyTimer]:
    """A Pi, or an ESP32 with that firmware, in the invitation's room."""
    async with simulated_house() as house:
        yield partial(reply_ms, house, await house.add_room(ROOM, invitation, NO_ROOM, firmware))


async def reply_ms(house: SimulatedHouse, room: Room, clip: Clip) -> int | None:
    wake_word = await asyncio.to_thread(Person().saying, "hey jarvis")
    await house.settle()
    line = addressed(wake_word, clip, WAKE_TO_CLIP_S)
    said = await room.say(line, level_db=rms_db(line.wave[line.speech]))
    await house.settle()
    return Said(said, next(iter(room.replies(said.start)), None)).reply_ms
