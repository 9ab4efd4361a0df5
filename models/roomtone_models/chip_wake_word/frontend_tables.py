"""The tables of the chip's front end, which a board's own floats are too short to work out.

The settings are microWakeWord's, for TensorFlow Lite Micro's audio front end (Apache-2.0).
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roomtone_models.audio import RATE
from roomtone_models.chip_wake_word.graph import Scale

BANDS = 40
WINDOW_SAMPLES = 480
FFT_SAMPLES = 512
LOWEST_HZ, HIGHEST_HZ = 125, 7500
FIRST_BIN = 5
PCAN_STRENGTH, PCAN_OFFSET = 0.95, 80
FEATURE_STEP = 0.0390625  # the models' input, for each 64th of a natural logarithm
LOG_ENTRIES = 8192


def build(features: Scale) -> dict[str, NDArray[Any]]:
    angles = np.float32(2 * np.pi / WINDOW_SAMPLES) * (np.arange(WINDOW_SAMPLES, dtype="f4") + 0.5)
    hann = 0.5 - 0.5 * np.cos(angles.astype("f8")).astype("f4")  # single, as the original is
    points = FFT_SAMPLES // 2
    butterflies = [(k, 4 * size) for size in (1, 4, 16, 64) for k in range(size)]
    return {
        "hann": _rounded(hann * 4096).astype("<u2"),
        "order": np.arange(points, dtype=np.uint8).reshape(4, 4, 4, 4).T.ravel(),
        "twiddles": _twiddles([k * arm / size for k, size in butterflies for arm in (1, 2, 3)]),
        "real_twiddles": _twiddles(np.arange(1, points // 2 + 1) / FFT_SAMPLES + 0.25),
        "mel": _mel_shares(),
        "gains": _signed([_gain_curve(octave) for octave in range(32)]),
        "logs": _logs(features),
    }


def _rounded(values: ArrayLike) -> NDArray[np.int64]:
    return np.floor(np.add(values, 0.5)).astype(np.int64)


def _signed(values: ArrayLike) -> NDArray[np.uint16]:
    return np.add(values, 0x8000).astype("<u2")


def _twiddles(turns: ArrayLike) -> NDArray[np.uint16]:
    angles = np.multiply(turns, -2 * np.pi)
    return _signed(_rounded(32767 * np.stack([np.cos(angles), np.sin(angles)], axis=1)))


def _mel(hz: ArrayLike) -> NDArray[np.float32]:
    return (1127 * np.log1p(np.divide(hz, 700))).astype(np.float32)


def _mel_shares() -> NDArray[np.uint16]:
    """In single precision, as the original is."""
    low, high = _mel([LOWEST_HZ, HIGHEST_HZ])
    peaks = low + (high - low) / (BANDS + 1) * np.arange(BANDS + 2, dtype=np.float32)
    bins = _mel(np.arange(FIRST_BIN, FFT_SAMPLES // 2) * RATE / FFT_SAMPLES)
    table: list[int] = []
    for below, above in pairwise(peaks):
        between = bins[(below < bins) & (bins <= above)]
        table += [len(between), *_rounded((above - between) / (above - below) * 4096)]
    return np.array(table, "<u2")


def _gain_curve(octave: int) -> list[int]:
    """Return the parabola through the gains at the start, middle and end of an octave of noise."""
    lowest = (1 << octave) >> 1
    noise = np.array([lowest, lowest + (lowest >> 1), 2 * lowest]) / 128
    start, middle, end = _rounded(2**21 * (noise + PCAN_OFFSET) ** -PCAN_STRENGTH).tolist()
    slope = 4 * (middle - start) - (end - start)
    return [start, slope, end - start - slope]


def _logs(features: Scale) -> NDArray[np.uint8]:
    logs = _rounded(64 * np.log(np.maximum(8 * np.arange(LOG_ENTRIES), 1)))
    steps = np.rint(logs * FEATURE_STEP / features.step) + features.zero
    table: NDArray[np.uint8] = np.clip(steps, 0, 255).astype(np.uint8)
    return table
