"""A layer's numbers as the chip's kernels take them, with the proof that they fit 32 bits."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from roomtone_models.chip_wake_word.graph import Scale, Unsupported
from roomtone_models.chip_wake_word.network import Layer

DENSE_GROUP = 16  # the kernel weighs this many values at a time
SUM_ZERO = 1 << 29
HEIGHT_BITS = 23
FINE_BITS = 8


def padded(layer: Layer) -> NDArray[np.int64]:
    """Return the weights. A dense layer gets to see a few older values, and ignores them."""
    missing = 0 if layer.depthwise else -layer.weights.shape[1] % DENSE_GROUP
    return np.pad(layer.weights, ((0, 0), (missing, 0)))


def ramps(layer: Layer) -> NDArray[np.uint32]:
    """Return, for each channel, the line that takes its sum of weighed bytes to a byte."""
    # No partial sum, in either kernel, is further from SUM_ZERO than this.
    size = padded(layer).shape[1]
    if size * 255 * 128 >= SUM_ZERO:
        raise Unsupported(f"a layer weighs {size} values, and its sum could overflow 32 bits")
    channels = zip(layer.weights, layer.biases, layer.weight_scales, strict=True)
    return np.array([_ramp(layer, *channel) for channel in channels], "<u4")


def _ramp(layer: Layer, weights: NDArray[np.int64], bias: int, scale: float) -> list[int]:
    slope = Fraction(layer.input.step * scale / layer.output.step)
    if not 0 < slope < 256:
        raise Unsupported(f"a layer multiplies by {float(slope):g}, which 32 bits cannot hold")
    offset = int(bias) - layer.input.zero * int(weights.sum())
    at_zero = offset * slope + layer.output.zero + Fraction(1, 2)

    # The ramp covers the sums that can occur and that give a height from 0 to just under 256.
    # The slope is rounded down, so no height on it reaches 2**31.
    least, most = 255 * int(weights[weights < 0].sum()), 255 * int(weights[weights > 0].sum())
    start, end = (
        min(max(math.ceil((height - at_zero) / slope), least), most + 1) for height in (0, 256)
    )
    height = int((at_zero + start * slope) * 2**HEIGHT_BITS) if start < end else 0
    coarse, fine = divmod(int(slope * 2 ** (HEIGHT_BITS + FINE_BITS)), 2**FINE_BITS)
    return [SUM_ZERO + start, end - start, height, coarse, fine]


def sigmoid(logit: Scale) -> NDArray[np.uint8]:
    """Return the probability, in 256ths, for each byte that the last layer can give."""
    probabilities = (1 + np.tanh((np.arange(256) - logit.zero) * logit.step / 2)) / 2
    table: NDArray[np.uint8] = np.minimum(np.rint(probabilities * 256), 255).astype(np.uint8)
    return table
