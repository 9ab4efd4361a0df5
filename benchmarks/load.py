"""A busy house: 50 satellites with sensors, 8 spoken turns a minute and music in 4 rooms.

The hub is a real `roomtone serve` with the real models. The satellites are paired, and run the real
link over TLS from this process (see poser.py). Each sends a changed reading every 5 s on average.

1. The hub is killed and started again. `ready_s` runs from the start of its process to its first
   answer to a typed question, with the satellites dialling meanwhile.
2. Once it has synthesised its stock of replies, `idle_core_percent` is taken over 30 s.
3. Music from FLAC files starts, and synthetic commands are said at random times in random rooms,
   half a second after "hey jarvis". So turns overlap, and some are over the music.

A reply's time runs from the true end of speech to its first block above -40 dBFS at the
loudspeaker. A turn is lost if that is not within 10 s, or comes before the speech has ended, or if
the hub's trace of it does not show the step that the command should cause.
"""

import asyncio
import contextlib
import itertools
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from benchmarks.clips import Recording, load_recordings
from benchmarks.report import percentile, report
from benchmarks.scoring import did_as_expected, started_at
from benchmarks.scratch_house import STARTS_WITHIN_S, ScratchHouse, scratch_house
from benchmarks.spoken_commands import SPEAKERS, spoken_commands
from benchmarks.staging import ROOMS
from benchmarks.timed_poser import LOST_AFTER_S, WAKE_WORD, TimedPoser
from roomtone.client import HubClient
from roomtone.errors import Failure
from roomtone_hub.config import load_config
from roomtone_hub.store.traces import TurnOutcome
from roomtone_hub.support.tasks import Tasks
from roomtone_satellite.linux.identity import Identity
from roomtone_sim.people import Clip, Person
from roomtone_sim.room import until
from roomtone_sim.tunes import write_album

WINGS = ("north", "south", "east", "west", "upper", "lower")
SPACES = ("hall", "study", "bathroom", "lounge", "porch", "nursery", "pantry", "gym")
ALL_ROOMS = (*ROOMS, *map(" ".join, itertools.product(WINGS, SPACES)))[:50]
SENSORS = {"temperature": (18, 24), "humidity": (35, 60), "pressure": (990, 1030)}
# Rooms that hear the very same sound at one moment would rightly take it for one person.
PEOPLE = [Person(one.voice, speed) for speed in (1, 1.1) for one in SPEAKERS]
TURNS_A_MINUTE = 8
READING_EVERY_S = 5
IDLE_S = 30
ALBUM_S = 60  # at least
SLOW_MS = 600

TARGETS = {
    "reply_ms_p95": f"<= {SLOW_MS}",
    "lost_turns": "0",
    "idle_core_percent": "< 3",
    "ready_s": "<= 4",
    "help_ms": "<= 200",
    "resident_mib": "< 750",
}

app = typer.Typer(add_completion=False)


@app.command()
def load(
    minutes: Annotated[float, typer.Option(min=0.25, max=600, help="Of spoken turns.")] = 4,
    seed: Annotated[int, typer.Option(help="For the turns' times, rooms and words.")] = 0,
    data: Annotated[Path | None, typer.Option(help="Not used: it needs no recordings.")] = None,
) -> None:
    """Measure a hub in a busy house of 50 rooms."""
    commands = load_recordings(spoken_commands(), "whole")
    wake_words = [person.saying(WAKE_WORD).trimmed() for person in PEOPLE]
    with tempfile.TemporaryDirectory() as music:
        _fill(Path(music), minutes)
        figures = asyncio.run(_measure(Path(music), wake_words, commands, minutes, seed))
    report("A busy house", figures | {"help_ms": _help_ms()}, TARGETS)


class _Turn(NamedTuple):
    room: str
    began_at: datetime
    step: dict[str, Any]  # that it should cause
    reply_ms: int | None  # None if there was no reply, or it came too soon

    def counts(self, traces: Sequence[dict[str, Any]]) -> bool:
        """Whether it was answered rightly. The trace of a lost or slow turn is printed."""
        since = self.began_at - timedelta(seconds=1)  # traces round their times
        own = [one for one in traces if one["room"] == self.room and started_at(one) >= since]
        trace = min(own, key=started_at, default=None)
        is_right = bool(trace and did_as_expected(trace, [self.step])) and self.reply_ms is not None
        if not is_right or (self.reply_ms or 0) > SLOW_MS:
            print(f"{'Slow' if is_right else 'Lost'}: {self} left {trace}", file=sys.stderr)
        return is_right


class _Room:
    def __init__(self, name: str) -> None:
        self.name, self.in_use = name, False
        self.poser = TimedPoser()

    async def turn(self, wake_word: Clip, command: Recording) -> _Turn:
        began_at, self.in_use = datetime.now(UTC), True
        heard = await self.poser.reply_to(wake_word, command.clip)
        self.in_use = False
        return _Turn(self.name, began_at, command.label["step"], heard.after_ms if heard else None)

    async def sense(self, chance: random.Random) -> None:
        for quantity, (lowest, highest) in itertools.cycle(SENSORS.items()):
            await asyncio.sleep(chance.uniform(0, 2 * READING_EVERY_S))
            self.poser.report(quantity, round(chance.uniform(lowest, highest), 1))


