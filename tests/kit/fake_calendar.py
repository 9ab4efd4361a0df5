"""A calendar's source, in memory."""

import asyncio

from roomtone_hub.skills.calendar.events import CHANGES, CalendarError, Listing


class FakeCalendar:
    every_s = 120

    def __init__(self, events):
        self.events, self.allows, self.fault = list(events), CHANGES, None

    async def read(self, window, known_version):
        await self._answer()
        return Listing(list(self.events), allows=self.allows)

    async def write(self, old, new):
        await self._answer()
        if old and old not in self.events:
            raise CalendarError("changed")
        self.events = [one for one in (*self.events, new) if one and one != old]
        return new

    async def _answer(self):
        if self.fault == "hangs":
            await asyncio.Future()
        if self.fault:
            raise CalendarError(self.fault)
