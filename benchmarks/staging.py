"""What the benchmarks in the simulated house share: the rooms, the talkers and the TV."""

import logging
import sys
from collections.abc import Coroutine, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
import typer

from benchmarks.clips import Recording, load_recordings
from roomtone.logs import start_logging
from roomtone_hub.config import Config, VirtualLight, WakeWordSettings
from roomtone_hub.store.traces import Trace
from roomtone_models.audio import RATE, from_float
from roomtone_models.vad import FRAME_SAMPLES, SileroVad
from roomtone_sim.air import Acoustics
from roomtone_sim.exchange import Exchange, converse
from roomtone_sim.home import Home
from roomtone_sim.people import Clip
from roomtone_sim.room import TALKER_DB, Room
from roomtone_sim.sound import Wave, gain, rms_db
from roomtone_sim.virtual_time import run_on_virtual_time

Item = TypeVar("Item")

DataFolder = Annotated[Path, typer.Option("--data", help="The folder of recordings.")]
Limit = Annotated[int | None, typer.Option(min=1, help="At most this many trials of each kind.")]
Seed = Annotated[int, typer.Option(min=0, help="Another seed gives other trials.")]
Pace = Annotated[float, typer.Option(min=0.01, help="On a busy computer, the share of it you get.")]

ROOMS = ("living room", "kitchen", "bedroom", "office")
WAKE_TO_COMMAND_S = 0.3
TV_BELOW_DB = 10
_TV_READERS = 20
_VAD_LAG = RATE * 150 // 1000
_VAD_HANGOVER = RATE * 200 // 1000


def simulate(measurement: Coroutine[Any, Any, Item], pace: float = 1) -> Item:
    start_logging(logging.ERROR)
    return run_on_virtual_time(measurement, pace)


def house_config(wake_word: str = "hey_jarvis") -> Config:
    """Return the default settings, with a light in each room."""
    lights = [VirtualLight(name=f"{room.title()} Ceiling", room=room) for room in ROOMS]
    return Config(timezone="UTC", virtual_light=lights, wake_word=WakeWordSettings(model=wake_word))


def living_room(data: Path) -> Acoustics:
    """Return the simulator's default room, with the reflections of a measured living room."""
    return Acoustics(response=load_recordings(data / "rooms", "living")[0].clip.wave)


def spread(items: Sequence[Item], count: int | None) -> list[Item]:
    """Pick at most `count`, evenly from first to last."""
    count = min(count or len(items), len(items))
    return [items[index * len(items) // count] for index in range(count)]


def words_of(recording: Recording) -> Clip:
    """Return the words alone: a click before them is not the start of speech."""
    wave, vad = recording.clip.wave, SileroVad()
    starts = range(0, len(wave) - FRAME_SAMPLES, FRAME_SAMPLES)
    samples = from_float(wave)
    voiced = [at for at in starts if vad.speech_probability(samples[at : at + FRAME_SAMPLES]) > 0.5]
    if not voiced:
        return recording.clip.from_first_word()
    wave = wave.copy()
    wave[: max(0, voiced[0] - _VAD_LAG)] = 0
    found = Clip.of(wave).speech
    end = min(recording.clip.speech.stop, voiced[-1] + _VAD_HANGOVER)
    speech = slice(found.start, end) if end > found.start else found
    return replace(recording.clip, wave=wave, speech=speech).from_first_word()


def addressed(wake_word: Clip, command: Clip, pause_s: float = WAKE_TO_COMMAND_S) -> Clip:
    """Put a wake word before a command, as loud as it."""
    louder_db = rms_db(command.wave[command.speech]) - rms_db(wake_word.wave[wake_word.speech])
    matched = replace(wake_word, wave=wake_word.wave * np.float32(gain(louder_db)))
    return matched.then(command, pause_s)


def television(data: Path) -> Wave:
    """Return one reader after another, equally loud and with no pause between them."""
    readers = load_recordings(data / "negatives", "librispeech", limit=_TV_READERS)
    parts = [reader.clip.trimmed().wave for reader in readers]
    return np.concatenate([part * np.float32(gain(TALKER_DB - rms_db(part))) for part in parts])


async def trial(home: Home, room: Room, clip: Clip, level_db: float = TALKER_DB) -> Exchange:
    exchange = await converse(home.house, room, home.hub.traces.recent, clip, level_db=level_db)
    await cancel_timers(home)
    return exchange


async def cancel_timers(home: Home) -> None:
    """One that was set in a trial must not ring in a later one."""
    for room in home.house.rooms:
        await home.hub.responder.ask("cancel all timers", room.name)
    await home.hub.traces.flush()


def explain(fault: str, turns: Sequence[Trace]) -> None:
    """Say on standard error what the hub made of a trial that went wrong."""
    print(fault, file=sys.stderr)
    for turn in turns:
        story = f"{turn.room}, {turn.source}: {turn.text!r}, {turn.outcome} ({turn.reason})"
        print(f"    {story}", file=sys.stderr)


def share(outcomes: Sequence[object]) -> float | None:
    """Return how many are true, from 0 to 1, or None if nothing was tried."""
    return round(sum(map(bool, outcomes)) / len(outcomes), 4) if outcomes else None
