"""Sound in the air: floats at 16 kHz, where 1.0 is a microphone's full scale."""

import numpy as np
from numpy.typing import NDArray

from roomtone_models.audio import RATE, SILENCE_DB

Wave = NDArray[np.float32]

_FRAME = RATE // 100
_SPEECH_RANGE_DB = 35  # from a sentence's loudest vowel down to its faintest consonant
_ABOVE_FLOOR_DB = 9.5
_ALWAYS_SPEECH_DB = 20  # a clip with no pause has no floor: this close to its peak is speech
_NEVER_SPEECH_DB = -60


def gain(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def silence(seconds: float) -> Wave:
    return np.zeros(round(seconds * RATE), np.float32)


def rms_db(wave: Wave) -> float:
    return float(frame_levels_db(wave, len(wave))[0]) if len(wave) else SILENCE_DB


def frame_levels_db(wave: Wave, frame: int = _FRAME) -> Wave:
    frames = np.pad(wave, (0, -len(wave) % frame)).reshape(-1, frame)
    levels: Wave = 10 * np.log10((frames**2).mean(axis=1) + gain(SILENCE_DB) ** 2)
    return levels


def speech_span(wave: Wave) -> slice:
    """Find the first and last 10 ms that are near the loudest and clear of the noise floor."""
    levels = frame_levels_db(wave)
    peak, floor = levels.max(), np.percentile(levels, 10)
    clear_of_noise = min(floor + _ABOVE_FLOOR_DB, peak - _ALWAYS_SPEECH_DB)
    loud = np.flatnonzero(levels > max(peak - _SPEECH_RANGE_DB, clear_of_noise, _NEVER_SPEECH_DB))
    if not loud.size:
        return slice(0, len(wave))
    return slice(int(loud[0]) * _FRAME, min(int(loud[-1] + 1) * _FRAME, len(wave)))


def coloured_noise(seconds: float, random: np.random.Generator, corner_hz: float = 400) -> Wave:
    """Make noise at 0 dBFS that falls away above `corner_hz`, and repeats without a click."""
    size = round(seconds * RATE)
    slope = 1 / np.sqrt(1 + np.fft.rfftfreq(size, 1 / RATE) / corner_hz)
    noise = np.fft.irfft(np.fft.rfft(random.standard_normal(size)) * slope, size)
    return np.asarray(noise / noise.std(), np.float32)


def cough(random: np.random.Generator) -> Wave:
    """Make two bursts of breath, each with a rough voiced tail."""
    time = np.arange(round(0.28 * RATE)) / RATE
    bursts = []
    for strength in (0.2, 0.12):
        pitch_hz = random.uniform(170, 260) * (1 - time)
        voice = 2 * (np.cumsum(pitch_hz) / RATE % 1) - 1
        breath = coloured_noise(0.28, random, corner_hz=1200)
        envelope = np.minimum(time / 0.008, 1) * np.exp(-time / 0.07)
        bursts.append(strength * envelope * (breath + 1.5 * voice * np.minimum(time / 0.08, 1)))
    return np.concatenate(bursts).astype(np.float32)
