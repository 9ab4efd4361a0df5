"""One of our own satellites as an end of a call (docs/reference/link.md)."""

from collections.abc import Callable

import soxr

from roomtone_hub.satellites.own import fields as read
from roomtone_models.audio import RATE, Samples, from_float, to_float
from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event


class CallLine:
    def __init__(self, send: Callable[[Event], None], rate: int) -> None:
        self._send = send
        # The quickest quality is the only one with no delay.
        self._resampler = soxr.ResampleStream(RATE, rate, 1, "float32", "QQ")
        self.is_in_a_call = False  # not while it only rings here
        self.release()

    def release(self) -> None:
        self.on_sound: Callable[[Samples], None] = lambda samples: None
        self.on_answer: Callable[[], None] = lambda: None
        self.on_hang_up: Callable[[], None] = lambda: None

    def receive(self, event: Event) -> None:
        if event.type == link.CALL_CHUNK:
            self.on_sound(read.samples(event))
        elif event.type == link.ANSWER:
            self.on_answer()
        else:
            self.on_hang_up()

    def show(self, state: str) -> None:
        self.is_in_a_call = state in (link.CALL_CALLING, link.CALL_OPEN)
        self._send(Event(link.CALL, {"state": state}))

    def play(self, samples: Samples, gain: float) -> None:
        wave = self._resampler.resample_chunk(to_float(samples))
        self._send(Event(link.CALL_CHUNK, {}, from_float(gain * wave).tobytes()))
