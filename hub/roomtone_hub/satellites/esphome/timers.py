"""A device's own list of timers, which drives its lights.

A device rings by itself when told that a timer has finished. The hub's ring says the timer's name
and can be stopped from the hub, so a device is told "cancelled", unless it cannot play that ring.
"""

from collections import deque

import aioesphomeapi as api

from roomtone_hub.home.speakers import TimerChange
from roomtone_hub.satellites.esphome.device import EsphomeDevice, Feature

_Event = api.VoiceAssistantTimerEventType
_EVENTS = {
    "started": _Event.VOICE_ASSISTANT_TIMER_STARTED,
    "updated": _Event.VOICE_ASSISTANT_TIMER_UPDATED,
    "cancelled": _Event.VOICE_ASSISTANT_TIMER_CANCELLED,
    "finished": _Event.VOICE_ASSISTANT_TIMER_CANCELLED,
}


class EsphomeTimers:
    def __init__(self, device: EsphomeDevice, shown: deque[str]) -> None:
        """`shown` has the ids that the device may hold, and outlives a connection as they do."""
        self._device, self._shown = device, shown

    def show(self, change: TimerChange) -> None:
        if change.id not in self._shown:  # an ended one stays: that news may never arrive
            self._shown.append(change.id)
        self._send(_EVENTS[change.kind], change)

    def clear_leftovers(self) -> None:
        """They may have ended while it was away, and it would show them for ever."""
        while self._shown:
            leftover = TimerChange("cancelled", self._shown.pop(), None, 0, 0, False)
            self._send(_EVENTS[leftover.kind], leftover)

    async def ring_by_itself(self) -> bool:
        """Return whether it does."""
        ring = TimerChange("finished", "ring", None, 0, 0, False)
        self._send(_Event.VOICE_ASSISTANT_TIMER_FINISHED, ring)
        return Feature.TIMERS in self._device.features and await self._device.catch_up()

    def _send(self, event: _Event, timer: TimerChange) -> None:
        if self._device.features & Feature.TIMERS:
            with self._device.sending() as client:
                seconds = (timer.total_seconds, timer.seconds_left)
                client.send_voice_assistant_timer_event(
                    event, timer.id, timer.name, *seconds, timer.is_active
                )
