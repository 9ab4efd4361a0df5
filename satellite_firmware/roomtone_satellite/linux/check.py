"""Trying a microphone, a speaker and the wake word, with no hub."""

import asyncio
import contextlib
from collections.abc import Callable

import numpy as np

from roomtone_models.audio import RATE, Samples, from_float, level_db, to_float
from roomtone_satellite.linux.audio_loop import BLOCK_S, STOPPED_S
from roomtone_satellite.linux.errors import SetupError
from roomtone_satellite.linux.hearing import BLOCK, amplified, wake_word_detector
from roomtone_satellite.linux.settings import Settings
from roomtone_satellite.linux.sound_card import Kind, Microphone, Speaker, device_names

TONE_HZ = 700
TONE_S = 1.0
TONE_HEARD_DB = 10  # above the room, at that pitch
METER_S = 0.5
QUIET_DB = -50  # for the loudest moment of someone speaking
CLIPPING = 32_000


class SoundCheck:
    def __init__(self, settings: Settings, show: Callable[[str], None]) -> None:
        self._settings, self._show = settings, show
        self._blocks: asyncio.Queue[Samples] = asyncio.Queue()

    async def run(self, listen_s: float) -> bool:
        """Return whether the wake word was heard."""
        self._list("Microphones:", "input")
        self._list("Speakers:", "output")
        settings, loop = self._settings, asyncio.get_running_loop()
        self._wake = wake_word_detector(settings)
        with contextlib.ExitStack() as stack:
            self._microphone = Microphone(settings.microphone, loop, self._blocks.put_nowait)
            stack.callback(self._microphone.close)
            self._speaker = Speaker(settings.speaker, RATE)
            stack.callback(self._speaker.close)
            for noun, used in (("microphone", self._microphone), ("speaker", self._speaker)):
                self._show(f"Using the {noun} {used.name}: {used.rate} Hz, {used.channels} ch.")
            await self._try_tone()
            return await self._try_wake_word(listen_s)

    def _list(self, heading: str, kind: Kind) -> None:
        self._show(heading)
        for name in device_names(kind).values() or ["(none)"]:
            self._show(f"  {name}")

    async def _try_tone(self) -> None:
        room = await self._record(TONE_S)
        self._wake.score(room)  # it hears nothing until it has learnt the room's noise
        self._show(f"The room is at {level_db(room):.0f} dBFS. Playing a tone.")
        tone = from_float(0.2 * np.sin(2 * np.pi * TONE_HZ * np.arange(len(room)) / RATE))
        echo = await self._record(TONE_S, tone)
        if _strength_of_tone(echo) > _strength_of_tone(room) * 10 ** (TONE_HEARD_DB / 20) + 1:
            self._show(f"The microphone heard the tone, at {level_db(echo):.0f} dBFS.")
        else:
            self._show(
                "The microphone did not hear the tone. That is right for headphones or a "
                "speakerphone; if you did not hear it either, check --speaker and its volume."
            )
        await self._record(METER_S)  # the tone dies away

    async def _try_wake_word(self, listen_s: float) -> bool:
        self._show(f'Say "{self._wake.phrase}".')
        loudest_db, peak, heard = -100.0, 0, False
        for _ in range(round(listen_s / METER_S)):
            sound = await self._record(METER_S)
            level, score = level_db(sound), self._wake.score(sound)
            loudest_db, peak = max(loudest_db, level), max(peak, int(sound.max()))
            self._show(f"  {level:4.0f} dBFS {'#' * round((level + 80) / 2):<40} wake {score:.2f}")
            if heard := score > self._wake.threshold:
                break
        self._show("Heard the wake word." if heard else "Did not hear the wake word.")
        if peak >= CLIPPING:
            self._show("The microphone clips. Turn it down, or lower --gain-db.")
        elif loudest_db < QUIET_DB:
            self._show("The microphone is very quiet. Unmute it, turn it up or raise --gain-db.")
        return heard

    async def _record(self, seconds: float, playing: Samples | None = None) -> Samples:
        blocks = []
        for start in range(0, round(seconds / BLOCK_S) * BLOCK, BLOCK):
            try:
                async with asyncio.timeout(STOPPED_S):
                    blocks.append(await self._blocks.get())
            except TimeoutError:
                raise SetupError("The microphone has stopped. Is it plugged in?") from None
            silence = np.zeros(BLOCK, np.int16)
            self._speaker.write(silence if playing is None else playing[start : start + BLOCK])
        return amplified(np.concatenate(blocks), self._settings.gain_db)


def _strength_of_tone(sound: Samples) -> float:
    spectrum = np.abs(np.fft.rfft(to_float(sound)))
    at = TONE_HZ * len(sound) // RATE
    return float(spectrum[at - 3 : at + 4].max())
