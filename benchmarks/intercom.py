"""A call between two simulated rooms, each with up to 50 ms of jitter each way on its Wi-Fi.

Synthetic people take turns, and every figure comes from the rooms' sound.

`mouth_to_ear_ms` is found for each half second of speech, by matching the talker's microphone with
the other room's loudspeaker. It includes 20 ms for the sound card. `speech_carried` is the share of
those half seconds that were found there at all.

`echo_db` is what comes out of the talker's own loudspeaker during a sentence and the second after
it, against what comes out of the other's. It is that of the worst sentence. The hub passes on
nothing that is much quieter than the other room, so it is often silence, given as -100.
`echo_db_cancellers_alone` compares the two rooms' sound as it reaches the hub, before that.

Then the rooms are put next to each other. `rings_on_s` is how long either loudspeaker goes on after
a sentence, at worst, and a howl is more than 3 s. In `open_door_loud`, a sound that goes round
comes back louder, so it howls during a sentence until the hub has turned it down. `loudest_db` is
the loudest 20 ms from either loudspeaker, and shows that.

`other_room_delay_ms` is the median of how much later a third room is answered during a call. The
simulated clock does not count the work of the hub's loop, so `hub_ms_a_second` gives that. It is
not measured for boards, whose sound comes by way of the hub's echo canceller.
"""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Annotated, Any
from unittest import mock

import numpy as np
import typer

from benchmarks import staging
from benchmarks.report import percentile, report
from roomtone_hub.satellites.call_gate import CallGate
from roomtone_hub.satellites.own.call_line import CallLine
from roomtone_models.audio import RATE, SILENCE_DB
from roomtone_protocols.wire.framing import Event
from roomtone_satellite.bundle import build_files
from roomtone_sim.acoustics import convolve
from roomtone_sim.air import Acoustics
from roomtone_sim.esp32.install import Firmware
from roomtone_sim.home import Home, home_around, private_hub
from roomtone_sim.people import Person
from roomtone_sim.room import BLOCK, Room, now, until
from roomtone_sim.sound import Wave, rms_db
from roomtone_sim.virtual_time import at_real_pace

JITTER_MS = 50
SOUND_CARD_MS = 20
WINDOW = RATE // 2
EARLIEST, LATEST = RATE // 25, RATE * 6 // 10  # sooner, it is the loudspeaker, heard next door
SPEECH_DB = -36
AUDIBLE_DB = -50
MATCH = 0.5  # a correlation
HOWL_S = 3
PEOPLE = (Person(), Person(speed=1.15))
SENTENCES = (
    "Dinner will be on the table in about ten minutes, so please wash your hands.",
    "All right, I just have to finish this page and then I'm coming down.",
    "Have you seen my keys anywhere? I thought I left them by the door.",
    "They are in the pocket of your blue coat, where they always are.",
    "Could you bring the washing with you when you come?",
    "Only if somebody else does the dishes tonight.",
)
COMMANDS = ("turn on the lights", "turn off the lights") * 3
# The wall's loss, the loudspeaker's level at its own microphone, and the volume.
NEXT_DOOR = {"wall": (25, -10, 70), "open_door": (8, -10, 70), "open_door_loud": (6, 2, 100)}

TARGETS = {
    "mouth_to_ear_ms_p95": "<= 250",
    "echo_db": "<= -25",
    "speech_carried": ">= 0.95",
    "howls": "0",
    "other_room_unanswered": "0",
    "other_room_delay_ms": "<= 32",  # a frame of the voice detector
}

app = typer.Typer(add_completion=False)


@app.command()
def intercom(
    esp32: Annotated[bool, typer.Option(help="Both ends are simulated boards.")] = False,
    seed: staging.Seed = 0,
    pace: staging.Pace = 1,
) -> None:
    """Talk between two rooms."""
    firmware = Firmware(build_files("hey_jarvis", compiled=False)) if esp32 else None
    report("Intercom", staging.simulate(_measure(firmware, seed), pace), TARGETS)


