"""Music: in step, ducked, woken over, and at what cost to replies (docs/internals/performance.md).

Everything is measured from what leaves the simulated loudspeakers of the real Pi satellite, linked
by TLS to a real hub. The methods are in each part's module, and below.

Sync: three satellites on rigs play steady noise for a simulated hour. Their computers and sound
cards run 100 ppm fast or slow, and the cards differ in rate and latency. Each packet is up to 50 ms
late each way, and each link stalls for 400 ms about every 20 s. Every two seconds, from the first,
the noise tells where each speaker is; the offset is that between the earliest and the latest. An
underrun is any 5 ms in which a speaker is 12 dB too quiet.

Ducking: from the satellite's wake until a tone leaves its sound card 12 dB quieter, at worst.
"""

import asyncio
import contextlib
import multiprocessing
import random
from collections.abc import Callable, Coroutine
from concurrent.futures import ProcessPoolExecutor
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks import music_replies, music_search, music_wake, staging
from benchmarks.report import report
from roomtone.errors import Failure
from roomtone_models.audio import RATE
from roomtone_sim.home import private_hub
from roomtone_sim.people import Person
from roomtone_sim.records import Record, Ruler, gaps
from roomtone_sim.rig import Hardware, Rig, rigged
from roomtone_sim.room import TALKER_DB, now, until
from roomtone_sim.sound import coloured_noise, gain, rms_db

Figures = dict[str, Any]

HOUSE = {
    "kitchen": Hardware(clock_ppm=100, card_ppm=100, card_latency_s=0.02),
    "bedroom": Hardware(clock_ppm=-100, card_ppm=-100, card_latency_s=0.06),
    "office": Hardware(clock_ppm=100, card_ppm=-100, speaker_rate=48_000),
}
JITTER_MS = 50
STALL_S, STALLS_EVERY_S = 0.4, 20
STARTS_WITHIN_S = 1
LOOK_EVERY_S, SNATCH_S = 2, 0.1
DUCK_TRIALS, DUCKED_BY_DB = 8, 12
TONE_HZ, TONE_FRAME = 400, RATE // 200

TARGETS = {
    "offset_ms_p95": "<= 10",
    "underruns": "0",
    "duck_ms": "<= 150",
    "wake_miss_own_music": "<= 0.10",
    "reply_growth": "<= 0.20",
    "commands_lost": "0",
    "search_right": ">= 0.99",
    "search_right_if_heard": "1",
    "search_ms_max": "<= 50",
}


class Part(StrEnum):
    SYNC = "sync"
    DUCK = "duck"
    WAKE = "wake"
    ESP32 = "esp32"
    REPLIES = "replies"
    SEARCH = "search"


TIMED = (Part.REPLIES, Part.SEARCH)  # these need the computer to themselves
SIMULATIONS_AT_ONCE = 2

app = typer.Typer(add_completion=False)


@app.command()
def music(
    data: Annotated[Path | None, typer.Option(help="The folder of recordings.")] = None,
    part: Annotated[list[Part] | None, typer.Option(help="Only this. Repeatable.")] = None,
    minutes: Annotated[float, typer.Option(min=0.1, help="Simulated, for sync.")] = 60,
    limit: staging.Limit = None,
) -> None:
    """Measure music on satellites. Only the replies and search parts run in real time."""
    parts = [each for each in Part if each in (part or Part)]
    if data is None and {Part.WAKE, Part.ESP32, Part.REPLIES} & set(parts):
        raise Failure("Give --data, or only --part sync, duck or search.")
    folder = data or Path()
    measures: dict[Part, Callable[[], Figures]] = {
        Part.SYNC: partial(_simulate, measure_sync, 60 * minutes),
        Part.DUCK: partial(_simulate, measure_ducking, limit or DUCK_TRIALS),
        Part.WAKE: partial(music_wake.on_a_pi, folder, limit),
        Part.ESP32: partial(music_wake.on_an_esp32, folder, limit),
        Part.REPLIES: partial(music_replies.measure, folder, limit),
        Part.SEARCH: music_search.measure,
    }
    with ProcessPoolExecutor(SIMULATIONS_AT_ONCE, multiprocessing.get_context("spawn")) as pool:
        jobs = [pool.submit(measures[each]) for each in parts if each not in TIMED]
    results = [job.result() for job in jobs]
    results += [measures[each]() for each in parts if each in TIMED]
    report("Music", {name: value for each in results for name, value in each.items()}, TARGETS)


