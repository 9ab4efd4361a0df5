"""This computer's time, but for the microseconds that music is played by.

On a board, one crystal drives those and the I2S bus. So here they follow the bus once it runs.
"""

import utime
import wires
from utime import *  # noqa: F403

_BLOCK_US = 20_000


def ticks_us():
    return wires.blocks * _BLOCK_US if wires.blocks else utime.ticks_us()
