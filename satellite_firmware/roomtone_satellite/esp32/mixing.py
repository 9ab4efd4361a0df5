"""The core's arithmetic for music, in viper. Its rules are in docs/internals/satellite.md."""

# Viper refuses `-> None`.
# mypy: disable-error-code="no-untyped-def"

from array import array

import micropython
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from roomtone_satellite.core.ring import Ring
    from roomtone_satellite.esp32.viper import ptr16, ptr32

_SIGN = const(0x8000)
_LOUDEST = const(32767)
_GLIDE_OFFSET = const(1 << 24)

_plan = array("I", [0] * 5)


def mix(block: memoryview, ring: "Ring", taken: int, gain_from: int, gain_to: int) -> None:
    count = len(block) // 2
    _plan[0] = ring.capacity // 2
    _plan[1] = ring.start // 2
    _plan[2] = (taken << 16) // count
    _plan[3] = gain_from << 8
    _plan[4] = ((gain_to - gain_from) << 8) // count + _GLIDE_OFFSET
    _mix(block, count, ring.buffer, _plan)


@micropython.viper
def _mix(out: ptr16, count: int, ring: ptr16, plan: ptr32):
    """The place between two samples is in 65536ths, and the gain has 8 more bits than it needs."""
    end = int(out) + (count << 1)
    size = plan[0]
    index = plan[1]
    step = plan[2]
    gain = plan[3]
    glide = plan[4] - _GLIDE_OFFSET
    between = 0
    while int(out) < end:
        following = index + 1
        if following == size:
            following = 0
        sample = (ring[index] ^ _SIGN) - _SIGN
        sample += ((ring[following] ^ _SIGN) - _SIGN - sample) * (between >> 2) >> 14
        sample = ((sample * (gain >> 8) + 0x4000) >> 15) + (out[0] ^ _SIGN) - _SIGN
        if sample > _LOUDEST:
            sample = _LOUDEST
        elif sample < -_SIGN:
            sample = -_SIGN
        out[0] = sample
        out = ptr16(int(out) + 2)
        gain += glide
        between += step
        index += between >> 16
        between &= 0xFFFF
        if index >= size:
            index -= size
