"""From the microphone's samples to what the core wants to know of them."""

from typing import NamedTuple

import numpy as np
import soxr
from pywebrtc_audio import NoiseSuppressor

from models.audio import RATE, Samples, from_float, level_db, to_float
from models.echo import EchoCanceller
from models.running_vad import RunningVad
from models.wake_word import MicroWakeWord, OpenWakeWord, WakeWord
from satellite_firmware.linux.settings import Settings

BLOCK_MS = 20
BLOCK = RATE * BLOCK_MS // 1000


class Heard(NamedTuple):
    audio: bytes
    level_db: int  # before the automatic gain
    wake_score: float
    speech: float


def wake_word_detector(settings: Settings) -> WakeWord:
    engine = MicroWakeWord if settings.wake_engine == "micro" else OpenWakeWord
    return engine(settings.wake_word)


def amplified(samples: Samples, gain_db: float) -> Samples:
    return from_float(to_float(samples) * 10 ** (gain_db / 20)) if gain_db else samples


class Hearing:
    def __init__(self, settings: Settings) -> None:
        self.wake_word = wake_word_detector(settings)
        self._fixed_gain_db = settings.gain_db
        self.echo = EchoCanceller() if settings.echo_cancellation else None
        self._suppressor = NoiseSuppressor(RATE) if settings.noise_suppression else None
        self._vad = RunningVad()
        # The quickest quality is the only one with no delay, and an echo must not come first.
        self._to_our_rate = soxr.ResampleStream(settings.speaker_rate, RATE, 1, "float32", "QQ")
        self._played = np.zeros(BLOCK, np.int16)

    def note_played(self, samples: Samples) -> None:
        """Call this after each `hear`, with the speaker's next block."""
        if len(samples) != len(self._played):
            samples = from_float(self._to_our_rate.resample_chunk(to_float(samples)))
        # The resampler's first block is a little short.
        self._played[len(self._played) - len(samples) :] = samples

    def hear(self, microphone: Samples, gain_db: int, wants_speech: bool) -> Heard:
        sound = amplified(microphone, self._fixed_gain_db)
        if self.echo:
            sound = self.echo.clean(sound, self._played)
        if self._suppressor:
            sound = self._suppressor.process(sound)
        level = round(level_db(sound))
        sound = amplified(sound, gain_db)
        speech = 0.0
        if wants_speech:
            speech = self._vad.hear(sound)
            if self.echo:
                speech = self.echo.person_probability(speech)
        else:
            self._vad.rest()
        return Heard(sound.tobytes(), level, self.wake_word.score(sound), speech)
