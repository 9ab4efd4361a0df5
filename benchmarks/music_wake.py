"""How often the wake word is missed over the satellite's own music.

The music is the recordings of DATA/noise in the set "music", one after the other and round again,
each as loud at the microphone as the talker. The room is the measured living room, and the
loudspeaker distorts. The Pi's drifts by 100 ppm from its microphone; an ESP32's shares a crystal
with it. Each "alexa" recording is said once; it is missed if the light has not come on 2 s after
it. The button then closes the microphone, and the music is resumed for 3 s.

The ESP32 is the real firmware on MicroPython, once for each `music_wake` setting.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import staging
from benchmarks.clips import load_recordings
from roomtone_satellite.bundle import build_files
from roomtone_sim.air import Acoustics
from roomtone_sim.esp32.install import Firmware
from roomtone_sim.home import Home, home_around, private_hub
from roomtone_sim.people import Clip
from roomtone_sim.playback import Playback
from roomtone_sim.records import Record
from roomtone_sim.room import TALKER_DB, Room, now, until
from roomtone_sim.sound import Wave, gain
from roomtone_sim.virtual_time import at_real_pace

WORD = "alexa"
WAKES_WITHIN_S = 2
MUSIC_BETWEEN_S = 3
BUTTON_S = 0.4
PI_DRIFT_PPM = 100
ESP32_CLIPS = 48


def on_a_pi(data: Path, limit: int | None) -> dict[str, Any]:
    return staging.simulate(_measure(data, _clips(data, limit), {"pi": None}))["pi"]


def on_an_esp32(data: Path, limit: int | None) -> dict[str, Any]:
    files = build_files(WORD, compiled=False)
    boards = {where: Firmware(files, {"music_wake": where}) for where in ("chip", "hub")}
    clips = _clips(data, limit or ESP32_CLIPS)
    return {"esp32": staging.simulate(_measure(data, clips, dict(boards)))}


def songs(data: Path) -> list[Wave]:
    return [each.clip.wave for each in load_recordings(data / "noise", "music")]


def _clips(data: Path, limit: int | None) -> list[Clip]:
    recordings = staging.spread(load_recordings(data / "wake", WORD), limit)
    return [staging.words_of(each) for each in recordings]


async def _measure(
    data: Path, clips: Sequence[Clip], satellites: dict[str, Firmware | None]
) -> dict[str, dict[str, Any]]:
    acoustics, music = staging.living_room(data), songs(data)
    async with private_hub(staging.house_config(WORD)) as hub, home_around(hub) as home:
        async with at_real_pace():  # for boards to boot
            rooms = [
                await _add_room(replace(home, firmware=firmware), name, acoustics)
                for name, firmware in satellites.items()
            ]
            await home.house.settle()
        figures = await asyncio.gather(*(_try(home, room, music, clips) for room in rooms))
    return dict(zip(satellites, figures, strict=True))


async def _add_room(home: Home, name: str, acoustics: Acoustics) -> Room:
    drift_ppm = 0 if home.firmware else PI_DRIFT_PPM
    room = await home.add_room(name, replace(acoustics, drift_ppm=drift_ppm))
    await home.hub.switchboard.set_volume(name, 100, muted=False)
    return room


async def _try(home: Home, room: Room, music: list[Wave], clips: Sequence[Clip]) -> dict[str, Any]:
    levelled = [
        song * np.float32(gain(TALKER_DB - room.echo_level_db(Playback(False, 0, 0, [song]))))
        for song in music
    ]
    stream = home.hub.switchboard.playback.play(Record(np.concatenate(levelled)), [room.name])
    missed, began, sounding = [], now(), []
    for clip in clips:
        await asyncio.sleep(MUSIC_BETWEEN_S)
        sounding.append(room.speaker.any())
        said = await room.say(clip)
        missed.append(not await until(lambda: room.wakes(said.start), WAKES_WITHIN_S))  # noqa: B023
        if room.device.light == "listening":
            room.device.press_button()
            await asyncio.sleep(BUTTON_S)
        stream.resume()
    return {
        "clips": len(clips),
        "said_over_music": staging.share(sounding),
        "wake_miss_own_music": staging.share(missed),
        "other_wakes": len(room.wakes(began)) - missed.count(False),
    }