async def _measure(
    music: Path,
    wake_words: Sequence[Clip],
    commands: Sequence[Recording],
    minutes: float,
    seed: int,
) -> dict[str, Any]:
    lights = (f'[[virtual_light]]\nname = "{r} light"\nroom = "{r}"' for r in ALL_ROOMS[4:])
    settings = "\n".join([*lights, f"[music]\nfolder = '{music}'"])
    async with scratch_house({}, settings) as house, contextlib.aclosing(Tasks()) as tasks:
        rooms = [_Room(name) for name in ALL_ROOMS]
        await _first_answer(house)
        with HubClient(load_config(house.config)) as hub:
            for room in rooms:
                identity = Identity.from_invitation(await asyncio.to_thread(hub.invite, room.name))
                tasks.start(room.poser.run(identity, discovery=False, log=lambda line: None))
                tasks.start(room.sense(random.Random(room.name)))

        def all_connected() -> bool:
            return all(room.poser.connected for room in rooms)

        await _require(all_connected, "Not every satellite could pair.")
        await house.kill()
        began_at = time.monotonic()
        await house.start()
        await _first_answer(house)
        figures = {"ready_s": round(time.monotonic() - began_at, 1)}
        await _require(all_connected, "Not every satellite came back after the restart.")
        figures["all_connected_s"] = round(time.monotonic() - began_at, 1)
        await house.settle()
        figures["idle_core_percent"] = await house.core_percent(IDLE_S)

        playing = rooms[: len(ROOMS)]
        with HubClient(load_config(house.config)) as hub:
            for room in playing:
                await asyncio.to_thread(hub.ask, "play some music", room.name)
        await _require(lambda: _playing(playing) == len(playing), "The music did not start.")
        turns = await _talk(rooms, wake_words, commands, minutes, random.Random(seed))
        # A turn leaves its trace once its reply is over.
        await until(lambda: not any(room.poser.busy for room in rooms), LOST_AFTER_S)
        await until(lambda: _playing(playing) == len(playing), LOST_AFTER_S)
        traces = await house.traces()
        timed = [one.reply_ms for one in turns if one.counts(traces) and one.reply_ms is not None]
        outcomes = [trace["outcome"] for trace in traces]
        return {
            "turns": len(turns),
            "lost_turns": len(turns) - len(timed),
            "not_understood": outcomes.count(TurnOutcome.NOT_UNDERSTOOD),
            **{f"reply_ms_p{rank}": percentile(timed, rank) for rank in (50, 95, 100)},
            "connected_at_end": sum(room.poser.connected for room in rooms),
            "playing_at_end": _playing(playing),
            "resident_mib": house.resident_mib(),
            **figures,
        }


async def _talk(
    rooms: Sequence[_Room],
    wake_words: Sequence[Clip],
    commands: Sequence[Recording],
    minutes: float,
    chance: random.Random,
) -> list[_Turn]:
    began_at, count = time.monotonic(), round(minutes * TURNS_A_MINUTE)
    moments = sorted(chance.uniform(0, 60 * minutes) for _ in range(count))
    shuffled = chance.sample(commands, len(commands))
    script = zip(itertools.cycle(wake_words), itertools.cycle(shuffled))
    turns = []
    for moment, (wake_word, command) in zip(moments, script, strict=False):
        await asyncio.sleep(began_at + moment - time.monotonic())
        in_order = chance.sample(rooms, len(rooms))
        room = next(room for room in in_order if not room.in_use and not room.poser.busy)
        turns.append(asyncio.create_task(room.turn(wake_word, command)))
    return await asyncio.gather(*turns)


async def _first_answer(house: ScratchHouse) -> None:
    config = load_config(house.config)

    def answers() -> bool:
        with contextlib.suppress(Failure), HubClient(config) as hub:
            return bool(hub.ask("what time is it", ROOMS[0])["reply"])
        return False

    deadline = time.monotonic() + STARTS_WITHIN_S
    while not await asyncio.to_thread(answers):
        if time.monotonic() > deadline:
            raise Failure(f"The hub did not answer within {STARTS_WITHIN_S} s.")
        await asyncio.sleep(0.05)


async def _require(condition: Callable[[], bool], or_else: str) -> None:
    if not await until(condition, STARTS_WITHIN_S):
        raise Failure(or_else)


def _playing(rooms: Sequence[_Room]) -> int:
    return sum(room.poser.music_peak > 0 for room in rooms)


def _fill(folder: Path, minutes: float) -> None:
    write_album(folder)
    for track in list(folder.iterdir()):
        for copy in range(round(60 * minutes / ALBUM_S) + 1):
            track.with_stem(f"{track.stem} {copy}").hardlink_to(track)


def _help_ms() -> int:
    def once() -> float:
        began_at = time.monotonic()
        subprocess.run(
            [sys.executable, "-m", "roomtone", "--help"], check=True, capture_output=True
        )
        return time.monotonic() - began_at

    return round(1000 * statistics.median(once() for _ in range(9)))
