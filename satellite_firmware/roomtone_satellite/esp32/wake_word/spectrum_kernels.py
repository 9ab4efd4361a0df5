"""From 30 ms of audio to its power spectrum, rounded as KISS FFT (BSD-3-Clause) does in 16 bits.

Signed numbers are stored with `_ZERO` added, and a complex one is a real and an imaginary part.
Every kernel keeps to the rules in docs/internals/satellite.md.
"""

# Viper refuses `-> None`.
# mypy: disable-error-code="no-untyped-def"

import micropython
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from roomtone_satellite.esp32.viper import ptr8, ptr16, ptr32

_ZERO = const(0x8000)
_HOP_BYTES = const(320)
_WINDOW_BYTES = const(960)
_POINTS = const(256)  # 512 real samples are transformed as 256 complex ones
_POINTS_BYTES = const(4 * _POINTS)

# Fractions have 15 bits. Each `_ROUND` of a stored number also takes its `_ZERO` away.
_ROUND = const(1 << 14)
_HALF = const(32767 // 2)
_HALF_ROUND = const(_ROUND - _ZERO * _HALF)
_QUARTER = const(32767 // 4)
_QUARTER_ROUND = const(_ROUND - _ZERO * _QUARTER)


@micropython.viper
def slide(audio: ptr16, block: ptr16, start: int):
    """Drop the oldest hop of `audio`, and add the one at byte `start` of `block`."""
    block = ptr16(int(block) + start)
    end = int(audio) + _HOP_BYTES
    while int(audio) < end:
        audio[0] = audio[_HOP_BYTES // 2]
        audio[_HOP_BYTES // 2] = audio[_HOP_BYTES]
        audio[_HOP_BYTES] = block[0] ^ _ZERO
        audio = ptr16(int(audio) + 2)
        block = ptr16(int(block) + 2)


@micropython.viper
def window(audio: ptr16, hann: ptr16, out: ptr16) -> int:
    """Return how many bits the result can be shifted up and still fit in 16."""
    end = int(audio) + _WINDOW_BYTES
    used = 0
    while int(audio) < end:
        sample = (audio[0] - _ZERO) * hann[0] >> 12
        out[0] = sample + _ZERO
        sign = sample >> 16
        used |= (sample ^ sign) - sign
        audio = ptr16(int(audio) + 2)
        hann = ptr16(int(hann) + 2)
        out = ptr16(int(out) + 2)
    headroom = 15
    while headroom > 0 and used > 0:
        used >>= 1
        headroom -= 1
    return headroom


@micropython.viper
def shuffle(samples: ptr16, order: ptr8, points: ptr16, headroom: int):
    """Use the headroom, and put each pair of samples where `transform` wants it."""
    end = int(order) + _POINTS
    excess = (_ZERO << headroom) - _ZERO
    while int(order) < end:
        point = ptr16(int(points) + (order[0] << 2))
        point[0] = (samples[0] << headroom) - excess
        point[1] = (samples[1] << headroom) - excess
        samples = ptr16(int(samples) + 4)
        order = ptr8(int(order) + 1)


@micropython.viper
def transform(points: ptr16, twiddles: ptr16):
    """A radix-4 FFT in place. Each pass divides by four, so nothing grows."""
    end = int(points) + _POINTS_BYTES
    gap = 4  # bytes between the four points of a butterfly
    while gap < _POINTS_BYTES:
        first = int(points)
        while first < int(points) + gap:
            b_cos, b_sin = twiddles[0] - _ZERO, twiddles[1] - _ZERO
            c_cos, c_sin = twiddles[2] - _ZERO, twiddles[3] - _ZERO
            d_cos, d_sin = twiddles[4] - _ZERO, twiddles[5] - _ZERO
            a = ptr16(first)
            while int(a) < end:
                b = ptr16(int(a) + gap)
                c = ptr16(int(b) + gap)
                d = ptr16(int(c) + gap)
                a_re = ((a[0] * _QUARTER + _QUARTER_ROUND) >> 15) + _ZERO
                a_im = ((a[1] * _QUARTER + _QUARTER_ROUND) >> 15) + _ZERO
                re = (b[0] * _QUARTER + _QUARTER_ROUND) >> 15
                im = (b[1] * _QUARTER + _QUARTER_ROUND) >> 15
                b_re = (re * b_cos - im * b_sin + _ROUND) >> 15
                b_im = (re * b_sin + im * b_cos + _ROUND) >> 15
                re = (c[0] * _QUARTER + _QUARTER_ROUND) >> 15
                im = (c[1] * _QUARTER + _QUARTER_ROUND) >> 15
                c_re = (re * c_cos - im * c_sin + _ROUND) >> 15
                c_im = (re * c_sin + im * c_cos + _ROUND) >> 15
                re = (d[0] * _QUARTER + _QUARTER_ROUND) >> 15
                im = (d[1] * _QUARTER + _QUARTER_ROUND) >> 15
                d_re = (re * d_cos - im * d_sin + _ROUND) >> 15
                d_im = (re * d_sin + im * d_cos + _ROUND) >> 15
                a[0] = a_re + c_re + b_re + d_re
                a[1] = a_im + c_im + b_im + d_im
                b[0] = a_re - c_re + b_im - d_im
                b[1] = a_im - c_im - b_re + d_re
                c[0] = a_re + c_re - b_re - d_re
                c[1] = a_im + c_im - b_im - d_im
                d[0] = a_re - c_re - b_im + d_im
                d[1] = a_im - c_im + b_re - d_re
                a = ptr16(int(d) + gap)
            twiddles = ptr16(int(twiddles) + 12)
            first += 4
        gap <<= 2


@micropython.viper
def power(points: ptr16, twiddles: ptr16, out: ptr32):
    """Untangle the real signal's bins 1 to 255, from both ends, and square them.

    By Parseval's theorem they add up to less than 2**30.
    """
    mirror = ptr16(int(points) + _POINTS_BYTES)
    for index in range(1, _POINTS // 2 + 1):
        points = ptr16(int(points) + 4)
        mirror = ptr16(int(mirror) - 4)
        re = (points[0] * _HALF + _HALF_ROUND) >> 15
        im = (points[1] * _HALF + _HALF_ROUND) >> 15
        mirror_re = (mirror[0] * _HALF + _HALF_ROUND) >> 15
        mirror_im = ((_ZERO - mirror[1]) * _HALF + _ROUND) >> 15
        even_re, even_im = re + mirror_re, im + mirror_im
        re -= mirror_re
        im -= mirror_im
        cos, sin = twiddles[0] - _ZERO, twiddles[1] - _ZERO
        odd_re = (re * cos - im * sin + _ROUND) >> 15
        odd_im = (re * sin + im * cos + _ROUND) >> 15
        re, im = (even_re + odd_re) >> 1, (even_im + odd_im) >> 1
        out[index] = re * re + im * im
        re, im = (even_re - odd_re) >> 1, (odd_im - even_im) >> 1
        out[_POINTS - index] = re * re + im * im
        twiddles = ptr16(int(twiddles) + 4)
