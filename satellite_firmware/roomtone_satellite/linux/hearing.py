"""From the microphone's samples to what the core wants to know of them."""

from typing import NamedTuple

import numpy as np
import soxr
from numpy.typing import NDArray
from pywebrtc_audio import NoiseSuppressor

from roomtone_models.audio import RATE, Samples, from_float, level_db, to_float
from roomtone_models.echo import EchoCanceller
from roomtone_models.running_vad import RunningVad
from roomtone_models.wake_word import OpenWakeWord, PatientWakeWord, WakeWord
from roomtone_satellite.linux.settings import Settings

BLOCK_MS = 20
BLOCK = RATE * BLOCK_MS // 1000


class Heard(NamedTuple):
    audio: bytes
    level_db: int  # before the automatic gain
    wake_score: float
    speech: float


def wake_word_detector(settings: Settings) -> WakeWord:
    engine = PatientWakeWord if settings.wake_engine == "micro" else OpenWakeWord
    return engine(settings.wake_word)


def amplified(samples: Samples, gain_db: float) -> Samples:
    return from_float(to_float(samples) * 10 ** (gain_db / 20)) if gain_db else samples


def _low_pass(rate: int) -> NDArray[np.float32]:
    """Cymbals are above what the microphone gives, and would fold down into the reference."""
    places = np.arange(-(rate // 1000), rate // 1000 + 1)  # a delay of 1 ms
    taps = np.sinc(0.9 * RATE * places / rate) * np.hamming(len(places))
    return np.asarray(taps / taps.sum(), np.float32)


class Hearing:
    def __init__(self, settings: Settings) -> None:
        self.wake_word = wake_word_detector(settings)
        self._fixed_gain_db = settings.gain_db
        self.echo = EchoCanceller() if settings.echo_cancellation else None
        self._suppressor = NoiseSuppressor(RATE) if settings.noise_suppression else None
        self._vad = RunningVad()
        # The quickest quality is the only one with no delay, and an echo must not come first.
        self._to_our_rate = soxr.ResampleStream(settings.speaker_rate, RATE, 1, "float32", "QQ")
        self._low_pass = _low_pass(settings.speaker_rate)
        self._earlier = np.zeros(len(self._low_pass) - 1, np.float32)
        self._played = np.zeros(BLOCK, np.int16)
        self._has_music = self._has_speech = False

    def note_played(self, samples: Samples, music: bool = False, speech: bool = False) -> None:
        """Call this after each `hear`, with the speaker's next block and what is in it."""
        self._has_music, self._has_speech = music, speech
        if len(samples) != len(self._played):
            wave = np.concatenate([self._earlier, to_float(samples)])
            self._earlier = wave[len(samples) :]
            audible = np.convolve(wave, self._low_pass, "valid")
            samples = from_float(self._to_our_rate.resample_chunk(audible))
        # The resampler's first block is a little short.
        self._played[len(self._played) - len(samples) :] = samples

    def hear(self, microphone: Samples, gain_db: int, wants_speech: bool) -> Heard:
        sound = amplified(microphone, self._fixed_gain_db)
        if self.echo:
            sound = self.echo.clean(sound, self._played, self._has_music, self._has_speech)
        if self._suppressor:
            sound = self._suppressor.process(sound)
        others = self.echo.without_residue(sound) if self.echo else sound
        level = round(level_db(others))
        sound = amplified(sound, gain_db)
        speech = 0.0
        if wants_speech:
            speech = self._vad.hear(amplified(others, gain_db))
            if self.echo:
                speech = self.echo.person_probability(speech)
        else:
            self._vad.rest()
        return Heard(sound.tobytes(), level, self.wake_word.score(sound), speech)
