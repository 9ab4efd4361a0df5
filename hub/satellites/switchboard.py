"""The satellites that are connected now, and the way to speak in a room."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from typing import NoReturn

from hub.readings import Readings
from hub.satellites.link import Link, Sensing, rationed
from hub.skills.speakers import TimerChange
from hub.turn.conversation import Announcement, Conversation
from hub.turn.engines import Vad
from hub.turn.household import Household
from hub.turn.satellite import Line

RING_AGAIN_AFTER_S = 0.5


@dataclass(frozen=True)
class SatelliteStatus:
    name: str
    room: str
    kind: str
    muted: bool
    fault: str | None


class Switchboard:
    household: Household  # set later, as its skills need the switchboard first

    def __init__(self, new_vad: Callable[[], Vad], readings: Readings) -> None:
        self._new_vad, self.readings = new_vad, readings
        self._conversations: dict[Link, Conversation] = {}
        self._unheard: dict[Announcement, str] = {}  # with its room

    async def serve(self, link: Link) -> NoReturn:
        """Converse with a satellite, until its link fails with one of `LINK_ERRORS`."""
        if isinstance(link, Sensing):
            link.on_reading = partial(self.report, link)
        vad = await asyncio.to_thread(self._new_vad)
        async with aclosing(Conversation(link, vad, self.household)) as conversation:
            self._conversations[link] = conversation
            try:
                await link.run(rationed(conversation.begin_turn))
            finally:
                del self._conversations[link]

    def report(self, link: Link, quantity: object, value: object) -> None:
        """Take a sensor's reading. Repeat it each minute while it holds, or it goes stale."""
        self.readings.report(link.room, link.name, quantity, value)

    def links(self) -> list[Link]:
        return list(self._conversations)

    async def until_quiet(self, link: Link) -> None:
        """Return when nobody is speaking to the satellite and it is saying nothing, or has gone."""
        if conversation := self._conversations.get(link):
            await conversation.until_quiet()

    def statuses(self) -> list[SatelliteStatus]:
        return [
            SatelliteStatus(link.name, link.room, link.kind, link.muted, link.fault)
            for link in self._conversations
        ]

    async def announce(self, room: str, text: str, talk_over: bool = False) -> bool:
        """Say something in a room once it is free. Return whether it was heard to the end."""
        return await self._deliver(Announcement(Line(text, talk_over)), room)

    async def ring(self, room: str, text: str) -> None:
        """Return once the ring has been heard or dismissed, however long that takes."""
        ring = Announcement(Line(text, talk_over=True, rings=True))
        self._unheard[ring] = room
        try:
            while True:
                if ring.heard.is_set() or await self._deliver(ring, room):
                    return
                await asyncio.sleep(RING_AGAIN_AFTER_S)
        finally:
            del self._unheard[ring]

    def hush(self, room: str) -> None:
        for ring, ring_room in self._unheard.items():
            if ring_room == room and ring.began_at:
                ring.heard.set()
        for link in self._links_in(room):
            self._conversations[link].hush()

    def show_timer(self, room: str, change: TimerChange) -> None:
        for link in self._links_in(room):
            link.show_timer(change)

    def _links_in(self, room: str) -> list[Link]:
        return [link for link in self._conversations if link.room == room]

    async def _deliver(self, announcement: Announcement, room: str) -> bool:
        links = [link for link in self._links_in(room) if link.has_speaker]
        attempts = [self._conversations[link].announce(announcement) for link in links]
        heard = asyncio.create_task(announcement.heard.wait())
        try:
            while not heard.done() and (trying := [a for a in attempts if not a.done()]):
                await asyncio.wait([heard, *trying], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            for attempt in attempts:
                attempt.cancel()
            raise
        finally:
            heard.cancel()
        return announcement.heard.is_set()
