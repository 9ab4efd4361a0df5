"""A call with another room: how far it has got, and the other room's sound on its way out.

The hub sends sound only while someone speaks. Each stretch of it waits a moment before it plays,
to ride out the jitter of two links, so no delay outlasts the next pause.
"""

from roomtone_protocols.wire import link
from roomtone_satellite.core.ring import Ring

WAIT_MS = 70
HOLDS_MS = 240  # after a stall, the oldest is dropped
FAR_VOICE_MS = 160  # a shorter sound is no word
DEAF_AFTER_MS = 320  # longer than a detector lags, and shorter than a wake word


class Call:
    def __init__(self, rate: int) -> None:
        self.state = link.CALL_ENDED
        self.sounding = False  # in the last block
        self._rate = rate
        self._buffer = Ring(rate * HOLDS_MS // 1000 * 2)
        self._waited_ms = self._voice_ms = 0

    @property
    def is_open(self) -> bool:
        return self.state == link.CALL_OPEN

    @property
    def has_far_voice(self) -> bool:
        """Whatever is heard now may have come out of our own speaker."""
        return self.sounding and self._voice_ms >= FAR_VOICE_MS

    def add(self, audio: bytes) -> None:
        if len(audio) % 2 == 0:
            self._buffer.write(audio[-self._buffer.capacity :])

    def drop(self) -> None:
        self._buffer.keep_last(0)
        self._waited_ms, self.sounding = 0, False

    def fill(self, block: memoryview) -> int:
        """Return how many bytes of the block it has written."""
        ms = len(block) * 500 // self._rate
        count = self._buffer.copy_into(block) if self._waited_ms >= WAIT_MS else 0
        self._buffer.keep_last(self._buffer.size - count)
        if count < len(block):
            self._waited_ms = self._waited_ms + ms if self._buffer.size else 0
        self.sounding = count > 0
        self._voice_ms = max(0, min(self._voice_ms + (ms if count else -ms // 4), 2 * FAR_VOICE_MS))
        return count
