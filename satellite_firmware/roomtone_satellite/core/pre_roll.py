"""The microphone's last moments, which are sent when it opens."""

from roomtone_protocols.wire import link
from roomtone_satellite.core.ring import Ring

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

BYTES_PER_MS = 2 * link.MICROPHONE_RATE // 1000
CHUNK_MS = 100
PRE_ROLL_MS = {
    link.WAKE_WORD: 1500,
    link.DOUBTFUL_WAKE: 1500,
    link.VOICE: 500,
    link.BUTTON: 0,
    link.FOLLOW_UP: 0,
}


class PreRoll(Ring):
    def __init__(self) -> None:
        super().__init__(max(PRE_ROLL_MS.values()) * BYTES_PER_MS)
        self._chunk = memoryview(bytearray(CHUNK_MS * BYTES_PER_MS))

    def ms_for(self, cause: str) -> int:
        return min(PRE_ROLL_MS[cause], self.size // BYTES_PER_MS)

    def chunks(self, ms: int) -> "Iterator[bytes]":
        for skip in range(self.size - ms * BYTES_PER_MS, self.size, len(self._chunk)):
            yield bytes(self._chunk[: self.copy_into(self._chunk, skip)])
