"""Telling the people of a house apart by their voices.

The encoder hears a room and its noise almost as much as a voice. So many rooms and noises are
simulated on the speech. A voiceprint is the mean of their vectors, and the directions in which they
differ most, which then count for less.
"""

from collections.abc import Sequence
from itertools import cycle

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
_ENROLMENT_WINDOWS = 60
# Whether a room is added, and whether noise is. The windows take turns.
_CONDITIONS = ((False, False), (True, False), (True, False), (False, True), (True, True))
_DIRECTIONS = 15
_HARMLESS_VARIANCE = 0.02  # a direction with much less than this counts in full


class TalkerRecogniser:
    """Any thread may call it."""

    def __init__(self) -> None:
        self._encoder = SpeakerEncoder()
        self.name = self._encoder.name

    def voiceprint(self, speech: Samples) -> bytes | None:
        if len(speech) < SHORTEST_ENROLMENT_S * RATE:
            return None
        random, heard = np.random.default_rng(0), []
        windows = _windows(speech, _ENROLMENT_WINDOWS)
        for window, (in_a_room, in_noise) in zip(windows, cycle(_CONDITIONS)):
            echoing = _in_a_room(window, random) if in_a_room else window
            heard.append(_in_noise(echoing, random) if in_noise else echoing)
        vectors = self._embeddings(heard)
        mean = vectors.mean(axis=0)
        _, spreads, directions = np.linalg.svd(vectors - mean, full_matrices=False)
        kept = (1 + spreads**2 / len(vectors) / _HARMLESS_VARIANCE) ** -0.5
        nuisances = (np.sqrt(1 - kept)[:, None] * directions)[:_DIRECTIONS]
        return np.vstack([mean, nuisances]).astype("<f4").tobytes()

    def identify(
        self, speech: Samples, voiceprints: Sequence[tuple[str, bytes]], expected: str | None = None
    ) -> str | None:
        return named(self.scores(speech, voiceprints), expected)

    def scores(self, speech: Samples, voiceprints: Sequence[tuple[str, bytes]]) -> dict[str, float]:
        """How like each person it sounds. Someone may have several voiceprints."""
        if len(speech) < SHORTEST_S * RATE:
            return {}
        heard = self._embeddings(_windows(speech, -(-len(speech) // _WINDOW))).mean(axis=0)
        scores: dict[str, float] = {}
        for name, voiceprint in voiceprints:
            rows = np.frombuffer(voiceprint, "<f4").reshape(-1, len(heard))
            pair, nuisances = np.stack([rows[0], heard]), rows[1:]
            theirs, this = unit(pair - pair @ nuisances.T @ nuisances)
            scores[name] = max(scores.get(name, 0), float(theirs @ this))
        return scores

    def _embeddings(self, windows: Sequence[Floats]) -> Floats:
        spectrograms = [self._encoder.spectrogram(_at_level(one, _LEVEL_DB)) for one in windows]
        return self._encoder.embed(np.array(spectrograms))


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
    response[0] = np.linalg.norm(response) * 10 ** (random.uniform(0, 9) / 20)
    size = 1 << (len(wave) + length).bit_length()
    mixed = np.fft.irfft(np.fft.rfft(wave, size) * np.fft.rfft(response, size), size)
    return mixed[: len(wave)].astype(np.float32)


def _in_noise(wave: Floats, random: np.random.Generator) -> Floats:
    """Its colour and its loudness waver, as those of real noise do."""

    def wavering(count: int) -> Floats:
        db = np.interp(np.linspace(0, 11, count), np.arange(12), random.normal(0, 4, 12))
        return np.asarray(10 ** (db / 20), np.float32)

    under_db, fall_db = random.uniform(6, 18), random.uniform(1, 5)  # the fall is for an octave
    octaves = np.log2(np.maximum(np.fft.rfftfreq(len(wave), 1 / RATE), 100))
    colour = 10 ** (-fall_db * octaves / 20) * wavering(len(octaves))
    noise = np.fft.irfft(np.fft.rfft(random.standard_normal(len(wave))) * colour, len(wave))
    noise = (noise / noise.std() * wavering(len(wave))).astype(np.float32)
    return _at_level(wave, _LEVEL_DB) + _at_level(noise, _LEVEL_DB - under_db)
