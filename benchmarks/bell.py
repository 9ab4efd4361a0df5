"""Whether a lone "stop" ends a ring, when it is said over the bell itself.

A timer rings in the measured living room, through a loudspeaker that distorts and whose clock
drifts by up to 50 ppm. "Stop" begins at some moment of the first bell, as loud at the microphone as
the ring's echo. It is heard if the hub takes it for "stop", and the ring is over for good within
3 s. Half of the talkers are the few real ones, each several times; the rest are a synthetic
`crowd`. Every tenth ring comes from a newly started satellite.

So that it cannot do well by taking any sound for "stop", other rings are coughed over. None of
those may be dismissed.
"""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import Any

import numpy as np
import typer

from benchmarks import staging
from benchmarks.barge_in import REPLIES_A_BOOT, ROOM
from benchmarks.clips import load_recordings
from benchmarks.crowd import crowd
from benchmarks.report import report
from benchmarks.staging import share
from roomtone_hub.app.hub import Hub
from roomtone_hub.speech.sounds import bell as bell_sound
from roomtone_sim.air import Acoustics
from roomtone_sim.exchange import TurnWatch
from roomtone_sim.home import Home, home_around, private_hub
from roomtone_sim.people import Clip
from roomtone_sim.room import Room, now, until
from roomtone_sim.sound import cough

TALKERS_EACH = 50
COUGHS = 20
RING_ECHO_DB = -30
OVER_WITHIN_S = 3
RING = "Your five minute timer is done."

TARGETS = {"heard": ">= 0.95", "dismissed_by_a_cough": "0"}

app = typer.Typer(add_completion=False)


@app.command()
def bell(
    data: staging.DataFolder,
    limit: staging.Limit = None,
    seed: staging.Seed = 0,
    pace: staging.Pace = 1,
) -> None:
    """Say "stop" over a timer's bell."""
    count, random = limit or TALKERS_EACH, np.random.default_rng(seed)
    words = load_recordings(data / "commands", "words")
    real = [staging.words_of(each) for each in words if each.text == "stop"]
    sounds = {
        "real": list(islice(cycle(real), count)),
        "synthetic": [talker.clip for talker in crowd(("Stop.", "Stop!"), count, seed)],
        "coughs": [Clip.of(cough(random)) for _ in range(min(count, COUGHS))],
    }
    measuring = _measure(staging.living_room(data), sounds, seed)
    report('"Stop" over a bell', staging.simulate(measuring, pace), TARGETS)


async def _measure(room: Acoustics, sounds: dict[str, list[Clip]], seed: int) -> dict[str, Any]:
    chance = random.Random(seed)
    async with private_hub(staging.house_config()) as hub:
        real, synthetic, coughs = [
            await _trials(hub, room, clips, chance, expected=kind != "coughs")
            for kind, clips in sounds.items()
        ]
    return {
        "talkers": len(real + synthetic),
        "heard": share(real + synthetic),
        "heard_real": share(real),
        "heard_synthetic": share(synthetic),
        "dismissed_by_a_cough": share(coughs),
    }


async def _trials(
    hub: Hub, acoustics: Acoustics, clips: Sequence[Clip], chance: random.Random, expected: bool
) -> list[bool]:
    outcomes = []
    for first in range(0, len(clips), REPLIES_A_BOOT):
        async with home_around(hub, seed=chance.getrandbits(16)) as home:
            room = await home.add_room(ROOM, replace(acoustics, drift_ppm=chance.uniform(-50, 50)))
            for clip in clips[first : first + REPLIES_A_BOOT]:
                after_s = chance.uniform(0, bell_sound().seconds)
                outcomes.append(await _is_stopped(home, room, clip, after_s, expected))
    return outcomes


async def _is_stopped(home: Home, room: Room, clip: Clip, after_s: float, expected: bool) -> bool:
    await home.house.settle()
    watch, began = TurnWatch(home.hub.traces.recent), now()
    await watch.fresh()
    async with asyncio.TaskGroup() as tasks:
        ringing = tasks.create_task(home.hub.switchboard.ring(ROOM, RING))
        await room.reply(began)
        await asyncio.sleep(after_s)
        await room.say(clip.trimmed(), level_db=RING_ECHO_DB)
        is_over = await until(ringing.done, OVER_WITHIN_S)
        ringing.cancel()
    await home.house.settle()
    turns = await watch.fresh()
    stopped = is_over and (not expected or any(turn.steps for turn in turns))
    if stopped != expected:
        staging.explain(f"{'Missed' if expected else 'Dismissed'}, {after_s:.2f} s in", turns)
    return stopped
