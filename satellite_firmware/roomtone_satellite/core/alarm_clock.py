"""The room's next alarms, counted down here so that they ring even while the hub is away.

A board has no clock, so the hub says how long there is to go. While the hub is there it rings them
itself, and takes each off the list once it has been heard.
"""

from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event, ProtocolError


class AlarmClock:
    def __init__(self) -> None:
        self.rang: list[str] = []  # the keys of the last ones rung here, for the hub to leave out
        self._left_ms: dict[str, int] = {}  # by key
        self._ringing_ms = 0

    @property
    def ringing(self) -> bool:
        return self._ringing_ms > 0

    def set(self, event: Event) -> None:
        listed = event.data.get("in_ms")
        if not isinstance(listed, dict) or not all(isinstance(ms, int) for ms in listed.values()):
            raise ProtocolError(f"its {event.type} has no whole numbers for in_ms")
        soonest = sorted(listed, key=lambda key: listed[key])[: link.MAX_ALARMS]
        self._left_ms = {key: listed[key] for key in soonest if key not in self.rang}

    def pass_time(self, ms: int, hub_is_there: bool) -> None:
        self._ringing_ms = max(0, self._ringing_ms - ms)
        for key in list(self._left_ms):
            self._left_ms[key] -= ms
            if self._left_ms[key] < -link.ALARM_LATE_MS:
                del self._left_ms[key]
            elif self._left_ms[key] <= 0 and not hub_is_there:
                del self._left_ms[key]
                self.rang.append(key)
                del self.rang[: -link.MAX_ALARMS]
                self._ringing_ms = link.ALARM_RINGS_MS

    def stop(self) -> bool:
        """Return whether it was ringing."""
        was_ringing, self._ringing_ms = self.ringing, 0
        return was_ringing
