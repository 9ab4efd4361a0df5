"""Arithmetic on blocks of audio. A block is bytes, a bytearray or a byte view of 16-bit samples.

The viper functions keep to the rules in docs/internals/satellite.md. They check no bounds, so their
callers here do.
"""

# Viper refuses `-> None`.
# mypy: disable-error-code="no-untyped-def"

from array import array

import micropython
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from roomtone_satellite.esp32.viper import Bytes, ptr16, ptr32

SILENCE_DB = -100
MIN_GAIN_DB, MAX_GAIN_DB = -20, 60
MAX_SCALE = 31
MAX_LEVEL_BYTES = 64_000  # the sums of a longer block could overflow

_SIGN = const(0x8000)
_LOUDEST = const(32767)
_DC_BITS = const(7)  # the offset is a mean over 2**7 samples: a high-pass filter at 20 Hz
_BYTES_PER_MS = const(32)

_FLOOR_MS = const(1000)  # speech has a gap in every second or two, and a fan has none
_NOISE_SWING_DB = const(6)  # steady noise strays this far above its own quietest block
_CERTAIN_DB = const(12)  # this much further up, it is certainly more than that noise
_FALL_MS_PER_DB = const(10)  # bridges the closure before a "t" or a "k"
_LIKELIHOODS = tuple(step / _CERTAIN_DB for step in range(_CERTAIN_DB + 1))


class Conditioner:
    """At 0 dB, the microphone's full scale is that of the 16-bit samples."""

    def __init__(self, gain_db: float) -> None:
        if not MIN_GAIN_DB <= gain_db <= MAX_GAIN_DB:
            raise ValueError(f"the gain must be from {MIN_GAIN_DB} to {MAX_GAIN_DB} dB")
        self._gain = round(256 * 10 ** (gain_db / 20))
        self._limit = min(1 << 24, (_LOUDEST << 16) // self._gain)
        self._offset = array("I", [1 << 23 + _DC_BITS])

    def convert(self, raw32: "Bytes", out16: "bytearray | memoryview") -> None:
        """Turn 32-bit I2S samples into as many 16-bit ones, at the start of `out16`."""
        count = len(raw32) // 4
        if len(out16) < 2 * count:
            raise ValueError("the output is too short for these samples")
        _condition(raw32, out16, count, self._offset, self._gain, self._limit)


class Vad:
    """How far the level stands above the quietest of the last second or two.

    Any sudden sound passes for speech. That costs an upload, which the hub's detector then judges.
    """

    def __init__(self) -> None:
        self._earlier_floor_db = self._floor_db = 0
        self._floor_ms = 0
        self._held_ms = 0  # the likelihood's step, as the time that it will take to fall to none

    def hear(self, block: "Bytes", level_db: int) -> float:
        """Return the likelihood of speech, from 0 to 1. It must hear every block."""
        ms = len(block) // _BYTES_PER_MS
        self._floor_ms += ms
        if self._floor_ms > _FLOOR_MS:
            self._earlier_floor_db, self._floor_db, self._floor_ms = self._floor_db, 0, 0
        self._floor_db = min(self._floor_db, level_db)
        above_db = level_db - min(self._floor_db, self._earlier_floor_db) - _NOISE_SWING_DB
        self._held_ms = max(0, self._held_ms - ms, min(above_db, _CERTAIN_DB) * _FALL_MS_PER_DB)
        return _LIKELIHOODS[self._held_ms // _FALL_MS_PER_DB]


def level_db(block: "Bytes") -> int:
    """Return the RMS level in dBFS, without the floats that a board would have to allocate."""
    if len(block) > MAX_LEVEL_BYTES:
        raise ValueError(f"a level is measured over at most {MAX_LEVEL_BYTES} bytes")
    count = len(block) // 2
    energy: int = _log2_energy(block, count)
    if energy < 0:
        return SILENCE_DB
    octaves: int = energy - _log2(count) - (30 << 8)
    return max(SILENCE_DB, (octaves * 3083 + (1 << 17)) >> 18)  # 3.0103 dB to 256 steps


def scale(block: "bytearray | memoryview", gain: float) -> None:
    """Multiply each sample in place. One that would pass full scale stays there."""
    if not 0 <= gain <= MAX_SCALE:
        raise ValueError(f"the gain must be from 0 to {MAX_SCALE}")
    if gain != 1:
        bits = 15 if gain < 1 else 11
        _scale(block, len(block) // 2, int(gain * (1 << bits)), bits)


def _log2_energy(block: "Bytes", count: int) -> int:
    _sum_squares(block, count, _squares)
    high, low = _squares[0], _squares[1]
    if high >> 14:
        return _log2(high) + (15 << 8)
    return _log2((high << 15) + low) if high or low else -1


_squares = array("I", [0, 0])


@micropython.viper
def _condition(raw: ptr16, out: ptr16, count: int, offset: ptr32, gain: int, limit: int):
    """Works on the top 24 bits, all that these microphones fill. `gain` is in 256ths."""
    end = int(out) + (count << 1)
    recent = offset[0]
    while int(out) < end:
        sample = (raw[1] ^ _SIGN) << 8 | raw[0] >> 8
        sample -= recent >> _DC_BITS
        recent += sample
        if sample > limit:
            sample = limit
        elif sample + limit < 0:
            sample = 0 - limit
        out[0] = (sample * gain + 0x8000) >> 16
        raw = ptr16(int(raw) + 4)
        out = ptr16(int(out) + 2)
    offset[0] = recent


@micropython.viper
def _sum_squares(samples: ptr16, count: int, sums: ptr32):
    """Leave the sum in two parts: above its low 15 bits, and those."""
    end = int(samples) + (count << 1)
    high = low = 0
    while int(samples) < end:
        square = (samples[0] ^ _SIGN) - _SIGN
        square *= square
        high += square >> 15
        low += square & 0x7FFF
        samples = ptr16(int(samples) + 2)
    sums[0] = high + (low >> 15)
    sums[1] = low & 0x7FFF


@micropython.viper
def _log2(value: int) -> int:
    """In 256ths. Squaring a number doubles its logarithm, which brings up the next bit."""
    result = 14
    while value >= 1 << 15:
        value >>= 1
        result += 1
    while value < 1 << 14:
        value <<= 1
        result -= 1
    for _ in range(8):
        value = value * value >> 14
        carry = value >> 15
        value >>= carry
        result = result << 1 | carry
    return result


@micropython.viper
def _scale(samples: ptr16, count: int, gain: int, bits: int):
    end = int(samples) + (count << 1)
    half = 1 << bits - 1
    while int(samples) < end:
        sample = (((samples[0] ^ _SIGN) - _SIGN) * gain + half) >> bits
        if sample > _LOUDEST:
            sample = _LOUDEST
        elif sample < -_SIGN:
            sample = -_SIGN
        samples[0] = sample
        samples = ptr16(int(samples) + 2)
