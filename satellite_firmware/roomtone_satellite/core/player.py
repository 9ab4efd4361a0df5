"""What comes out of the speaker: one reply at a time, or else a chime, or else a call.

A reply starts with its first chunk. The hub sends far ahead of real time, so the buffer that rides
out bad Wi-Fi fills while the reply plays, and nobody waits for it.
"""

from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event, ProtocolError
from roomtone_satellite.core.call import Call
from roomtone_satellite.core.ring import Ring, silence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

DEFAULT_VOLUME = 70
REFILL_MS = 200  # after running dry: one gap is easier on the ear than a stutter
STARVED_MS = 30_000  # a language model may think this long between two sentences


class Reply:
    def __init__(self, number: int, talk_over: bool, then: "str | None", names_us: bool) -> None:
        self.number = number
        self.talk_over = talk_over
        self.then = then
        self.names_us = names_us  # its text has the wake word in it
        self.paused = False
        self.complete = False  # all of it has arrived
        self.played_bytes = 0
        self.reported_ms = 0
        self.dry_ms = 0  # since any of it last went to the speaker


class Player:
    def __init__(
        self, rate: int, send: "Callable[[Event], None]", drained: "Callable[[Reply], None]"
    ) -> None:
        self.rate = rate
        self.latency_ms = 0  # from `fill` to the air
        self.volume = DEFAULT_VOLUME
        self.least_volume = 0  # an alarm must be heard
        self.reply: Reply | None = None
        self.call = Call(rate, send, self.chime)
        self.chimed: bytes | None = None  # the chime that the last block came from
        self._send, self._drained = send, drained
        self._buffer = Ring(self._bytes(2 * link.MAX_LEAD_MS))
        self._chime = b""
        self._chime_at = 0

    @property
    def gain(self) -> float:
        """What the board multiplies each sample by. Squared, as loudness is not linear."""
        return (max(self.volume, self.least_volume) / 100) ** 2

    @property
    def speaking(self) -> bool:
        return self.reply is not None and not self.reply.paused

    @property
    def is_free(self) -> bool:
        return self.reply is None and self._chime_at >= len(self._chime)

    def start(self, reply: Reply) -> None:
        self.flush()
        self.reply = reply

    def add(self, audio: bytes) -> None:
        if self._buffer.size + len(audio) > self._buffer.capacity:
            raise ProtocolError(f"it sent speech more than {link.MAX_LEAD_MS} ms ahead")
        self._buffer.write(audio)

    def pause(self) -> None:
        if self.reply:
            self.reply.paused = True
            self._report(link.POSITION, self.reply)

    def flush(self) -> None:
        if self.reply:
            self._report(link.PLAYED, self.reply)
        self.reply = None
        self._buffer.keep_last(0)

    def chime(self, sound: bytes) -> None:
        self._chime, self._chime_at = sound, 0

    def fill(self, block: memoryview) -> None:
        """Write the speaker's next block, at full volume."""
        self.chimed = None
        count = self._fill_from(self.reply, block) if self.reply and self.speaking else 0
        if count:
            self._chime = b""  # a reply never waits for a chime
        elif self._chime_at < len(self._chime):
            count = min(len(block), len(self._chime) - self._chime_at)
            block[:count] = memoryview(self._chime)[self._chime_at : self._chime_at + count]
            self._chime_at += count
            self.chimed = self._chime
        if count or self.reply:
            self.call.drop()
        else:
            count = self.call.fill(block)
        silence(block[count:])

    def _fill_from(self, reply: Reply, block: memoryview) -> int:
        ran_dry = reply.played_bytes and 0 < reply.dry_ms < REFILL_MS and not reply.complete
        refilling = ran_dry and self._buffer.size < self._bytes(REFILL_MS)
        count = 0 if refilling else self._buffer.copy_into(block)
        if count:
            self._buffer.keep_last(self._buffer.size - count)
            reply.played_bytes += count
            reply.dry_ms = 0
            if self._ms(reply.played_bytes) - reply.reported_ms >= link.POSITION_EVERY_MS:
                self._report(link.POSITION, reply)
        elif reply.complete and reply.dry_ms >= self.latency_ms:
            self.flush()
            self._drained(reply)
        elif reply.dry_ms >= STARVED_MS:
            self.flush()
        else:
            reply.dry_ms += self._ms(len(block))
        return count

    def _report(self, kind: str, reply: Reply) -> None:
        reply.reported_ms = self._ms(reply.played_bytes)
        self._send(Event(kind, {"reply": reply.number, "ms": reply.reported_ms}))

    def _bytes(self, ms: int) -> int:
        return self.rate * ms // 1000 * 2

    def _ms(self, count: int) -> int:
        return count * 500 // self.rate
