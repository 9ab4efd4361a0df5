"""One WS2812."""

import wires


class NeoPixel:
    def __init__(self, pin, count):
        self._wired = wires.is_wired(light=pin)
        self._colour = bytes(3)

    def fill(self, colour):
        self._colour = bytes(colour)

    def write(self):
        if self._wired:
            wires.colour = self._colour
