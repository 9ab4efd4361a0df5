"""Synthetic people, and the recordings of real ones."""

import functools
from dataclasses import dataclass

import numpy as np
import soxr

from roomtone_models.audio import RATE, to_float
from roomtone_models.espeak import Espeak
from roomtone_models.piper import Piper
from roomtone_sim.sound import Wave, silence, speech_span

PAUSE_S = 0.4
ESPEAK = "espeak-ng "  # begins the name of one of its voices
_LEAD_IN = RATE * 3 // 10


@dataclass(frozen=True, eq=False)
class Clip:
    """A sound, and the part of it that is speech."""

    wave: Wave
    speech: slice

    @classmethod
    def of(cls, wave: Wave, speech_before_s: float | None = None) -> "Clip":
        """With `speech_before_s`, a later click or breath is not taken for speech."""
        spoken = wave if speech_before_s is None else wave[: round(speech_before_s * RATE)]
        return cls(wave, speech_span(spoken))

    def trimmed(self) -> "Clip":
        return Clip(self.wave[self.speech], slice(0, self.speech.stop - self.speech.start))

    def from_first_word(self) -> "Clip":
        """Drop a long lead-in, which a listening satellite would give up on."""
        skip = max(0, self.speech.start - _LEAD_IN)
        return Clip(self.wave[skip:], slice(self.speech.start - skip, self.speech.stop - skip))

    def then(self, other: "Clip", pause_s: float) -> "Clip":
        """Go on to `other`, with exactly `pause_s` between the words."""
        first = np.concatenate([self.wave[: self.speech.stop], silence(pause_s)])
        end = len(first) + other.speech.stop - other.speech.start
        wave = np.concatenate([first, other.wave[other.speech.start :]])
        return Clip(wave, slice(self.speech.start, end))


@dataclass(frozen=True)
class Person:
    """A Piper voice that says the same words the same way every time."""

    voice: str = "en_US-john-medium"
    speed: float = 1.0  # pitch goes with it, as with a tape

    def saying(self, text: str) -> Clip:
        """Three dots are a pause. This blocks while Piper works, the first time for each text."""
        phrases = [each.strip() for each in text.split("...") if each.strip()] or [""]
        clips = (_synthesize(self, phrase) for phrase in phrases)
        return functools.reduce(lambda said, more: said.then(more, PAUSE_S), clips)


@functools.lru_cache(maxsize=256)
def _synthesize(person: Person, text: str) -> Clip:
    audio = _voice(person.voice).synthesize(text)
    wave = np.concatenate([to_float(audio.samples), silence(0.01)])
    return Clip.of(soxr.resample(wave, audio.rate * person.speed, RATE))


@functools.cache
def _voice(name: str) -> Piper | Espeak:
    return (
        Espeak(name.removeprefix(ESPEAK)) if name.startswith(ESPEAK) else Piper(name, steady=True)
    )
