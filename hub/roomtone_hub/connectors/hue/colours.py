"""Colours as a Hue bridge has them: points on the CIE 1931 chart, by the sRGB primaries."""

import colorsys

import numpy as np

from roomtone_hub.home.devices import Colour

_RGB_TO_XYZ = np.array(
    [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
)
_GAMMA = 2.2


def to_xy(colour: Colour) -> tuple[float, float]:
    """The bridge moves a point that a bulb cannot show to the nearest that it can."""
    rgb = np.array(colorsys.hsv_to_rgb(colour.hue / 360, colour.saturation / 100, 1))
    xyz = _RGB_TO_XYZ @ rgb**_GAMMA
    x, y, _ = (xyz / xyz.sum()).round(4).tolist()
    return x, y


def from_xy(x: float, y: float) -> Colour:
    linear = np.linalg.solve(_RGB_TO_XYZ, [x, y, 1 - x - y]).clip(0)
    hue, saturation, _ = colorsys.rgb_to_hsv(*(linear ** (1 / _GAMMA)).tolist())
    return Colour(round(hue * 360) % 360, round(saturation * 100))
