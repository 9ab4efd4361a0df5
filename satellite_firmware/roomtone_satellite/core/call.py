"""A call with another room: how far it has got, its chimes, and the other room's sound.

The hub sends sound only while someone speaks. Each stretch of it plays once there is enough to ride
out the jitter of two links, and what comes later still plays as it comes. So the delay grows only
as far as it must, and never outlasts the next pause.
"""

from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event
from roomtone_satellite.core import chimes
from roomtone_satellite.core.ring import Ring

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

RING_EVERY_MS = 3000
START_WITH_MS = 60  # or after waiting as long
STRETCH_ENDS_MS = 100
HOLDS_MS = 240  # after a stall, the oldest is dropped
FAR_VOICE_MS = 160  # a shorter sound is no word
DEAF_AFTER_MS = 320  # longer than a detector lags, and shorter than a wake word


class Call:
    def __init__(
        self, rate: int, send: "Callable[[Event], None]", chime: "Callable[[bytes], None]"
    ) -> None:
        self.state = link.CALL_ENDED
        self.sounding = False  # in the last block
        self._rate, self._send, self._chime = rate, send, chime
        self._call_chime, self._hang_up_chime = chimes.call(rate), chimes.hang_up(rate)
        self._chime_in_ms: int | None = None  # while one is due
        self._buffer = Ring(rate * HOLDS_MS // 1000 * 2)
        self._waited_ms = self._voice_ms = 0
        self._dry_ms = STRETCH_ENDS_MS

    @property
    def is_open(self) -> bool:
        return self.state == link.CALL_OPEN

    @property
    def is_under_way(self) -> bool:
        return self.state != link.CALL_ENDED

    @property
    def is_announced(self) -> bool:
        """Nobody is heard before the chime has told them of the call."""
        return self.is_open and self._chime_in_ms is None

    @property
    def has_far_voice(self) -> bool:
        """Whatever is heard now may have come out of our own speaker."""
        return self.sounding and self._voice_ms >= FAR_VOICE_MS

    def follow_hub(self, state: object, muted: bool) -> None:
        if state not in (link.CALL_CALLING, link.CALL_RINGING, link.CALL_OPEN):
            self._enter(link.CALL_ENDED)
        elif muted:
            self._send(Event(link.HANG_UP))
        else:
            self._enter(str(state))

    def press_button(self) -> None:
        if self.state == link.CALL_RINGING:
            self._send(Event(link.ANSWER))
        else:
            self.hang_up()

    def hang_up(self) -> None:
        if self.is_under_way:
            self._send(Event(link.HANG_UP))
            self._enter(link.CALL_ENDED)

    def pass_time(self, ms: int, speaker_is_free: bool) -> None:
        """A chime waits for the speaker, as a reply would cut it off."""
        if self._chime_in_ms is None:
            return
        self._chime_in_ms = max(0, self._chime_in_ms - ms)
        if not self._chime_in_ms and speaker_is_free:
            self._chime(self._call_chime)
            self._chime_in_ms = None if self.is_open else RING_EVERY_MS

    def add(self, audio: bytes) -> None:
        if len(audio) % 2 == 0:
            self._buffer.write(audio[-self._buffer.capacity :])

    def drop(self) -> None:
        self._buffer.keep_last(0)
        self._waited_ms, self._dry_ms, self.sounding = 0, STRETCH_ENDS_MS, False

    def fill(self, block: memoryview) -> int:
        """Return how many bytes of the block it has written."""
        ms = len(block) * 500 // self._rate
        has_enough = max(self._waited_ms, self._buffer.size * 500 // self._rate) >= START_WITH_MS
        count = self._buffer.copy_into(block) if has_enough or self._dry_ms < STRETCH_ENDS_MS else 0
        self._buffer.keep_last(self._buffer.size - count)
        self._waited_ms = self._waited_ms + ms if self._buffer.size and not count else 0
        self._dry_ms = 0 if count else min(self._dry_ms + ms, STRETCH_ENDS_MS)
        self.sounding = count > 0
        self._voice_ms = max(0, min(self._voice_ms + (ms if count else -ms // 4), 2 * FAR_VOICE_MS))
        return count

    def _enter(self, state: str) -> None:
        if self.is_open:
            self._chime(self._hang_up_chime)
        self.state = state
        self.drop()
        self._chime_in_ms = 0 if state in (link.CALL_RINGING, link.CALL_OPEN) else None
