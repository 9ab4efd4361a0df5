"""Telling the people of a house apart by their voices.

The encoder hears a room and its noise almost as much as a voice. So a voiceprint has a vector for
each of several conditions, which are simulated on the speech, and the nearest of them counts.
"""

from collections.abc import Sequence

import numpy as np

from roomtone_models.audio import RATE, Samples, to_float
from roomtone_models.speaker_encoder import Floats, SpeakerEncoder, unit

# The cosine that names 1.5% of strangers in a household of four. It is from
# `python -m benchmarks speakers --fit`, on LibriSpeech readers who are not among those measured.
THRESHOLD = 0.803
EXPECTED_WITHIN = 0.1  # of the threshold, for the short answer of someone who was asked
LEAD = 0.03  # over anyone else in the house
SHORTEST_S = 0.4
SHORTEST_ENROLMENT_S = 7

_LEVEL_DB = -30  # what the encoder was trained on
_WINDOW = 2 * RATE
_ENROLMENT_WINDOWS = 8
# Whether a room is added, and the noise: how many dB under the voice, and its fall in dB an octave.
_CONDITIONS = (
    (False, None),
    (True, None),
    (False, (18, 3)),
    (False, (10, 1)),
    (False, (10, 3)),
    (False, (10, 5)),
    (True, (12, 3)),
)


class TalkerRecogniser:
    """Any thread may call it."""

    def __init__(self) -> None:
        self._encoder = SpeakerEncoder()
        self.name = self._encoder.name

    def voiceprint(self, speech: Samples) -> bytes | None:
        if len(speech) < SHORTEST_ENROLMENT_S * RATE:
            return None
        random, windows = np.random.default_rng(0), _windows(speech, _ENROLMENT_WINDOWS)
        vectors = []
        for in_a_room, noise in _CONDITIONS:
            heard = [_in_a_room(one, random) for one in windows] if in_a_room else windows
            heard = [_in_noise(one, *noise, random) for one in heard] if noise else heard
            vectors.append(self._embedding(heard))
        return np.array(vectors, "<f4").tobytes()

    def identify(
        self, speech: Samples, voiceprints: Sequence[tuple[str, bytes]], expected: str | None = None
    ) -> str | None:
        return named(self.scores(speech, voiceprints), expected)

    def scores(self, speech: Samples, voiceprints: Sequence[tuple[str, bytes]]) -> dict[str, float]:
        """How like each person it sounds. Someone may have several voiceprints."""
        if len(speech) < SHORTEST_S * RATE:
            return {}
        heard = self._embedding(_windows(speech, -(-len(speech) // _WINDOW)))
        scores: dict[str, float] = {}
        for name, voiceprint in voiceprints:
            vectors = np.frombuffer(voiceprint, "<f4").reshape(-1, len(heard))
            scores[name] = max(scores.get(name, 0), float((vectors @ heard).max()))
        return scores

    def _embedding(self, windows: Sequence[Floats]) -> Floats:
        spectrograms = [self._encoder.spectrogram(_at_level(one, _LEVEL_DB)) for one in windows]
        return unit(self._encoder.embed(np.array(spectrograms)).mean(axis=0))


def named(scores: dict[str, float], expected: str | None = None) -> str | None:
    """The best match, if it is good enough and well ahead of the next."""
    if not scores:
        return None
    best = max(scores, key=scores.__getitem__)
    rival = max((score for name, score in scores.items() if name != best), default=0)
    least = THRESHOLD - EXPECTED_WITHIN * (best == expected)
    return best if scores[best] >= max(least, rival + LEAD) else None


def _windows(speech: Samples, count: int) -> list[Floats]:
    starts = np.linspace(0, max(len(speech) - _WINDOW, 0), count).astype(int)
    return [to_float(speech[start : start + _WINDOW]) for start in starts]


def _at_level(wave: Floats, level_db: float) -> Floats:
    return np.asarray(wave * 10 ** (level_db / 20) / max(float(wave.std()), 1e-6), np.float32)


def _in_a_room(wave: Floats, random: np.random.Generator) -> Floats:
    """A direct sound, and weaker reflections that die away by 60 dB."""
    length = int(random.uniform(0.2, 0.6) * RATE)
    response = random.standard_normal(length) * np.logspace(0, -3, length)
    response[0] = np.linalg.norm(response) * 10 ** (random.uniform(3, 12) / 20)
    size = len(wave) + length
    mixed = np.fft.irfft(np.fft.rfft(wave, size) * np.fft.rfft(response, size), size)
    return mixed[: len(wave)].astype(np.float32)


def _in_noise(wave: Floats, under_db: float, fall_db: float, random: np.random.Generator) -> Floats:
    """Its colour and its loudness waver, as those of real noise do."""

    def wavering(count: int) -> Floats:
        db = np.interp(np.linspace(0, 11, count), np.arange(12), random.normal(0, 4, 12))
        return np.asarray(10 ** (db / 20), np.float32)

    octaves = np.log2(np.maximum(np.fft.rfftfreq(len(wave), 1 / RATE), 100))
    colour = 10 ** (-fall_db * octaves / 20) * wavering(len(octaves))
    noise = np.fft.irfft(np.fft.rfft(random.standard_normal(len(wave))) * colour, len(wave))
    noise = (noise / noise.std() * wavering(len(wave))).astype(np.float32)
    return _at_level(wave, _LEVEL_DB) + _at_level(noise, _LEVEL_DB - under_db)
