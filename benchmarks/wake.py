"""How often the wake word is missed, and how often something else wakes the satellite.

A satellite with default settings stands in a room, paired with a real hub. A wake is its light
showing that it listens, so a doubtful one counts only once the hub has confirmed it.

Misses: each talker is played once in quiet, and once over kitchen noise 10 dB below the word. It is
missed if the light has not come on 2 s after the word. Between talkers the button closes the
microphone, and the room is left alone for 2 s.

"Hey jarvis", the default, is said by a synthetic `crowd`; one in four pauses after "hey". A quarter
of them stand in each of a measured living room, a measured seminar room, and two simulated rooms.
"Alexa" is said by real people, in the living room.

False wakes: all the negatives are played back to back in the living room, as loud as a talker. An
upload is a run of audio on the Wi-Fi; a doubtful one is an upload with no wake. A satellite that
has woken falsely is closed by its button at once, so that it can do so again.
"""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import typer

from benchmarks import staging
from benchmarks.clips import load_recordings
from benchmarks.crowd import Talker, crowd
from benchmarks.report import report
from roomtone_hub.app.hub import Hub
from roomtone_models.audio import RATE
from roomtone_sim.air import Acoustics
from roomtone_sim.home import Home, home_around, private_hub
from roomtone_sim.people import Clip
from roomtone_sim.room import TALKER_DB, Room, now, until
from roomtone_sim.sound import Wave

NOISE_BELOW_DB = 10
WAKES_WITHIN_S = 2
BETWEEN_CLIPS_S = 2
TALKERS = 240
SPELLINGS = ("Hey Jarvis.", "Hey Jarvis?", "Hey, Jarvis!", "Hey Jarvis,")

TARGETS = {
    "miss_quiet": "<= 0.02",
    "miss_noise_10db": "<= 0.06",
    "false_wakes": "0",
    "doubtful_uploads_per_hour": "<= 5",
}

app = typer.Typer(add_completion=False)


@app.command()
def wake(
    data: staging.DataFolder,
    word: Annotated[Literal["hey_jarvis", "alexa"], typer.Option()] = "hey_jarvis",
    limit: staging.Limit = None,
    seed: staging.Seed = 0,
    pace: staging.Pace = 1,
) -> None:
    """Count missed and false wakes."""
    rooms, targets = [staging.living_room(data)], TARGETS
    noise = load_recordings(data / "noise", "kitchen")[0].clip.wave
    negatives = [each.clip for each in staging.spread(load_recordings(data / "negatives"), limit)]
    if word == "alexa":
        recorded = staging.spread(load_recordings(data / "wake", word), limit)
        talkers = [Talker("real", staging.words_of(each)) for each in recorded]
        targets = TARGETS | {"miss_quiet": "<= 0.01"}
    else:
        talkers = crowd(SPELLINGS, limit or TALKERS, seed)
        seminar = Acoustics(response=load_recordings(data / "rooms", "seminar")[0].clip.wave)
        rooms += [seminar, Acoustics(reverb_s=0.3), Acoustics(reverb_s=0.6)]
    figures = staging.simulate(_measure(word, talkers, rooms, noise, negatives), pace)
    report(f"Waking to {word}", figures, targets)


async def _measure(
    word: str,
    talkers: Sequence[Talker],
    rooms: Sequence[Acoustics],
    noise: Wave,
    negatives: Sequence[Clip],
) -> dict[str, Any]:
    async with private_hub(staging.house_config(word)) as hub:
        quiet, noisy = [await _missed(hub, talkers, rooms, each) for each in (None, noise)]
        async with home_around(hub) as home:
            room = await home.add_room("kitchen", rooms[0])
            await home.house.settle(BETWEEN_CLIPS_S)
            wakes, uploads = await _false_alarms(room, negatives)

    def misses(kind: str | None = None) -> dict[str, float | None]:
        theirs = [talker for talker in talkers if kind in (None, talker.engine)]
        return {
            "miss_quiet": staging.share([talker in quiet for talker in theirs]),
            "miss_noise_10db": staging.share([talker in noisy for talker in theirs]),
        }

    hours = sum(len(clip.wave) for clip in negatives) / RATE / 3600
    return {
        "talkers": len(talkers),
        **misses(),
        "by_voice": {kind: misses(kind) for kind in sorted({each.engine for each in talkers})},
        "negative_hours": round(hours, 3),
        "false_wakes": wakes,
        "doubtful_uploads_per_hour": round(max(0, uploads - wakes) / hours, 1),
    }


async def _missed(
    hub: Hub, talkers: Sequence[Talker], rooms: Sequence[Acoustics], noise: Wave | None
) -> set[Talker]:
    missed, each = set(), -(-len(talkers) // len(rooms))
    for number, acoustics in enumerate(rooms):
        async with home_around(hub, seed=number) as home:
            room = await home.add_room("kitchen", acoustics)
            if noise is not None:
                await room.turn_on(noise, TALKER_DB - NOISE_BELOW_DB)
            for talker in talkers[number * each : (number + 1) * each]:
                if await _is_missed(home, room, talker.clip):
                    missed.add(talker)
    return missed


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
