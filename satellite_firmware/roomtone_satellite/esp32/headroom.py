"""The boot self-test: how much of the processor the wake word leaves for everything else."""

import os
import time

from roomtone_satellite.esp32.timing import BLOCK_BYTES, BLOCK_MS
from roomtone_satellite.esp32.wake_word import WakeWord

ENOUGH_PERCENT = 30
ROUNDS, BLOCKS = 3, 15


def measure(wake_word: WakeWord) -> int:
    """Return a percentage, from the best round: another may have had a garbage collection in it."""
    noise = os.urandom(BLOCK_BYTES)
    best_us = min(_round_us(wake_word, noise) for _ in range(ROUNDS))
    return max(0, 100 - best_us // (10 * BLOCKS * BLOCK_MS))


def fault(percent: int) -> "str | None":
    if percent >= ENOUGH_PERCENT:
        return None
    return (
        f"The wake word leaves {percent}% of the processor, and {ENOUGH_PERCENT}% is needed. "
        'Flash a smaller model, or set wake to "hub".'
    )


def _round_us(wake_word: WakeWord, block: bytes) -> int:
    began = time.ticks_us()
    for _ in range(BLOCKS):
        wake_word.score(block)
    return time.ticks_diff(time.ticks_us(), began)
