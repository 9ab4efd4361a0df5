"""How often the wake word is missed, and how often something else wakes the satellite.

A satellite with default settings stands in a measured living room, paired with a real hub. A wake
is its light showing that it listens, so a doubtful one counts only once the hub has confirmed it.

Misses: each "alexa" recording is played once in quiet, and once over kitchen noise 10 dB below the
word. It is missed if the light has not come on 2 s after the word. Between clips the button closes
the microphone, and the room is left alone for 2 s. "Hey jarvis" is said by three synthetic voices
at several speeds, which are far easier than real ones.

False wakes: all the negatives are played back to back, as loud as a talker, once for each wake
word. An upload is a run of audio on the Wi-Fi; a doubtful one is an upload with no wake. A
satellite that has woken falsely is closed by its button at once, so that it can do so again.
"""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer

from benchmarks import staging
from benchmarks.clips import load_recordings
from benchmarks.report import report
from roomtone_models.audio import RATE
from roomtone_sim.air import Acoustics
from roomtone_sim.home import Home, home_around, private_hub
from roomtone_sim.people import Clip, Person
from roomtone_sim.room import TALKER_DB, Room, now, until
from roomtone_sim.sound import Wave

NOISE_BELOW_DB = 10
WAKES_WITHIN_S = 2
BETWEEN_CLIPS_S = 2
VOICES = ("en_US-john-medium", "en_US-ljspeech-medium", "en_GB-cori-high")
SPEEDS = (0.85, 0.92, 1.0, 1.08, 1.16)
SPELLINGS = ("Hey Jarvis.", "Hey Jarvis?")

TARGETS = {
    "miss_quiet": "<= 0.01",
    "miss_noise_10db": "<= 0.06",
    "false_wakes": "0",
    "doubtful_uploads_per_hour": "<= 5",
}

app = typer.Typer(add_completion=False)


@app.command()
def wake(data: staging.DataFolder, limit: staging.Limit = None) -> None:
    """Count missed and false wakes, for "alexa" and for "hey jarvis"."""
    report("Waking", measure(data, limit), TARGETS)


def measure(data: Path, limit: int | None) -> dict[str, Any]:
    room = staging.living_room(data)
    noise = load_recordings(data / "noise", "kitchen")[0].clip.wave
    negatives = [each.clip for each in staging.spread(load_recordings(data / "negatives"), limit)]
    recorded = staging.spread(load_recordings(data / "wake", "alexa"), limit)
    lines = [(Person(v, speed), text) for v in VOICES for speed in SPEEDS for text in SPELLINGS]
    sayings = {
        "alexa": [staging.words_of(each) for each in recorded],
        "hey_jarvis": [person.saying(text) for person, text in staging.spread(lines, limit)],
    }
    figures = {
        word: staging.simulate(_measure_word(word, clips, room, noise, negatives))
        for word, clips in sayings.items()
    }
    return figures["alexa"] | {"hey_jarvis": figures["hey_jarvis"]}


async def _measure_word(
    word: str, clips: Sequence[Clip], acoustics: Acoustics, noise: Wave, negatives: Sequence[Clip]
) -> dict[str, Any]:
    async with private_hub(staging.house_config(word)) as hub, home_around(hub) as home:
        room = await home.add_room("kitchen", acoustics)
        quiet = [await _is_missed(home, room, clip) for clip in clips]
        await room.turn_on(noise, TALKER_DB - NOISE_BELOW_DB)
        noisy = [await _is_missed(home, room, clip) for clip in clips]
        room.turn_off()
        await home.house.settle(BETWEEN_CLIPS_S)
        wakes, uploads = await _false_alarms(room, negatives)
    hours = sum(len(clip.wave) for clip in negatives) / RATE / 3600
    return {
        "clips": len(clips),
        "miss_quiet": staging.share(quiet),
        "miss_noise_10db": staging.share(noisy),
        "negative_hours": round(hours, 3),
        "false_wakes": wakes,
        "doubtful_uploads_per_hour": round(max(0, uploads - wakes) / hours, 1),
    }


async def _is_missed(home: Home, room: Room, clip: Clip) -> bool:
    await home.house.settle(BETWEEN_CLIPS_S)
    said = await room.say(clip)
    woke = await until(lambda: room.wakes(said.start), WAKES_WITHIN_S)
    _close(room)
    return not woke


async def _false_alarms(room: Room, negatives: Sequence[Clip]) -> tuple[int, int]:
    async def close_each_wake() -> None:
        while True:
            await asyncio.sleep(0.1)
            if room.lights[-1][1] == "listening":  # not before it has been seen
                _close(room)

    began, uploads_before = now(), room.wifi.uploads
    async with asyncio.TaskGroup() as tasks:
        closer = tasks.create_task(close_each_wake())
        for clip in negatives:
            await room.say(clip)
            await asyncio.sleep((len(clip.wave) - clip.speech.stop) / RATE)
        await asyncio.sleep(WAKES_WITHIN_S)
        closer.cancel()
    return len(room.wakes(began)), room.wifi.uploads - uploads_before


def _close(room: Room) -> None:
    if room.device.light == "listening":
        room.device.press_button()