@dataclass(frozen=True)
class Sentence:
    """The rooms' sound, from its first word until some seconds after its last."""

    mouth: Wave  # the talker's microphone
    own_speaker: Wave
    far_speaker: Wave
    length: int  # of the words

    def delays_ms(self) -> list[float | None]:
        starts = range(0, self.length - WINDOW, WINDOW)
        loud = (at for at in starts if rms_db(self.mouth[at : at + WINDOW]) > SPEECH_DB)
        return [self._delay_ms(at) for at in loud]

    def echo_db(self) -> float:
        back, there = (one[: self.length + RATE] for one in (self.own_speaker, self.far_speaker))
        return round(rms_db(back) - rms_db(there), 1) if back.any() else SILENCE_DB

    def rings_on_s(self) -> float:
        both = (np.abs(self.own_speaker) + np.abs(self.far_speaker)).reshape(-1, BLOCK)
        last = max((at for at, block in enumerate(both) if rms_db(block) > AUDIBLE_DB), default=0)
        return round(max(0, (last + 1) * BLOCK - self.length) / RATE, 2)

    def loudest_db(self) -> float:
        blocks = np.concatenate([self.own_speaker, self.far_speaker]).reshape(-1, BLOCK)
        return round(max(map(rms_db, blocks)), 1)

    def _delay_ms(self, at: int) -> float | None:
        said, played = self.mouth[at : at + WINDOW], self.far_speaker[at : at + WINDOW + LATEST]
        # A canceller's high-pass filter turns the phase of the low pitches.
        said, played = np.diff(said), np.diff(played)
        lag = int(convolve(played, said[::-1])[len(said) - 1 : len(played)][EARLIEST:].argmax())
        lag += EARLIEST
        part = played[lag : lag + len(said)]
        is_found = said @ part > MATCH * np.linalg.norm(said) * np.linalg.norm(part)
        return 1000 * lag / RATE + SOUND_CARD_MS if is_found else None


async def _measure(firmware: Firmware | None, seed: int) -> dict[str, Any]:
    async with private_hub(staging.house_config()) as hub:
        async with home_around(hub, seed, firmware) as home:
            figures = await _apart(home)
        next_door = {}
        for name, (wall_db, echo_db, volume) in NEXT_DOOR.items():
            async with home_around(hub, seed, firmware) as home:
                rooms = await _two_rooms(home, Acoustics(echo_db=echo_db), volume)
                home.house.adjoin(rooms[0], rooms[1], wall_db)
                async with _call(home, rooms):
                    next_door[name] = await _talk(rooms, SENTENCES[:4], HOWL_S + 1)
    longest = {name: max(one.rings_on_s() for one in talk) for name, talk in next_door.items()}
    return figures | {
        "howls": sum(one.rings_on_s() > HOWL_S for talk in next_door.values() for one in talk),
        "rings_on_s": longest,
        "loudest_db": {
            name: max(one.loudest_db() for one in talk) for name, talk in next_door.items()
        },
        "speech_carried_next_door": {name: _carried(talk) for name, talk in next_door.items()},
        "echo_db_next_door": {name: _echo_db(talk) for name, talk in next_door.items()},
    }


async def _apart(home: Home) -> dict[str, Any]:
    rooms = await _two_rooms(home, Acoustics(), 70)
    third = await replace(home, firmware=None).add_room(staging.ROOMS[2])
    await home.house.settle()
    await _reply_times(third, COMMANDS[:2])  # so that the replies' speech is cached both times
    alone = await _reply_times(third, COMMANDS)
    async with _call(home, rooms):
        with _watching_the_hub() as (arrived, work_s):
            began, talk = now(), await _talk(rooms, SENTENCES, 1.2)
            hub_ms = 1000 * sum(work_s) / (now() - began)
        chatter = asyncio.create_task(_talk(rooms, SENTENCES * 100, 0.3))
        during = await _reply_times(third, COMMANDS)
        chatter.cancel()
        await asyncio.sleep(6)
        await rooms[0].say("hey jarvis... hang up")
        hung_up = await until(lambda: not home.hub.switchboard.calls.is_in_call(rooms[0].name), 10)
    delays = [ms for one in talk for ms in one.delays_ms() if ms is not None]
    later = [b - a for a, b in zip(alone, during, strict=True) if a is not None and b is not None]
    return {
        "mouth_to_ear_ms_p50": percentile(delays, 50),
        "mouth_to_ear_ms_p95": percentile(delays, 95),
        "speech_carried": _carried(talk),
        "echo_db": _echo_db(talk),
        "echo_db_cancellers_alone": _left_by_cancellers_db(*arrived.values()),
        "hung_up_by_voice": hung_up,
        "far_room_wakes": len(rooms[1].wakes(began)),
        "other_room_unanswered": len(COMMANDS) - len(later),
        "other_room_delay_ms": percentile(later, 50),
        "hub_ms_a_second": round(hub_ms, 1) if work_s else None,
    }