def _simulate(measure: Callable[..., Coroutine[Any, Any, Figures]], amount: float) -> Figures:
    return staging.simulate(measure(amount))


async def measure_sync(seconds: float) -> Figures:
    ruler, chance = Ruler(loop_s=2), random.Random(0)
    offsets_ms: list[float] = []
    underruns = stalls = 0
    async with private_hub(staging.house_config()) as hub, contextlib.AsyncExitStack() as stack:
        rigs = []
        for seed, (room, hardware) in enumerate(HOUSE.items()):
            invitation = await hub.pairing.invite(room, temporary=True)
            rigs.append(await stack.enter_async_context(rigged(invitation, hardware, seed)))
            rigs[-1].wifi.jitter_ms = JITTER_MS
            await hub.switchboard.set_volume(room, 100, muted=False)
        await until(lambda: len(hub.switchboard.playback.rooms()) == len(HOUSE), 10)
        hub.switchboard.playback.play(ruler, HOUSE)
        await asyncio.sleep(STARTS_WITHIN_S)
        for since in (now() + np.arange(0, seconds, LOOK_EVERY_S)).tolist():
            await asyncio.sleep(chance.uniform(0, LOOK_EVERY_S - STALL_S))
            for rig in rigs:
                if chance.random() < LOOK_EVERY_S / STALLS_EVERY_S:
                    rig.wifi.drop_out(STALL_S)
                    stalls += 1
            await asyncio.sleep(since + LOOK_EVERY_S + SNATCH_S - now())
            starts = []
            for rig in rigs:
                at, wave = rig.played(since, LOOK_EVERY_S)
                underruns += gaps(wave, rig.rate, rms_db(ruler.wave))
                starts.append(at - ruler.place_s(wave[: round(SNATCH_S * rig.rate)], rig.rate))
            offsets_ms.append(1000 * ruler.spread_s(starts))
    return {
        "minutes": seconds / 60,
        "offset_ms_p95": round(float(np.percentile(offsets_ms, 95)), 2),
        "offset_ms_max": round(max(offsets_ms), 2),
        "stalls": stalls,
        "underruns": underruns,
    }


async def measure_ducking(trials: int) -> Figures:
    word = await asyncio.to_thread(Person().saying, "hey jarvis")
    talk = coloured_noise(5, np.random.default_rng(0)) * np.float32(gain(-65))
    loudness = gain(TALKER_DB - rms_db(word.wave[word.speech]))
    talk[2 * RATE :][: len(word.wave)] += word.wave * np.float32(loudness)
    tone = 0.5 * np.sin(2 * np.pi * TONE_HZ * np.arange(RATE) / RATE)
    times_ms: list[int] = []
    async with (
        private_hub(staging.house_config()) as hub,
        rigged(await hub.pairing.invite("kitchen", temporary=True)) as rig,
    ):
        hub.switchboard.playback.play(Record(tone.astype(np.float32)), ["kitchen"])
        for _ in range(trials):
            await asyncio.sleep(2)
            rig.woke_at = None
            rig.say(talk)
            await asyncio.sleep(len(talk) / RATE)
            if rig.woke_at is None:
                raise Failure("The satellite did not wake, so its ducking cannot be timed.")
            times_ms.append(_ducked_after_ms(rig, rig.woke_at))
            rig.device.set_muted(True)
    return {"duck_ms": max(times_ms)}


def _ducked_after_ms(rig: Rig, woke_at: float) -> int:
    """Only the tone's pitch is listened to, as the wake chime sounds too."""
    at, wave = rig.played(woke_at - 0.2, 1.2)
    pitch = np.exp(2j * np.pi * TONE_HZ * np.arange(TONE_FRAME) / RATE)
    levels = np.abs(wave.reshape(-1, TONE_FRAME) @ pitch)
    last_loud = np.flatnonzero(levels > levels[0] * gain(-DUCKED_BY_DB))[-1]
    return round(1000 * (at + int(last_loud + 1) * TONE_FRAME / RATE - woke_at))
