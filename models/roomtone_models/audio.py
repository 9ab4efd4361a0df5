"""Sound in memory: 16-bit mono samples."""

import math
from dataclasses import dataclass

import numpy as np
import soxr
from numpy.typing import NDArray

Samples = NDArray[np.int16]

RATE = 16_000  # of everything that listens
FULL_SCALE = 32768
SILENCE_DB = -100.0


@dataclass(frozen=True, eq=False)
class Audio:
    samples: Samples
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def at_rate(self, rate: int) -> "Audio":
        if rate == self.rate:
            return self
        return Audio(from_float(soxr.resample(to_float(self.samples), self.rate, rate)), rate)


def to_float(samples: Samples) -> NDArray[np.float32]:
    return samples.astype(np.float32) / np.float32(FULL_SCALE)


def from_float(wave: NDArray[np.floating]) -> Samples:
    samples: Samples = np.clip(np.rint(wave * FULL_SCALE), -FULL_SCALE, FULL_SCALE - 1).astype(
        "<i2"
    )
    return samples


def level_db(samples: Samples) -> float:
    """Return the RMS level in dBFS."""
    wave = to_float(samples)
    power = float(wave @ wave) / max(len(wave), 1)
    return 10 * math.log10(power) if power else SILENCE_DB
