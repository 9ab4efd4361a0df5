"""The core's arithmetic for music, on numpy."""

import numpy as np

from roomtone_protocols.wire.link import MUSIC_FULL_GAIN
from roomtone_satellite.core.ring import Ring


def mix(block: memoryview, ring: Ring, taken: int, gain_from: int, gain_to: int) -> None:
    target = np.frombuffer(block, "<i2")
    places, count = np.arange(taken + 1), len(target)
    source = np.frombuffer(ring.buffer, "<i2").take(ring.start // 2 + places, mode="wrap")
    if taken == count and gain_from == gain_to:  # nearly always
        music = source[:count] * (gain_to / MUSIC_FULL_GAIN)
    else:
        progress = np.arange(count) / count
        gain = (gain_from + (gain_to - gain_from) * progress) / MUSIC_FULL_GAIN
        music = np.interp(progress * taken, places, source) * gain
    target[:] = np.rint(target + music).clip(-32768, 32767)
