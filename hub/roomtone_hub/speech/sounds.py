"""The sounds that the hub makes without a voice."""

import numpy as np

from roomtone_models.audio import RATE, Audio, from_float


def silence(seconds: float, rate: int = RATE) -> Audio:
    return Audio(np.zeros(round(seconds * rate), np.int16), rate)


def bell() -> Audio:
    """Three rising notes."""
    time = np.arange(RATE // 4) / RATE
    envelope = 0.4 * np.minimum(time / 0.005, 1) * np.exp(-18 * time)
    notes = [envelope * np.sin(2 * np.pi * hertz * time) for hertz in (784, 988, 1319)]
    return Audio(from_float(np.concatenate(notes)), RATE)


def cue() -> Audio:
    """One soft, low note: the reply is on its way."""
    time = np.arange(RATE // 4) / RATE
    envelope = 0.05 * np.sin(np.pi * time / time[-1]) ** 2
    return Audio(from_float(envelope * np.sin(2 * np.pi * 220 * time)), RATE)
