"""A toy language in which each word is a tone, and engines that speak and understand it.

Words survive resampling and noise as real ones do, so a wrong pitch or a clipped word shows.
"""

import asyncio
import functools
import itertools
import zlib

import numpy as np

from roomtone_hub.speech.engines import Engines
from roomtone_hub.turn.words import plain
from roomtone_models.audio import RATE, Audio, from_float, level_db
from roomtone_models.transcript import Continuations, Doubt, Transcript

FRAME = 512
WORD_FRAMES = 8
WORD_S = WORD_FRAMES * FRAME / RATE
WAKE_WORD = "hey jarvis"
COUGH = "ahem"

_bins = {}


def forget_words():
    _bins.clear()


def _bin(word):
    if word not in _bins:
        assert len(_bins) < 190, "the tones have run out"
        _bins[word] = 8 + len(_bins)
    return _bins[word]


def speak(text, db=-20.0, rate=RATE):
    sounds = [_sound_of(word, _bin(word), rate) for word in plain(text).split()]
    return np.concatenate([np.zeros(0), *sounds]) * 10 ** (db / 20)


@functools.lru_cache(maxsize=512)
def _sound_of(word, at, rate):
    """Each word has its own contour of loudness, which gives a sentence its rhythm."""
    time = np.arange(round(WORD_S * rate)) / rate
    contour = np.random.default_rng(zlib.crc32(word.encode())).uniform(0.55, 1, 5)
    loudness = np.interp(time, np.linspace(0, WORD_S, 5), contour)
    return loudness * np.sin(2 * np.pi * at * RATE / FRAME * time)


def pause(seconds):
    return np.zeros(round(seconds * RATE))


def _word_in(frame):
    at = _tone_in(frame.tobytes(), frame.dtype)
    return next((word for word, its in _bins.items() if its == at), None) if at else None


@functools.lru_cache(maxsize=1024)  # the wake word's detector goes over each frame many times
def _tone_in(data, dtype):
    frame = np.frombuffer(data, dtype)
    if level_db(frame) < -55:
        return None
    spectrum = np.abs(np.fft.rfft(frame))
    is_noise = spectrum.max() < 8 * np.sort(spectrum)[len(spectrum) // 2]
    return None if is_noise else int(spectrum.argmax())


def understand(samples):
    """A word counts if most of it is there."""
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    runs = ((word, len(list(run))) for word, run in itertools.groupby(map(_word_in, frames)))
    return " ".join(word for word, length in runs if word and length >= WORD_FRAMES - 2)


class Transcriber:
    def __init__(self):
        self.takes_s = 0.12
        self.requests = []
        self.mishears = {}
        self.nearly_hears = {}  # sentences, by how many nats each is behind what it writes

    async def transcribe(self, samples, starts_with="", expect=""):
        self.requests.append(text := understand(samples))
        await asyncio.sleep(self.takes_s)
        written = self.mishears.get(text, text)
        return questionable(written, self.nearly_hears) if self.nearly_hears else written


class Scorer:
    def __init__(self, behind):
        self._behind = behind

    def score(self, sentences, expect):
        return [-self._behind.get(plain(one), 30) for one in sentences]

    def follow(self, starts, words, expect):
        likeliest = {}
        for text, nats in sorted(self._behind.items(), key=lambda pair: -pair[1]):
            some = text.split()
            likeliest |= {" ".join(some[: at + 1]): -nats for at in range(len(some))}
        continued = [
            [likeliest.get(f"{start} {word}".strip().lower(), -30) for word in words]
            for start in starts
        ]
        return Continuations(np.array(self.score(starts, expect)), np.array(continued))


def questionable(written, nearly):
    """A transcript whose audio also fits those other sentences, and no more."""
    behind = {plain(text): nats for text, nats in nearly.items()} | {plain(written): 0}
    transcript = Transcript(written)
    transcript.scorer = Scorer(behind)
    transcript.doubts = []
    for text, nats in nearly.items():
        pairs = enumerate(zip(written.split(), text.split(), strict=False), -len(written.split()))
        changes = [Doubt(at, new, nats) for at, (old, new) in pairs if plain(old) != plain(new)]
        transcript.doubts += changes[:1]
    return transcript


class Voice:
    name = "tones"

    def __init__(self):
        self.takes_s = 0.08
        self.requests = []

    async def say(self, text):
        self.requests.append(text)
        await asyncio.sleep(self.takes_s)
        return Audio(from_float(np.concatenate([np.zeros(2000), speak(text, rate=24_000)])), 24_000)


class Vad:
    def speech_probability(self, frame):
        return float(_word_in(frame) is not None)

    def reset(self):
        pass


class WakeWord:
    phrase = WAKE_WORD
    threshold = 0.5

    def __init__(self):
        self.reset()

    def score(self, samples):
        """It fires a little after the word, as the real ones do."""
        self._recent = np.concatenate([self._recent, samples])[-RATE:]
        if not self._recent.any() or level_db(self._recent) < -55:
            return 0.0
        return float(WAKE_WORD in understand(self._recent[:-2000]))

    def reset(self):
        self._recent = np.zeros(RATE, np.int16)


def engines():
    return Engines(Transcriber(), Voice(), Vad, WakeWord)
