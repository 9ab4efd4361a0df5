"""Calls between rooms. Their sound passes straight from link to link, and is never kept."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from roomtone_hub.home.calls import Ending, Hindrance
from roomtone_hub.home.speakers import Silence
from roomtone_hub.satellites.call_gate import CallGate
from roomtone_hub.satellites.link import Link
from roomtone_hub.satellites.own.call_line import CallLine
from roomtone_hub.satellites.own.link import PairedLink
from roomtone_models.audio import Samples
from roomtone_protocols.wire import link

RINGS_FOR_S = 30
SILENCE_ENDS_S = 120
CHECK_EVERY_S = 0.25


@dataclass(eq=False)
class _End:
    link: PairedLink
    line: CallLine
    gate: CallGate


@dataclass(eq=False)
class _Call:
    caller: _End
    called: list[_End]  # all that ring, until one answers
    over: asyncio.Future[Ending]
    changed_at: float
    is_open: bool = False

    @property
    def ends(self) -> list[_End]:
        return [self.caller, *self.called]


class RoomCalls:
    def __init__(
        self,
        links_in: Callable[[str], Sequence[Link]],
        silence: Callable[[str], Silence | None],
        gain: Callable[[Link], float],
    ) -> None:
        """`links_in` gives the one that was last spoken to first."""
        self._links_in, self._silence, self._gain = links_in, silence, gain
        self._loop = asyncio.get_running_loop()
        self._calls: dict[str, _Call] = {}  # by each of its rooms

    def hindrance(self, room: str) -> Hindrance | None:
        if room in self._calls:
            return Hindrance.BUSY
        if all(one.muted for one in self._links_in(room)):
            return Hindrance.MICROPHONE_OFF
        return None if self._ends_in(room) else Hindrance.SPEECH_ONLY

    def is_in_call(self, room: str) -> bool:
        return room in self._calls

    def is_ringing(self, room: str) -> bool:
        call = self._calls.get(room)
        return bool(call and not call.is_open and room != call.caller.link.room)

    def place(self, caller: str, called: str, drop_in: bool) -> Awaitable[Ending]:
        own, *_ = self._ends_in(caller)
        call = _Call(own, self._ends_in(called), self._loop.create_future(), self._loop.time())
        self._calls |= {caller: call, called: call}
        for end in call.ends:
            end.line.on_hang_up = partial(self.hang_up, end.link.room)
        own.line.show(link.CALL_CALLING)
        for end in call.called:
            end.line.on_answer = partial(self._open, call, end)
            end.line.show(link.CALL_RINGING)
        # A tab's microphone opens only for someone who is there.
        if drop_in and (ready := [end for end in call.called if end.link.kind == PairedLink.kind]):
            self._open(call, ready[0])
        return self._watch(call)

    def answer(self, room: str) -> None:
        if self.is_ringing(room):
            call, links = self._calls[room], self._links_in(room)
            if ends := [end for one in links for end in call.called if end.link is one]:
                self._open(call, ends[0])

    def hang_up(self, room: str) -> None:
        if call := self._calls.get(room):
            self._end(call, Ending.DECLINED if self.is_ringing(room) else Ending.HUNG_UP)

    def _ends_in(self, room: str) -> list[_End]:
        return [
            _End(one, one.call_line, CallGate(self._loop.time()))
            for one in self._links_in(room)
            if isinstance(one, PairedLink) and one.call_line and not one.muted
        ]

    def _open(self, call: _Call, answering: _End) -> None:
        if call.is_open:
            return
        _release([end for end in call.called if end is not answering])
        call.called, call.is_open, call.changed_at = [answering], True, self._loop.time()
        for end, other in (call.ends, call.ends[::-1]):
            end.line.on_sound = partial(self._carry, end, other)
            end.line.show(link.CALL_OPEN)

    def _carry(self, end: _End, other: _End, samples: Samples) -> None:
        if passed := end.gate.passed(samples, other.gate, self._loop.time()):
            sound, gain = passed
            other.line.play(sound, gain * self._gain(other.link))

    async def _watch(self, call: _Call) -> Ending:
        try:
            while not call.over.done():
                await asyncio.wait([call.over], timeout=CHECK_EVERY_S)
                if ending := self._reason_to_end(call):
                    self._end(call, ending)
        finally:
            self._end(call, Ending.HUNG_UP)
        return call.over.result()

    def _reason_to_end(self, call: _Call) -> Ending | None:
        here = [end for end in call.ends if end.link in self._links_in(end.link.room)]
        if call.caller not in here or len(here) < 2:
            return Ending.LOST
        if self._silence(here[1].link.room) or self._silence(here[0].link.room) is Silence.MUTED:
            return Ending.HUNG_UP if call.is_open else Ending.DECLINED
        quiet_s = self._loop.time() - max(call.changed_at, *(end.gate.passed_at for end in here))
        if call.is_open:
            return Ending.SILENCE if quiet_s >= SILENCE_ENDS_S else None
        return Ending.UNANSWERED if quiet_s >= RINGS_FOR_S else None

    def _end(self, call: _Call, ending: Ending) -> None:
        if not call.over.done():
            self._calls = {room: one for room, one in self._calls.items() if one is not call}
            _release(call.ends)
            call.over.set_result(ending)


def _release(ends: Sequence[_End]) -> None:
    for end in ends:
        end.line.release()
        end.line.show(link.CALL_ENDED)
