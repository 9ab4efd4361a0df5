"""Music, played at the time that the hub has stamped on it (docs/internals/satellite.md).

The stamps are on this satellite's own clock. Times are in microseconds and gains in 32768ths, and
all stay small integers, so that playing allocates nothing on a board.
"""

from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event, ProtocolError
from roomtone_satellite.core.fields import number
from roomtone_satellite.core.ring import Ring
from roomtone_satellite.core.stopwatch import ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    # Stretch so many samples from the start of the ring over the block, and add them to it with a
    # gain that glides from one value to the other. It may look at one sample more.
    Mix = Callable[[memoryview, Ring, int, int, int], None]

BLOCK_US = 20_000
HOLDS_MS = link.MUSIC_LEAD_MS + 1000
FULL, DUCKED, SILENT = 100, 10, 0  # percent of the amplitude
RISE_PER_BLOCK = 4  # it dips within one block, and comes back over half a second
WINDOW_BLOCKS = 25
JUMP_US = 20_000  # a smaller error is steered out, unheard
STRETCH_ONE_IN = 300  # at most, which bends the pitch by 6 cents

_HALF_WRAP = link.CLOCK_WRAP_US // 2
_WRAP_MASK = link.CLOCK_WRAP_US - 1


class Music:
    """Its `fill` takes blocks of `BLOCK_US`."""

    def __init__(self, rate: int, mix: "Mix", send: "Callable[[Event], None]") -> None:
        self.clock = ticks_us
        self.sounding = False  # in the last block
        self._mix, self._send = mix, send
        self._block = rate // (1_000_000 // BLOCK_US)  # samples
        self._buffer = Ring(rate * HOLDS_MS // 1000 * 2)
        self._last_block = Ring(2 * (self._block + 1))  # of what was dropped, to fade it out
        self._take: int | None = None
        self._refused_take: int | None = None
        self._ends_at = 0  # when the buffer's end is due in the air
        self._hub_gain = self._gain = 0
        self._level = FULL
        self._in_step = False
        self._window = self._least_late = 0
        self._behind = self._owed = 0  # samples, and shares of one

    def receive(self, event: Event) -> None:
        if event.type == link.CLOCK:
            answer = {"probe": number(event, "probe"), "us": self.clock() & _WRAP_MASK}
            self._send(Event(link.CLOCK, answer))
        elif event.type == link.MUSIC_STOP:
            self._stop()
        elif number(event, "take") != self._refused_take:
            self._add(event)

    def pause(self) -> None:
        """Fall silent now, however slow the link is, and have the hub pause the other rooms."""
        if self._take is not None:
            self._refused_take = self._take
            self._stop()
        self._send(Event(link.MUSIC_PAUSE))  # music may be about to start

    def link_down(self) -> None:
        self._refused_take = None
        self._stop()

    def fill(self, block: memoryview, in_air_after_us: int, volume: int, level: int) -> None:
        """Add the music to the block. Ducking's `level` and the `volume` never meet but here."""
        self._level = min(level, self._level + RISE_PER_BLOCK)
        gain = self._hub_gain * volume // 100 * volume // 100 * self._level // FULL
        gain_before, self._gain = self._gain, 0
        if self._last_block.size:
            self._mix(block, self._last_block, self._block, gain_before, 0)
            self._last_block.keep_last(0)
        elif taken := self._samples_due(in_air_after_us):
            if self._buffer.size < 2 * (taken + 2 * self._block):
                self._in_step = False  # about to run dry
            self._gain = gain if self._in_step else 0
            self._mix(block, self._buffer, taken, gain_before, self._gain)
            self._drop(taken)
        self.sounding = gain_before > 0 or self._gain > 0

    def _add(self, chunk: Event) -> None:
        take, audio = number(chunk, "take"), chunk.payload
        if len(audio) % 2 or len(audio) > self._buffer.capacity:
            raise ProtocolError(f"its {chunk.type} is not whole samples, or is too long")
        if take != self._take:
            self._stop()
            self._take = take
        self._buffer.write(audio)
        self._ends_at = (number(chunk, "at_us") + self._us(len(audio))) & _WRAP_MASK
        self._hub_gain = max(0, min(number(chunk, "gain"), link.MUSIC_FULL_GAIN))

    def _stop(self) -> None:
        if self._in_step:
            self._last_block.size = self._buffer.copy_into(self._last_block.rewound())
        self._take, self._in_step = None, False
        self._buffer.keep_last(0)

    def _samples_due(self, in_air_after_us: int) -> int:
        """How many samples the next block is to be made of: none, or about a block's."""
        if not self._buffer.size:
            return 0
        past_end = (self.clock() & _WRAP_MASK) + in_air_after_us - self._ends_at
        past_end = ((past_end + _HALF_WRAP) & _WRAP_MASK) - _HALF_WRAP
        late_us = min(past_end, 0) + self._us(self._buffer.size)
        if self._in_step:
            return self._block + self._slip(late_us)
        if late_us < 0:
            return 0
        self._drop(self._samples(late_us))
        self._in_step = self._buffer.size >= 2 * 3 * self._block
        self._window = self._behind = self._owed = 0
        return self._block if self._in_step else 0

    def _slip(self, late_us: int) -> int:
        """A block can be asked for late but never early, so the least lateness is the true one."""
        self._least_late = min(self._least_late, late_us) if self._window else late_us
        self._window += 1
        if self._window == WINDOW_BLOCKS:
            self._window = 0
            self._in_step = abs(self._least_late) < JUMP_US
            self._behind = self._samples(self._least_late) if self._in_step else 0
        # Half of the error is spread over the next window.
        most = max(1, self._block // STRETCH_ONE_IN)
        self._owed += self._behind
        slip, self._owed = self._owed // (2 * WINDOW_BLOCKS), self._owed % (2 * WINDOW_BLOCKS)
        return max(-most, min(slip, most))

    def _drop(self, samples: int) -> None:
        self._buffer.keep_last(max(0, self._buffer.size - 2 * samples))

    def _us(self, byte_count: int) -> int:
        return byte_count // 2 * BLOCK_US // self._block

    def _samples(self, us: int) -> int:
        return (us * self._block + BLOCK_US // 2) // BLOCK_US
