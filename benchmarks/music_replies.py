"""What music in four rooms adds to the reply time, and to the hub's work.

As in own_link, but the hub decodes a FLAC file from its music folder for each of four rooms. The
talker's room is one of them, with the music at the default volume. Each command is said once with
all the music paused and once with it playing, so a computer that changes its pace affects both.
Which comes first alternates, as the second reply's speech is cached. The growth is the median of
each command's own. Only commands for the lights and the clock are said: others would change the
music, or ring later. A command is lost if either reply is missing or cuts the speaker off.
"""

import asyncio
import contextlib
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import soxr

from benchmarks import staging
from benchmarks.clips import Recording, load_recordings
from benchmarks.music_wake import songs
from benchmarks.own_link import NO_ROOM, ROOM, reply_ms
from benchmarks.report import percentile
from benchmarks.scratch_house import ScratchHouse, scratch_house
from roomtone.client import HubClient
from roomtone.errors import Failure
from roomtone_hub.config import load_config
from roomtone_models.audio import RATE
from roomtone_sim import tunes
from roomtone_sim.house import simulated_house
from roomtone_sim.people import Clip
from roomtone_sim.rig import rigged
from roomtone_sim.room import until
from roomtone_sim.sound import Wave, gain, rms_db

CLIPS = 8
HARMLESS = ("lights.", "clock.")
SONG_DB = -20
TRACKS = 30
OBEYS_WITHIN_S = 5
PLAYS_BEFORE_S = 2
CPU_OVER_S = 4


def measure(data: Path, limit: int | None) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        _fill(Path(folder), np.concatenate(songs(data)))
        recordings = load_recordings(data / "commands", "home")
        return asyncio.run(_measure(Path(folder), recordings, limit or CLIPS))


def _fill(folder: Path, music: Wave) -> None:
    wave = soxr.resample(music * gain(SONG_DB - rms_db(music)), RATE, tunes.RATE)
    tunes.write_track(folder / "0.flac", wave, {})
    for number in range(1, TRACKS):
        (folder / f"{number}.flac").hardlink_to(folder / "0.flac")


async def _measure(folder: Path, recordings: Sequence[Recording], count: int) -> dict[str, Any]:
    async with contextlib.AsyncExitStack() as stack:
        enter = stack.enter_async_context
        hub = await enter(scratch_house({}, f"[music]\nfolder = '{folder}'"))
        house = await enter(simulated_house())
        room = await house.add_room(ROOM, await hub.invitation(ROOM), NO_ROOM)
        others = [name for name in staging.ROOMS if name != ROOM]
        rigs = [await enter(rigged(await hub.invitation(name))) for name in others]
        clips = staging.spread(await _harmless(hub, recordings), count)
        await hub.settle()

        def all_are(playing: bool) -> bool:
            sounding = [room.speaker.any(), *(rig.device.music.any() for rig in rigs)]
            return all(sounds == playing for sounds in sounding)

        async def tell_all(text: str, playing: bool) -> None:
            await _type_everywhere(hub, text)
            if not await until(lambda: all_are(playing), OBEYS_WITHIN_S):
                raise Failure(f'Not all four rooms obeyed "{text}".')
            await asyncio.sleep(PLAYS_BEFORE_S * playing)

        idle_percent = await hub.core_percent(CPU_OVER_S)
        await tell_all("play some music", playing := True)
        music_percent = await hub.core_percent(CPU_OVER_S) - idle_percent
        times: dict[bool, list[int | None]] = {False: [], True: []}
        for clip in clips:
            times[playing].append(await reply_ms(house, room, clip))
            playing = not playing
            await tell_all("resume the music" if playing else "pause the music", playing)
            times[playing].append(await reply_ms(house, room, clip))
    each_percent = round(music_percent / len(staging.ROOMS), 1)
    return _growth(times[False], times[True]) | {"hub_core_percent_a_room": each_percent}


async def _harmless(hub: ScratchHouse, recordings: Sequence[Recording]) -> list[Clip]:
    plans = await hub.steps_when_typed(ROOM, [each.text for each in recordings])
    return [
        recording.clip
        for recording, steps in zip(recordings, plans, strict=True)
        if steps and all(s["intent"].startswith(HARMLESS) and not s.get("missing") for s in steps)
    ]


def _growth(quiet: Sequence[int | None], playing: Sequence[int | None]) -> dict[str, Any]:
    pairs = [(a, b) for a, b in zip(quiet, playing, strict=True) if a and b and min(a, b) > 0]
    growths = [with_music / without - 1 for without, with_music in pairs]
    return {
        "commands_lost": len(quiet) - len(pairs),
        "reply_ms_p50_quiet": percentile([pair[0] for pair in pairs], 50),
        "reply_ms_p50_four_rooms": percentile([pair[1] for pair in pairs], 50),
        "reply_growth": round(statistics.median(growths), 3) if pairs else None,
    }


async def _type_everywhere(hub: ScratchHouse, text: str) -> None:
    with HubClient(load_config(hub.config)) as client:
        for room in staging.ROOMS:
            await asyncio.to_thread(client.ask, text, room)
