"""Hi-Link LD2410, B and C: a radar that notices people, even still ones.

It sends about ten frames a second unasked, so nothing is ever written to it.
"""

import struct

from roomtone_satellite.sensors.bus import Faulty, poll

TYPE_CHECKING = False
if TYPE_CHECKING:
    from roomtone_satellite.sensors.bus import Uart

BAUD = 256_000
HEADER, FOOTER = b"\xf4\xf3\xf2\xf1", b"\xf8\xf7\xf6\xf5"
MOVING, STILL = 1, 2
MAX_CM = 1000
MIN_BODY_BYTES = 13
MAX_FRAME_BYTES = 64  # engineering mode has the longest
READ_BYTES = 512
SILENT_AFTER_MS = 3000


class Ld2410:
    name = "LD2410"
    period_ms = 250

    def __init__(self, uart: "Uart") -> None:
        self._uart = uart
        self._unread = b""

    async def start(self) -> None:
        self._uart.read(READ_BYTES)  # whatever is waiting is old
        self._unread = b""

    async def read(self) -> "dict[str, float]":
        self._heard = False
        try:
            return await poll(self._newest, 100, SILENT_AFTER_MS)
        except Faulty:
            if self._heard:
                raise Faulty(f"it sends no frames at {BAUD} baud") from None
            raise OSError("nothing arrives") from None

    def _newest(self) -> "dict[str, float] | None":
        arrived = self._uart.read(READ_BYTES)
        if not arrived:
            return None
        self._heard = True
        *frames, rest = (self._unread + arrived).split(FOOTER)
        self._unread = rest[-MAX_FRAME_BYTES:]
        for frame in reversed(frames):
            if values := _decode(frame):
                return values
        return None


def _decode(frame: bytes) -> "dict[str, float] | None":
    """There is no checksum, so every fixed byte is checked."""
    _, header, frame = frame.rpartition(HEADER)
    body = frame[2:]
    if not header or not MIN_BODY_BYTES <= len(body) == int.from_bytes(frame[:2], "little"):
        return None
    mode, head, state, moving_cm, _, still_cm = struct.unpack_from("<BBBHBH", body)
    cm = moving_cm if state & MOVING else still_cm if state & STILL else 0
    if mode not in (1, 2) or (head, body[-2]) != (0xAA, 0x55):
        return None
    if state > MOVING | STILL or cm > MAX_CM:
        return None
    return {"presence": 1 if state else 0, "distance": cm}
