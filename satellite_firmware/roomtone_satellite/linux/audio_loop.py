"""Passing sound between a `Device` and the sound card, and reopening whatever fails."""

import asyncio
import logging
import time

import numpy as np

from roomtone_models.audio import Samples
from roomtone_satellite.linux.device import Device
from roomtone_satellite.linux.errors import SetupError
from roomtone_satellite.linux.hearing import BLOCK
from roomtone_satellite.linux.sound_card import Microphone, Speaker, rescan

log = logging.getLogger(__name__)

BLOCK_S = Device.BLOCK_MS / 1000
WATCH_EVERY_S = 0.5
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
        self._heard_at = time.monotonic()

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
            await self._watch_until_broken()
            await self._reopen_in_thread()
            self._device.echo_moved()

    def _on_block(self, heard: Samples) -> None:
        """A plain callback: waking a task for each block would cost a fifth more CPU."""
        if speaker := self._speaker:
            sound = self._device.exchange(heard, speaker.wait_s)
            speaker.write(sound, expendable=not self._device.speaks)
        else:
            self._device.exchange(heard)
        if self._device.muted or heard.any():
            self._heard_at = time.monotonic()
        for stream in (self._microphone, speaker):
            if stream and stream.has_slipped():
                self._device.echo_moved()

    async def _watch_until_broken(self) -> None:
        opened_at = due = time.monotonic()
        while True:
            if self._microphone and not _stopped(self._microphone):
                await asyncio.sleep(WATCH_EVERY_S)
            else:
                due = max(due + BLOCK_S, time.monotonic() - BLOCK_S)
                await asyncio.sleep(due - time.monotonic())
                self._on_block(np.zeros(BLOCK, np.int16))
            if self._speaker:
                self._device.set_card_latency(
                    self._speaker.latency_s + self._speaker.queue.length_s
                )
            self._show(self._find_fault())
            # Reopening one closes both, so it waits until the working one is not in use.
            wait_s = DEAD_SILENT_S if self._fault == _SILENT else REOPEN_EVERY_S
            if self._fault and time.monotonic() - opened_at > wait_s and not self._device.busy:
                return

    def _find_fault(self) -> str | None:
        if self._unopened:
            return self._unopened[-1]
        for noun, stream in (("microphone", self._microphone), ("speaker", self._speaker)):
            if stream and _stopped(stream):
                return f"The {noun} has stopped. Is it plugged in?"
        return _SILENT if time.monotonic() - self._heard_at > DEAD_SILENT_S else None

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
            self._microphone = Microphone(settings.microphone, loop, self._on_block)
        except SetupError as error:
            self._unopened.append(str(error))

    def _close(self) -> None:
        for stream in filter(None, (self._microphone, self._speaker)):
            stream.close()
        self._microphone = self._speaker = None


def _stopped(stream: Microphone | Speaker) -> bool:
    return time.monotonic() - stream.last_called >= STOPPED_S
