"""The skills' small house, with a real jukebox and stage. Each track is a tone of its own."""

import asyncio
from contextlib import aclosing

import numpy as np

from roomtone_hub.app.music import playing_music
from roomtone_hub.config import Config
from roomtone_hub.language.language import load_language
from roomtone_hub.music.room_playback import Obstacle, RoomPlayback
from roomtone_hub.music.stream import RATE
from roomtone_sim.tunes import write_track
from tests.kit import everyday_home as kit

ROOMS = ("kitchen", "bedroom", "living room")


def tone(hertz, seconds, rate=RATE):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def write_tone(path, hertz, seconds=20, rate=8000, **tags):
    write_track(path, tone(hertz, seconds, rate), tags, rate)


async def until(holds, within_s=30):
    async with asyncio.timeout(within_s):
        while not holds():  # noqa: ASYNC110
            await asyncio.sleep(0.05)


class Speaker:
    def __init__(self):
        self.pitch = None  # of what is in the air, to the nearest 100 Hz
        self.pitches = []

    async def play(self, stream, run, gain):
        try:
            async for piece in stream.pieces(run, 0):
                await asyncio.sleep(piece.at - asyncio.get_running_loop().time())
                if len(piece.frames) > 1000:
                    spectrum = np.abs(np.fft.rfft(piece.frames[:, 0]))
                    self.pitch = round(spectrum.argmax() * RATE / len(piece.frames) / 100) * 100
                    if self.pitch and self.pitches[-1:] != [self.pitch]:
                        self.pitches.append(self.pitch)
        finally:
            self.pitch = None


class Home(kit.Home):
    """The hall's satellite can only speak, and the office has none."""

    def __init__(self, data_dir, **music):
        config = Config(data_dir=data_dir, timezone="Europe/London", music=music)
        super().__init__(data_dir, config=config)
        self.speakers = {room: Speaker() for room in ROOMS}

    async def start_music(self, enter):
        self.playback = await enter(aclosing(RoomPlayback()))
        for room, output in {**self.speakers, "hall": Obstacle.SPEECH_ONLY}.items():
            await enter(self.playback.connected(room, output, lambda: 1))
        self.music = await enter(
            playing_music(
                self.config,
                self.database,
                self.playback,
                self.announce,
                self.health,
                self.now,
                load_language(),
            )
        )
        if self.music.folder:
            await self.music.folder.scanned.wait()
        return self.music

    def position_s(self, room="kitchen"):
        return self.music.session_in(room).progress().position_s

    def was_busy(self, room):
        return False

    def in_the_air(self):
        return {room: one.pitch for room, one in self.speakers.items() if one.pitch}

    async def hears(self, **pitches):
        """Waits until just these rooms have these tones."""
        wanted = {room.replace("_", " "): pitch for room, pitch in pitches.items()}
        try:
            await until(lambda: self.in_the_air() == wanted, 6)
        except TimeoutError:
            assert self.in_the_air() == wanted

    def said(self):
        return [text for _, text in self.announced]

    def status(self, name):
        return next(one for one in self.health.statuses() if one.name == name)
