"""From the microphone's samples to what the core wants to know of them."""

from typing import NamedTuple

import numpy as np
import soxr
from pywebrtc_audio import NoiseSuppressor

from models.audio import RATE, Samples, from_float, level_db, to_float
from models.echo import EchoCanceller
from models.vad import FRAME_SAMPLES, SileroVad
from models.wake_word import MicroWakeWord, OpenWakeWord, WakeWord
from satellite_firmware.linux.settings import Settings

BLOCK_MS = 20
BLOCK = RATE * BLOCK_MS // 1000

_NOTHING = np.zeros(0, np.int16)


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
        self._vad = SileroVad()
        self._unjudged: Samples | None = None  # None while the VAD rests
        self._speech = 0.0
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
        if wants_speech:
            self._judge(sound)
        else:
            self._unjudged, self._speech = None, 0.0
        speech = self._speech * (self.echo.credence if self.echo else 1)
        return Heard(sound.tobytes(), level, self.wake_word.score(sound), speech)

    def _judge(self, sound: Samples) -> None:
        if self._unjudged is None:
            self._vad.reset()
            self._unjudged = _NOTHING
        self._unjudged = np.concatenate([self._unjudged, sound])
        if len(self._unjudged) >= FRAME_SAMPLES:
            frame, self._unjudged = np.split(self._unjudged, [FRAME_SAMPLES])
            self._speech = self._vad.speech_probability(frame)
