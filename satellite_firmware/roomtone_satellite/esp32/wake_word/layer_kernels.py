"""The network's arithmetic. Values and weights are bytes: a model's int8, with 128 added.

All keep to the rules in docs/internals/satellite.md. The converter proves, for each channel,
that no input can take a sum past 31 bits.
"""

# Viper refuses `-> None`.
# mypy: disable-error-code="no-untyped-def"

import micropython
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from roomtone_satellite.esp32.viper import ptr8, ptr32

_SUM_ZERO = const(1 << 29)  # is added to a sum, so that none is negative


@micropython.viper
def fill(values: ptr8, count: int, value: int):
    for index in range(count):
        values[index] = value


@micropython.viper
def remember(history: ptr8, source: ptr8, size: int, count: int) -> int:
    """Slide `count` new values into the end of `history`, and return the sum of all `size`."""
    total = 0
    end = int(history) + size - count
    while int(history) < end:
        history[0] = history[count]
        total += history[0]
        history = ptr8(int(history) + 1)
    end += count
    while int(history) < end:
        history[0] = source[0]
        total += source[0]
        history = ptr8(int(history) + 1)
        source = ptr8(int(source) + 1)
    return total


@micropython.viper
def dense(w: ptr8, x: ptr8, size: int, total: int, sums: ptr32, channels: int):
    """Weigh all of `x`, a multiple of 16 values that add up to `total`, once for each channel.

    The board spends most of its time here. Only the first two variables get registers, and a
    constant index is free, hence the order of the arguments and the long sum.
    """
    start = int(x)
    end = start + size
    for channel in range(channels):
        weighed = _SUM_ZERO - (total << 7)
        x = ptr8(start)
        while int(x) < end:
            weighed = (
                w[0] * x[0] + w[1] * x[1] + w[2] * x[2] + w[3] * x[3]
                + w[4] * x[4] + w[5] * x[5] + w[6] * x[6] + w[7] * x[7]
                + w[8] * x[8] + w[9] * x[9] + w[10] * x[10] + w[11] * x[11]
                + w[12] * x[12] + w[13] * x[13] + w[14] * x[14] + w[15] * x[15]
                + weighed
            )  # fmt: skip
            w = ptr8(int(w) + 16)
            x = ptr8(int(x) + 16)
        sums[channel] = weighed


@micropython.viper
def depthwise(w: ptr8, history: ptr8, taps: int, source: ptr8, sums: ptr32, channels: int):
    """Slide each channel's new value into its own run of `taps`, and weigh that run."""
    for channel in range(channels):
        weighed = _SUM_ZERO
        newest = int(history) + taps - 1
        while int(history) < newest:
            history[0] = history[1]
            weighed = (w[0] - 128) * history[0] + weighed
            w = ptr8(int(w) + 1)
            history = ptr8(int(history) + 1)
        history[0] = source[channel]
        sums[channel] = (w[0] - 128) * history[0] + weighed
        w = ptr8(int(w) + 1)
        history = ptr8(int(history) + 1)


@micropython.viper
def rescale(sums: ptr32, ramps: ptr32, out: ptr8, channels: int):
    """Turn sums into bytes, along each channel's ramp from 0 to 255.

    A ramp is the sum where it starts, its length, its height there in 23 bits, its slope in 23
    bits, and the next 8 bits of the slope.
    """
    for channel in range(channels):
        along = sums[channel] - ramps[0]
        if along < 0:
            out[channel] = 0
        elif along >= ramps[1]:
            out[channel] = 255
        else:
            out[channel] = (along * ramps[3] + (along >> 8) * ramps[4] + ramps[2]) >> 23
        ramps = ptr32(int(ramps) + 20)
