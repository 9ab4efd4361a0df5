"""A stopwatch on the tests' fake ESPHome device, which takes its replies as a stream of samples."""

import asyncio
from collections.abc import AsyncIterator

import numpy as np

from benchmarks.stock_satellite import (
    AUDIBLE_DB,
    AUDIBLE_WINDOW_S,
    LEAD_IN_S,
    NOISE_DB,
    REPLY_WAIT_S,
    seconds_to_say,
)
from roomtone_models.audio import RATE, Samples, to_float
from roomtone_sim.people import Clip
from roomtone_sim.room import now, until
from roomtone_sim.sound import frame_levels_db, silence
from tests.kit.fake_esphome import Device


class TimedDevice(Device):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(plays_urls=False)
        self.noise_db = NOISE_DB
        self._audible_at: list[float] = []
        self._frame_began = 0.0

    async def reply_ms(self, clip: Clip) -> int | None:
        await until(lambda: self.wire and self.at_rest, REPLY_WAIT_S)
        self._audible_at.clear()
        self._start_run()
        self.sound(np.concatenate([silence(LEAD_IN_S), clip.wave]))
        # The air's first sample goes into the frame that is being recorded.
        ends_at = self._frame_began + seconds_to_say(clip)
        await asyncio.sleep(ends_at - now())
        await until(lambda: self._audible_at, REPLY_WAIT_S)
        await until(lambda: self.at_rest, REPLY_WAIT_S)
        return round(1000 * (self._audible_at[0] - ends_at)) if self._audible_at else None

    async def _microphone(self) -> AsyncIterator[Samples]:
        async for frame in super()._microphone():
            self._frame_began = now()
            yield frame

    def _play(self, samples: Samples, at: float) -> None:
        levels = frame_levels_db(to_float(samples), round(AUDIBLE_WINDOW_S * RATE))
        self._audible_at += list(at + AUDIBLE_WINDOW_S * np.flatnonzero(levels > AUDIBLE_DB))
