"""All that goes on at one satellite: its turns, and announcements between them."""

import asyncio
import logging
import secrets
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from itertools import count

from roomtone_hub.speech.engines import Vad
from roomtone_hub.speech.sounds import bell, silence
from roomtone_hub.support.errors import SpeechFailed
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.turn.satellite import Cause, Line, Microphone, Satellite
from roomtone_hub.turn.speaker_lock import SpeakerLock
from roomtone_hub.turn.turn import Turn, TurnContext
from roomtone_models.audio import Audio

log = logging.getLogger(__name__)

ACTIVITIES = ("idle", "thinking", "listening", "speaking")  # the most noticeable last
QUIET_BEFORE_ANNOUNCING_S = 1.0  # the person may be about to go on
RINGS = 6
BETWEEN_RINGS_S = 3.0  # room to say "stop"


@dataclass(eq=False)
class Announcement:
    line: Line
    rings_for_s: float = 0  # at least, as a sleeper needs more than a few rings
    for_room: str | None = None  # a ring may sound in another
    failed_in: list[str] = field(default_factory=list)  # a room for each failure
    heard: asyncio.Event = field(default_factory=asyncio.Event)
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    def dismiss(self) -> None:
        """One that may have gone unnoticed is not dismissed, and a ring then comes again."""
        if self.line.noticed:
            self.heard.set()

    def stop(self) -> None:
        """Whoever asks for this has noticed it, however little has been played."""
        self.line.noticed |= self.line.sounded
        self.dismiss()


class Conversation:
    def __init__(
        self, satellite: Satellite, vad: Vad, context: TurnContext, gain: Callable[[], float]
    ) -> None:
        self.satellite, self._vad, self._context = satellite, vad, context
        self._speaker_lock = SpeakerLock(satellite, context.own_speech, gain)
        self._latest: tuple[Turn, asyncio.Task[None]] | None = None
        self._turns = Tasks()
        self._announcements = Tasks()
        self._one_announcement = asyncio.Lock()
        self._announcing: Announcement | None = None
        self._quiet_from = self.spoken_to_at = 0.0
        self._broke_in = False

    @property
    def activity(self) -> str:
        """One of `ACTIVITIES`. A sound that may be nothing counts once it has the speaker."""
        if self._speaker_lock.playing:
            return "speaking"
        if (
            not self._latest
            or self._latest[1].done()
            or self._latest[1] is not self._speaker_lock.holder
        ):
            return "idle"
        return "listening" if self._latest[0].listening else "thinking"

    @property
    def ring(self) -> Announcement | None:
        """The one that is playing."""
        ring = self._announcing
        return (
            ring if ring and ring.line.rings and ring.line is self._speaker_lock.playing else None
        )

    def begin_turn(self, microphone: Microphone) -> None:
        """An earlier turn that has had its command goes on, until the new one takes the speaker."""
        is_an_answer = microphone.cause is Cause.FOLLOW_UP
        self._broke_in = is_an_answer or self.activity in ("thinking", "speaking")
        if self._latest and self._latest[0].listening:
            self._latest[1].cancel()
        if microphone.cause in (Cause.WAKE_WORD, Cause.BUTTON):
            self.spoken_to_at = asyncio.get_running_loop().time()
            if self.ring:
                self.ring.dismiss()
        turn = Turn(self.satellite, microphone, self._speaker_lock, self._vad, self._context)
        self._latest = turn, self._turns.start(self._run(turn))

    def announce(self, announcement: Announcement) -> asyncio.Task[None]:
        return self._announcements.start(self._announce(announcement))

    def was_busy(self) -> bool:
        """It is speaking or ringing, or the turn under way broke in on that or on a question."""
        return bool(self._speaker_lock.playing or (self._broke_in and self._turns.running))

    def hush(self) -> None:
        self._speaker_lock.hush()

    async def until_quiet(self) -> None:
        await self._between_turns()
        while self._announcements.running:
            await self._announcements.finish()
            await self._between_turns()

    async def aclose(self) -> None:
        await asyncio.gather(self._turns.aclose(), self._announcements.aclose())

    async def _run(self, turn: Turn) -> None:
        await turn.run()
        if self._speaker_lock.holder is asyncio.current_task():
            self._quiet_from = asyncio.get_running_loop().time() + QUIET_BEFORE_ANNOUNCING_S

    async def _announce(self, announcement: Announcement) -> None:
        try:
            async with self._one_announcement:
                await self._between_turns()
                if announcement.heard.is_set():  # dismissed while it waited to start again
                    return
                await self._speaker_lock.take()
                clock = asyncio.get_running_loop().time
                until = clock() + announcement.rings_for_s
                for times in count(1):
                    await self._between_turns()  # a voice may yet turn out to say "stop"
                    whole = await self._speaker_lock.play(
                        announcement.line, self._sounds(announcement)
                    )
                    announcement.line.noticed |= whole
                    announcement.dismiss()
                    enough = not announcement.line.rings or (times >= RINGS and clock() >= until)
                    if enough or not whole or len(self._announcements.running) > 1:
                        break
        except SpeechFailed as why:
            announcement.failed_in.append(self.satellite.room)
            log.warning("%s: an announcement failed because %s", self.satellite.room, why)

    async def _between_turns(self) -> None:
        clock = asyncio.get_running_loop().time
        while self._turns.running or clock() < self._quiet_from:
            await self._turns.finish()
            await asyncio.sleep(self._quiet_from - clock())

    async def _sounds(self, announcement: Announcement) -> AsyncGenerator[Audio]:
        speech = self._context.speech_for(announcement.line.text, self.satellite.room)
        speech.prepare(announcement.line.text)
        self._announcing = announcement
        rings = announcement.line.rings
        if rings:
            yield bell()
        try:
            async with aclosing(speech.stream(announcement.line.text)) as clauses:
                async for audio in clauses:
                    yield audio
        except SpeechFailed:
            if not rings:  # a bell alone is still a ring
                raise
        if rings:
            yield silence(BETWEEN_RINGS_S)
