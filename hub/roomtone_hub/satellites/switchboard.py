"""The satellites that are connected now, and the way to speak in a room."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, aclosing, nullcontext
from functools import partial
from typing import NoReturn

from roomtone_hub.home.alarm_relay import AlarmRelay
from roomtone_hub.home.calls import Calls
from roomtone_hub.home.readings import Readings
from roomtone_hub.home.speakers import FALLEN_DUE, Moved, Silence, TimerChange, Volume
from roomtone_hub.language.wording import is_unsaid
from roomtone_hub.music.room_playback import Obstacle, RoomPlayback
from roomtone_hub.satellites.calls import RoomCalls
from roomtone_hub.satellites.link import HasSensors, Link, PlaysMusic, rationed
from roomtone_hub.satellites.loudness import Loudness
from roomtone_hub.satellites.own.link import PairedLink
from roomtone_hub.satellites.running_timers import RunningTimers
from roomtone_hub.speech.engines import Vad
from roomtone_hub.turn.conversation import ACTIVITIES, Announcement, Conversation
from roomtone_hub.turn.satellite import Line
from roomtone_hub.turn.turn import TurnContext
from roomtone_protocols.wire.link import ALARM_RINGS_MS

RING_AGAIN_AFTER_S = 0.5
RING_ELSEWHERE_AFTER_S = 10  # a satellite that lost its link, or its hub, is usually back by then
RING_ELSEWHERE_AFTER_FAILURES = 2  # of a speaker that is connected, but does not play


class Switchboard:
    def __init__(self, new_vad: Callable[[], Vad], readings: Readings, loudness: Loudness) -> None:
        self._new_vad, self.readings, self.loudness = new_vad, readings, loudness
        self.alarm_relay = AlarmRelay()
        self.playback = RoomPlayback()
        self.calls: Calls = RoomCalls(self._links_in, self.silence, self._gain)
        self._conversations: dict[Link, Conversation] = {}
        self._unheard: dict[Announcement, str] = {}  # with the room where it sounds
        self._timers = RunningTimers()
        self._clock = asyncio.get_running_loop().time
        self._began_at = self._clock()
        self._lost_link_at: dict[str, float] = {}  # by room

    async def serve(self, link: Link, context: TurnContext) -> NoReturn:
        """Converse with a satellite, until its link fails with one of `LINK_ERRORS`."""
        if isinstance(link, HasSensors):
            link.on_reading = partial(self._report, link)
        vad = await asyncio.to_thread(self._new_vad)
        gain = partial(self._gain, link)
        if isinstance(link, PairedLink):
            link.on_music_pause = partial(self.playback.pause_in, link.room)
        music = link.music if isinstance(link, PlaysMusic) else Obstacle.SPEECH_ONLY
        async with (
            self.playback.connected(link.room, music, gain),
            aclosing(Conversation(link, vad, context, gain)) as conversation,
        ):
            self._conversations[link] = conversation
            for timer in self._timers.as_of_now(link.room):
                link.show_timer(timer)
            try:
                with self._sharing_alarms(link):
                    await link.run(rationed(conversation.begin_turn))
            finally:
                del self._conversations[link]
                self._lost_link_at[link.room] = self._clock()

    def links(self) -> list[Link]:
        return list(self._conversations)

    async def until_quiet(self, link: Link) -> None:
        """Return when nobody is speaking to the satellite and it is saying nothing, or has gone."""
        if conversation := self._conversations.get(link):
            await conversation.until_quiet()

    def activity(self, room: str) -> str:
        doing = (self._conversations[link].activity for link in self._links_in(room))
        return max(doing, key=ACTIVITIES.index, default="idle")

    async def announce(
        self, room: str, text: str, talk_over: bool = False, *, in_quiet_hours: bool = False
    ) -> bool:
        """Say something in a room once it is free. Return whether it was heard to the end."""
        room = room or self._likeliest_room()
        silence = self.silence(room)
        if silence and not (silence is Silence.QUIET_HOURS and in_quiet_hours):
            return False
        return await self._deliver(Announcement(Line(text, talk_over)), room)

    def silence(self, room: str) -> Silence | None:
        if not (volume := self.volume(room)):
            return Silence.NO_SPEAKER
        if volume.muted or not volume.percent:
            return Silence.MUTED
        if room in self.loudness.undisturbed:
            return Silence.DO_NOT_DISTURB
        return Silence.QUIET_HOURS if self.loudness.is_quiet(room) else None

    def occupied_rooms(self) -> list[str]:
        return self.readings.occupied_rooms()

    def volume(self, room: str) -> Volume | None:
        has_speaker = any(link.room == room and link.has_speaker for link in self.links())
        return self.loudness.volume(room) if has_speaker else None

    async def set_volume(self, room: str, percent: int | None, muted: bool) -> None:
        await self.loudness.set_volume(room, percent, muted)

    async def set_do_not_disturb(self, room: str, on: bool) -> None:
        await self.loudness.set_do_not_disturb(room, on)

    def room_to_ring(self, room: str, failed_in: Sequence[str] = ()) -> str | None:
        occupied = self.occupied_rooms()

        def chance(conversation: Conversation) -> tuple[float, ...]:
            there = conversation.satellite.room
            works = -(failed_in.count(there) // RING_ELSEWHERE_AFTER_FAILURES)
            is_welcome = not self.silence(there)
            return works, there == room, there in occupied, is_welcome, conversation.spoken_to_at

        speakers = [one for one in list(self._conversations.values()) if one.satellite.has_speaker]
        return max(speakers, key=chance).satellite.room if speakers else None

    async def ring(
        self, room: str, text: str, alarm: str | None = None, moved: Moved | None = None
    ) -> None:
        """Return once the ring has been heard or dismissed, however long that takes."""
        ring = Announcement(Line(text, talk_over=True, rings=True), for_room=room)
        ring.id = FALLEN_DUE.get(ring.id)
        ring.rings_for_s = ALARM_RINGS_MS / 1000 if alarm else 0
        try:
            while not ring.heard.is_set() and not (
                alarm and self.alarm_relay.rang_alone(room, alarm)
            ):
                best = self.room_to_ring(room, ring.failed_in)
                where = room if not best or self._may_be_back(room) else best
                self._unheard[ring] = where
                words = moved(where) if moved and where != room else text
                ring.line.text = "" if is_unsaid(words) else words  # the bell alone will do
                if not await self._deliver(ring, where):
                    await asyncio.sleep(RING_AGAIN_AFTER_S)
        finally:
            self._unheard.pop(ring, None)

    def rings(self) -> dict[Announcement, str]:
        """Those that are sounding or have yet to be heard, each with the room where it is tried."""
        sounding = {one.ring: link.room for link, one in self._conversations.items() if one.ring}
        return {
            ring: room for ring, room in self._unheard.items() if not ring.heard.is_set()
        } | sounding

    def was_busy(self, room: str) -> bool:
        return any(self._conversations[link].was_busy() for link in self._links_in(room))

    def hush(self, room: str) -> None:
        for ring, where in self._unheard.items():
            if room in (where, ring.for_room):
                ring.stop()
        for link, conversation in self._conversations.items():
            if link.room == room or (conversation.ring and conversation.ring.for_room == room):
                conversation.hush()

    def show_timer(self, room: str, change: TimerChange) -> None:
        self._timers.note(room, change)
        for link in self._links_in(room):
            link.show_timer(change)

    def _report(self, link: Link, quantity: object, value: object) -> None:
        """Under the name that the link has now, as a stock one stays up through a renaming."""
        self.readings.report(link.room, link.name, quantity, value)

    def _sharing_alarms(self, link: Link) -> AbstractContextManager[None]:
        if not isinstance(link, PairedLink):
            return nullcontext()
        return self.alarm_relay.connected(link.room, link.alarms_rung, link.list_alarms)

    def _likeliest_room(self) -> str:
        """For what was set from a chat with no room: one with someone in it, or else any."""
        rooms = [*self.occupied_rooms(), *sorted(link.room for link in self.links())]
        return next((room for room in rooms if self.silence(room) is None), "")

    def _may_be_back(self, room: str) -> bool:
        away_s = self._clock() - self._lost_link_at.get(room, self._began_at)
        return bool(room) and away_s < RING_ELSEWHERE_AFTER_S

    def _links_in(self, room: str) -> list[Link]:
        """The one that was last spoken to comes first. Any thread may call it."""
        there = [pair for pair in list(self._conversations.items()) if pair[0].room == room]
        return [link for link, _ in sorted(there, key=lambda pair: -pair[1].spoken_to_at)]

    def _gain(self, link: Link) -> float:
        return self.loudness.gain(link.room, link.kind == PairedLink.kind)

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
