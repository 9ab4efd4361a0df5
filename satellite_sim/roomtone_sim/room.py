"""One room: a real satellite, the air around it, and what people do there."""

import asyncio
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from roomtone_models.audio import RATE, from_float, to_float
from roomtone_satellite.linux.device import Device
from roomtone_sim import sound
from roomtone_sim.acoustics import convolve
from roomtone_sim.air import Acoustics, Air
from roomtone_sim.esp32 import SimulatedBoard
from roomtone_sim.people import Clip, Person
from roomtone_sim.playback import Listener, Playback
from roomtone_sim.sound import Wave, gain, rms_db
from roomtone_sim.wifi import Wifi

Found = TypeVar("Found")

BLOCK = RATE * Device.BLOCK_MS // 1000
BLOCK_S = BLOCK / RATE
TALKER_DB = -26.0  # a clear voice across a room, at the microphone
_BUSY_LIGHTS = ("listening", "thinking", "speaking")


@dataclass(frozen=True)
class Utterance:
    """When the first word began and the last one ended, on the loop's clock."""

    start: float
    end: float


def now() -> float:
    return asyncio.get_running_loop().time()


async def until(find: Callable[[], Found], within_s: float) -> Found:
    """Wait until `find` gives something true. Return what it last gave, in time or not."""
    deadline = now() + within_s
    while not (found := find()) and now() < deadline:  # noqa: ASYNC110
        await asyncio.sleep(BLOCK_S)
    return found


class Room:
    def __init__(
        self,
        name: str,
        device: Device | SimulatedBoard,
        wifi: Wifi,
        acoustics: Acoustics,
        seed: list[int],
    ) -> None:
        self.name, self.device, self.wifi = name, device, wifi
        self.walls_db: dict[Room, float] = {}  # how much quieter this room is in each neighbour
        self.speaker = np.zeros(BLOCK, np.float32)  # what is playing now
        self.lights = [(now(), device.light)]  # each change of the satellite's light
        self._random = np.random.default_rng(seed)
        self._air = Air(acoustics, BLOCK, self._random)
        self._echo_db = acoustics.echo_db
        self._listener = Listener()
        self._block_began = self._busy_at = now()

    # What people do

    async def say(
        self, words: str | Clip, person: Person | None = None, level_db: float = TALKER_DB
    ) -> Utterance:
        """Return as the last word ends. The level is that of the words, at the microphone."""
        if isinstance(words, str):
            words = await asyncio.to_thread((person or Person()).saying, words)
        arrivals = await asyncio.to_thread(self._spread, words, level_db)
        for air, wave in arrivals:
            air.add(wave)
        start, end = (
            self._block_began + at / RATE for at in (words.speech.start, words.speech.stop)
        )
        await asyncio.sleep(end - now())
        return Utterance(start, end)

    async def cough(self, level_db: float = TALKER_DB) -> Utterance:
        return await self.say(Clip.of(sound.cough(self._random)), level_db=level_db)

    async def turn_on(self, background: Wave, level_db: float) -> None:
        """Play a TV, a tap or a radio over and over."""
        whole = Clip(background, slice(0, len(background)))
        for air, wave in await asyncio.to_thread(self._spread, whole, level_db):
            air.add(wave, repeats=True)

    # What people notice

    @property
    def playbacks(self) -> list[Playback]:
        return self._listener.playbacks

    def replies(self, since: float) -> list[Playback]:
        return [each for each in self.playbacks if each.is_reply and each.start >= since]

    async def reply(self, since: float, within_s: float = 10) -> Playback | None:
        """Return the first reply to begin after `since`, as soon as it is audible."""
        return next(iter(await until(lambda: self.replies(since), within_s)), None)

    def wakes(self, since: float) -> list[float]:
        """Return each time that the light began to show listening."""
        return [at for at, light in self.lights if light == "listening" and at >= since]

    def stopped_listening_at(self, since: float) -> float | None:
        """Return when the light next changed from listening to anything else."""
        changes = itertools.pairwise(self.lights)
        return next(
            (at for (_, was), (at, _) in changes if was == "listening" and at >= since), None
        )

    def quiet_for(self, seconds: float) -> bool:
        """Have the light, the loudspeaker and the microphone all been at rest this long?"""
        return self._block_began - self._busy_at >= seconds

    def echo_level_db(self, playback: Playback) -> float:
        """Return how loud a playback was at this room's own microphone."""
        return rms_db(convolve(playback.wave, self._air.from_speaker)[: len(playback.wave)])

    # For the house

    def speakers_next_door(self) -> Wave:
        heard = np.zeros(BLOCK, np.float32)
        for other, wall_db in self.walls_db.items():
            heard += other.speaker * np.float32(gain(other._echo_db - wall_db))
        return heard

    def pass_block(self, next_door: Wave, ending_at: float) -> Wave:
        """Give the satellite the block that has just ended, and return it."""
        microphone = self._air.microphone(self.speaker, next_door)
        self.speaker = to_float(self.device.exchange(from_float(microphone)))
        light = self.device.light
        own = self.speaker
        if isinstance(self.device, Device):  # a person tells a reply from the music under it
            own = own - to_float(self.device.music)
        # When this computer runs late, so does the sound: a delay is never hidden.
        self._listener.hear(own, max(ending_at, now()), speaking=light == "speaking")
        if light != self.lights[-1][1]:
            self.lights.append((ending_at, light))
        # A doubtful wake shows no light while the hub checks it.
        if light in _BUSY_LIGHTS or self._listener.playing or self.wifi.uploading:
            self._busy_at = ending_at
        self._block_began = ending_at
        return microphone

    def _spread(self, clip: Clip, level_db: float) -> list[tuple[Air, Wave]]:
        paths = [(self._air, self._air.from_talker, level_db)] + [
            (other._air, other._air.from_next_door, level_db - wall_db)
            for other, wall_db in self.walls_db.items()
        ]
        arrivals = []
        for air, response, wanted_db in paths:
            wave = convolve(clip.wave, response)
            arrivals.append((air, wave * np.float32(gain(wanted_db - rms_db(wave[clip.speech])))))
        return arrivals
