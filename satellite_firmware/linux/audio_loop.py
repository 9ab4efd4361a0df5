"""Passing sound between a `Device` and the sound card, and reopening whatever fails."""

import asyncio
import logging
import time

import numpy as np

from models.audio import RATE, Samples
from satellite_firmware.linux.device import Device
from satellite_firmware.linux.errors import SetupError
from satellite_firmware.linux.sound_card import Microphone, Speaker, rescan

log = logging.getLogger(__name__)

BLOCK_S = Device.BLOCK_MS / 1000
BLOCK = round(RATE * BLOCK_S)
STOPPED_S = 2.5  # a sound server may take 2 s to wake a device
DEAD_SILENT_S = 15  # a working microphone always hisses a little
REOPEN_EVERY_S = 2
_SILENT = (
    "The microphone gives only silence. Is it muted, or is this program not allowed to use it?"
)


class AudioLoop:
    """The microphone sets the pace. Without one the clock does, so that alarms still ring."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._microphone: Microphone | None = None
        self._speaker: Speaker | None = None
        self._fault: str | None = None
        self._unopened: list[str] = []  # why not
        self._silent_s = 0.0
        self._due = 0.0

    async def __aenter__(self) -> "AudioLoop":
        """Raises `SetupError`: at first, a missing device is more likely a mistake than a fault."""
        await self._reopen_in_thread()
        if self._unopened:
            await asyncio.to_thread(self._close)
            raise SetupError("\n".join(self._unopened))
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self._close)

    async def run(self) -> None:
        while True:
            await self._pump_until_broken()
            await self._reopen_in_thread()
            self._device.echo_moved()

    async def _pump_until_broken(self) -> None:
        opened_at = self._due = time.monotonic()
        while True:
            heard = await self._next_block()
            sound = self._device.exchange(heard)
            if self._speaker:
                self._speaker.write(sound)
                self._device.set_card_latency(
                    self._speaker.latency_s + self._speaker.queue.length_s
                )
            for stream in filter(None, (self._microphone, self._speaker)):
                if stream.has_slipped():
                    self._device.echo_moved()
            dead = heard.min() == heard.max() and not self._device.muted
            self._silent_s = self._silent_s + BLOCK_S if dead else 0
            self._show(self._find_fault())
            # Reopening one closes both, so it waits until the working one is not in use.
            wait_s = DEAD_SILENT_S if self._fault == _SILENT else REOPEN_EVERY_S
            if self._fault and time.monotonic() - opened_at > wait_s and not self._device.busy:
                return

    async def _next_block(self) -> Samples:
        if self._microphone:
            try:
                # Once it has stopped, every block is filled in on time.
                async with asyncio.timeout(0 if _stopped(self._microphone) else STOPPED_S):
                    block = await self._microphone.read(BLOCK)
            except TimeoutError:
                pass
            else:
                self._due = time.monotonic()
                return block
        self._due = max(self._due + BLOCK_S, time.monotonic() - BLOCK_S)
        await asyncio.sleep(self._due - time.monotonic())
        return np.zeros(BLOCK, np.int16)

    def _find_fault(self) -> str | None:
        if self._unopened:
            return self._unopened[-1]
        for noun, stream in (("microphone", self._microphone), ("speaker", self._speaker)):
            if stream and _stopped(stream):
                return f"The {noun} has stopped. Is it plugged in?"
        return _SILENT if self._silent_s > DEAD_SILENT_S else None

    def _show(self, fault: str | None) -> None:
        if fault != self._fault:
            log.log(logging.WARNING if fault else logging.INFO, fault or "Sound is working again.")
            self._fault = fault
            self._device.set_fault(fault)

    async def _reopen_in_thread(self) -> None:
        job = asyncio.create_task(asyncio.to_thread(self._reopen, asyncio.get_running_loop()))
        try:
            await asyncio.shield(job)
        finally:
            await job  # PortAudio crashes if another thread closes what this one is opening

    def _reopen(self, loop: asyncio.AbstractEventLoop) -> None:
        self._close()
        rescan()
        settings, self._unopened = self._device.settings, []
        try:
            self._speaker = Speaker(settings.speaker, settings.speaker_rate)
        except SetupError as error:
            self._unopened.append(str(error))
        try:  # last, so that no sound piles up in it meanwhile
            self._microphone = Microphone(settings.microphone, loop)
        except SetupError as error:
            self._unopened.append(str(error))

    def _close(self) -> None:
        for stream in filter(None, (self._microphone, self._speaker)):
            stream.close()
        self._microphone = self._speaker = None


def _stopped(stream: Microphone | Speaker) -> bool:
    return time.monotonic() - stream.last_called >= STOPPED_S