async def _two_rooms(home: Home, acoustics: Acoustics, volume: int) -> list[Room]:
    async with at_real_pace() if home.firmware else nullcontext():  # for boards to boot
        rooms = [await home.add_room(name, acoustics) for name in staging.ROOMS[:2]]
    await home.house.settle()
    for room in rooms:
        room.wifi.jitter_ms = JITTER_MS
        await home.hub.switchboard.set_volume(room.name, volume, False)
    return rooms


@asynccontextmanager
async def _call(home: Home, rooms: Sequence[Room]) -> AsyncIterator[None]:
    calls = home.hub.switchboard.calls
    call = asyncio.ensure_future(calls.place(rooms[0].name, rooms[1].name, drop_in=True))
    await asyncio.sleep(2)  # the chime
    try:
        yield
    finally:
        calls.hang_up(rooms[0].name)
        await call


async def _talk(rooms: Sequence[Room], texts: Sequence[str], pause_s: float) -> list[Sentence]:
    sentences = []
    for turn, text in enumerate(texts):
        talker, listener = rooms[turn % 2], rooms[1 - turn % 2]
        clip = (await asyncio.to_thread(PEOPLE[turn % 2].saying, text)).trimmed()
        with _taped(talker) as near, _taped(listener) as far:
            began, said = now(), await talker.say(clip)
            await asyncio.sleep(pause_s)
        (mouth, own), (_, there) = (np.concatenate(tape, axis=1) for tape in (near, far))
        sentences.append(Sentence(mouth, own, there, round((said.end - began) * RATE)))
    return sentences


@contextmanager
def _taped(room: Room) -> Iterator[list[Wave]]:
    """Each block has the microphone's sound, and the loudspeaker's of the same moment."""
    tape, pass_block = list[Wave](), room.pass_block

    def taping(next_door: Wave, ending_at: float) -> Wave:
        playing, heard = room.speaker, pass_block(next_door, ending_at)
        tape.append(np.stack([heard, playing]))
        return heard

    with mock.patch.object(room, "pass_block", taping):
        yield tape


@contextmanager
def _watching_the_hub() -> Iterator[tuple[dict[CallGate, list[float]], list[float]]]:
    """Yield the level of each block as it came from each room, and the time spent on each."""
    arrived, work_s, gain = defaultdict[CallGate, list[float]](list), list[float](), CallGate.gain

    def noting(gate: CallGate, level_db: float, *more: Any) -> float:
        arrived[gate].append(level_db)
        return gain(gate, level_db, *more)

    def timing(line: CallLine, event: Event, receive: Any = CallLine.receive) -> None:
        began = time.thread_time()
        receive(line, event)
        work_s.append(time.thread_time() - began)

    with (
        mock.patch.object(CallGate, "gain", noting),
        mock.patch.object(CallLine, "receive", timing),
    ):
        yield arrived, work_s


def _left_by_cancellers_db(*levels_db: list[float]) -> float:
    """In each second with speech, the quieter room's sound is its echo, and its noise."""
    seconds, blocks = min(map(len, levels_db)) * BLOCK // RATE, RATE // BLOCK
    levels = np.array([one[: seconds * blocks] for one in levels_db]).reshape(2, seconds, blocks)
    echo, speech = np.sort((10 ** (levels / 10)).mean(axis=2), axis=0)
    has_speech = speech > 10 ** (SPEECH_DB / 10)
    return round(10 * math.log10(echo[has_speech].sum() / speech[has_speech].sum()), 1)


async def _reply_times(room: Room, commands: Sequence[str]) -> list[int | None]:
    times = []
    for command in commands:
        said = await room.say(f"hey jarvis... {command}")
        reply = await room.reply(said.end)
        times.append(round(1000 * (reply.start - said.end)) if reply else None)
        await asyncio.sleep(6)
    return times


def _carried(talk: Sequence[Sentence]) -> float | None:
    return staging.share([ms is not None for one in talk for ms in one.delays_ms()])


def _echo_db(talk: Sequence[Sentence]) -> float:
    return max(one.echo_db() for one in talk)
