"""A Pi on a test rig: no room around it, but crystals that drift and a sound card that buffers."""

import asyncio
import contextlib
import random
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass

import numpy as np

from roomtone_models.audio import from_float, to_float
from roomtone_protocols.wire.invitation import Invitation
from roomtone_satellite.linux.device import Device, Identity, Settings
from roomtone_satellite.linux.speaker_queue import SpeakerQueue
from roomtone_sim.house import SimulationError
from roomtone_sim.room import BLOCK, BLOCK_S, now, until
from roomtone_sim.sound import Wave
from roomtone_sim.wifi import LOOPBACK, Wifi

TAPE_S = 30
_CONNECT_S = 30
_CALLED_LATE_S = 0.008  # at most, as by a busy scheduler


@dataclass(frozen=True)
class Hardware:
    clock_ppm: float = 0  # the computer's, which also paces the microphone
    card_ppm: float = 0
    card_latency_s: float = 0.04
    speaker_rate: int = 16_000


class Rig:
    """Its microphone is muted until it is first spoken to, which saves most of the work."""

    def __init__(self, device: Device, wifi: Wifi, hardware: Hardware, seed: int) -> None:
        self.device, self.wifi, self.rate = device, wifi, hardware.speaker_rate
        self.woke_at: float | None = None  # when the light last began to show listening
        self._hardware, self._random = hardware, random.Random(seed)
        self._clock_offset_s = self._random.uniform(0, 1000)
        self._queue = SpeakerQueue(self.rate)
        self._tape: deque[tuple[float, Wave]] = deque(maxlen=round(TAPE_S / BLOCK_S))
        self._talk: Wave = np.zeros(0, np.float32)
        device.set_muted(True)
        device.use_clock(lambda: round(1e6 * self._local(now())))
        device.on_light = self._on_light

    def say(self, wave: Wave) -> None:
        self.device.set_muted(False)
        self._talk = wave

    def played(self, since: float, seconds: float) -> tuple[float, Wave]:
        """Return the blocks that left the loudspeaker then, and the true time of the first."""
        blocks = [(at, wave) for at, wave in self._tape if since <= at < since + seconds]
        return blocks[0][0], np.concatenate([wave for _, wave in blocks])

    async def run(self) -> None:
        hardware, nothing = self._hardware, np.zeros(BLOCK, np.int16)
        due = card_due = now()
        while True:
            due += BLOCK_S / (1 + hardware.clock_ppm / 1e6)
            await asyncio.sleep(due + self._random.uniform(0, _CALLED_LATE_S) - now())
            while card_due <= now():
                block = self._queue.take(round(self.rate * BLOCK_S), self._local(card_due))
                self._tape.append((card_due + hardware.card_latency_s, to_float(block)))
                card_due += BLOCK_S / (1 + hardware.card_ppm / 1e6)
            heard, self._talk = self._talk[:BLOCK], self._talk[BLOCK:]
            microphone = from_float(heard) if len(heard) == BLOCK else nothing
            sound = self.device.exchange(microphone, self._wait_s)
            self._queue.put(sound, self._local(now()), expendable=not self.device.speaks)

    def _local(self, time: float) -> float:
        return self._clock_offset_s + time * (1 + self._hardware.clock_ppm / 1e6)

    def _wait_s(self) -> float:
        return self._queue.wait_s(self._local(now())) + self._hardware.card_latency_s

    def _on_light(self, light: str) -> None:
        if light == "listening":
            self.woke_at = now()


@contextlib.asynccontextmanager
async def rigged(
    invitation: Invitation, hardware: Hardware | None = None, seed: int = 0
) -> AsyncIterator[Rig]:
    """Yield once it has paired."""
    hardware = hardware or Hardware()
    wifi = Wifi((invitation.host, invitation.port), seed)
    settings = Settings(speaker_rate=hardware.speaker_rate, start_up_chime=False)  # type: ignore[arg-type]
    async with wifi.relaying() as port:
        relayed = Invitation(
            invitation.fingerprint, invitation.secret, LOOPBACK, port, invitation.by_broker
        )
        device = await asyncio.to_thread(Device, Identity.from_invitation(relayed), settings)
        rig = Rig(device, wifi, hardware, seed)
        tasks = [asyncio.create_task(job) for job in (device.run(), rig.run())]
        try:
            if not await until(lambda: device.connected, _CONNECT_S):
                raise SimulationError("The satellite on the rig cannot reach the hub.")
            yield rig
        finally:
            for task in tasks:
                task.cancel()
            for ending in await asyncio.gather(*tasks, return_exceptions=True):
                if isinstance(ending, Exception):
                    raise ending
