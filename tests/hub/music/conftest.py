import asyncio
import contextlib

import numpy as np
import pytest

from roomtone_models.audio import RATE, level_db
from roomtone_satellite.core.satellite import Satellite
from roomtone_satellite.linux.identity import Identity
from roomtone_satellite.linux.mixing import mix
from roomtone_sim.records import Record
from roomtone_sim.rig import rigged
from tests.kit import tones
from tests.kit.rooms import OwnRoom, clock, until
from tests.kit.toy_home import Home

BLOCK = RATE // 50


class MusicRoom(OwnRoom):
    """The real core with toy detectors. Its music is noted apart from its speech."""

    def __init__(self, identity):
        super().__init__(identity)
        self.core = Satellite(tones.WAKE_WORD, 0.9, RATE, mix)
        self.music_db = -100
        self.music_under_speech_db = []

    async def run(self):
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(super().run())
            due = clock()
            while True:
                due += BLOCK / RATE
                await asyncio.sleep(due - clock())
                block = np.zeros(BLOCK, np.int16)
                self.core.add_music(block.data.cast("B"), 0)
                self.music_db = round(level_db(block))
                if self.core.player.speaking:
                    self.music_under_speech_db.append(self.music_db)


class MusicHome(Home):
    def __init__(self, data_dir):
        super().__init__(data_dir)
        self._rigs = contextlib.AsyncExitStack()
        self._seed = 0

    async def __aenter__(self):
        for stock in (self.kitchen, self.bedroom):  # connected, but with no microphone to run
            await stock.switch_on()
            self._rigs.callback(stock.switch_off)
        await self.start_hub()
        return self

    async def __aexit__(self, *_):
        await self._rigs.aclose()
        await self.stop_hub()
        await self._tasks.aclose()

    @property
    def playback(self):
        return self.hub.switchboard.playback

    async def rig(self, room, hardware=None):
        self._seed += 1
        rig = rigged(await self.hub.pairing.invite(room), hardware, self._seed)
        rig = await self._rigs.enter_async_context(rig)
        await until(lambda: room in self.playback.rooms())
        await self.hub.switchboard.set_volume(room, 100, muted=False)
        return rig

    async def humming_room(self, name="hall"):
        room = MusicRoom(Identity.from_invitation(await self.hub.pairing.invite(name)))
        self._tasks.start(room.run())
        await until(lambda: name in self.playback.rooms())
        self.playback.play(hum(), [name])
        await asyncio.sleep(2)
        return room


def hum(lasts_s=None):
    return Record(0.5 * np.sin(2 * np.pi * 400 * np.arange(RATE) / RATE), lasts_s)


@pytest.fixture
def home(tmp_path):
    return MusicHome(tmp_path)
