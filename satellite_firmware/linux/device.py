"""The whole satellite, short of its sound card and pins."""

import logging

import numpy as np

from models.audio import RATE, Audio, Samples, level_db
from models.echo import EchoCanceller
from models.vad import FRAME_SAMPLES, SileroVad
from models.wake_word import MicroWakeWord, OpenWakeWord
from satellite_firmware.core.hub_link import HubLink
from satellite_firmware.core.satellite import Satellite
from satellite_firmware.linux.dialler import TlsDialler
from satellite_firmware.linux.identity import Identity
from satellite_firmware.linux.settings import Settings

__all__ = ["Device", "Identity", "Settings"]

log = logging.getLogger(__name__)


class Device:
    """Call everything on the event loop that `run` is on."""

    BLOCK_MS = 20

    def __init__(self, identity: Identity, settings: Settings) -> None:
        self.identity, self.settings = identity, settings
        engine = MicroWakeWord if settings.wake_engine == "micro" else OpenWakeWord
        self._wake = engine(settings.wake_word)
        self._core = Satellite(self._wake.phrase, self._wake.threshold, settings.speaker_rate)
        self._core.player.latency_ms = settings.output_latency_ms
        self._block = bytearray(2 * settings.speaker_rate * self.BLOCK_MS // 1000)
        self._played = np.zeros(RATE * self.BLOCK_MS // 1000, np.int16)
        self._echo, self._vad = EchoCanceller(), SileroVad()
        self._unjudged, self._speech = self._played[:0], 0.0

    @property
    def light(self) -> str:
        return self._core.light

    @property
    def connected(self) -> bool:
        return self._core.connected

    async def run(self) -> None:
        """Keep the link to the hub up, until cancelled."""
        dialler = TlsDialler(self.identity, self.settings.discovery)
        await HubLink(self._core, dialler, log.info).run()

    def exchange(self, microphone: Samples) -> Samples:
        """Take `BLOCK_MS` from the microphone at 16 kHz, and give as much for the speaker."""
        clean = self._echo.clean(microphone, self._played)
        if self._core.awaits_voice:
            self._unjudged = np.concatenate([self._unjudged, clean])
            if len(self._unjudged) >= FRAME_SAMPLES:
                frame, self._unjudged = np.split(self._unjudged, [FRAME_SAMPLES])
                self._speech = self._vad.speech_probability(frame)
        else:
            self._speech = 0.0
        score = self._wake.score(clean)
        self._core.hear(clean.tobytes(), round(level_db(clean)), score, self._speech)
        self._core.player.fill(memoryview(self._block))
        speaker = (np.frombuffer(self._block, "<i2") * self._core.player.gain).astype(np.int16)
        self._played = Audio(speaker, self.settings.speaker_rate).at_rate(RATE).samples
        return speaker

    def press_button(self) -> None:
        self._core.press_button()

    def set_muted(self, muted: bool) -> None:
        self._core.set_muted(muted)
