"""Speaking a reply that is still being thought of."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from typing import NamedTuple

from roomtone_hub.actions.reply import Reply
from roomtone_hub.speech.sounds import cue, silence
from roomtone_hub.speech.synthesis import BETWEEN_CLAUSES_S, Speech
from roomtone_hub.store.traces import Trace, TurnOutcome
from roomtone_hub.support.errors import SpeechFailed
from roomtone_hub.support.read_ahead import ReadAhead
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.turn.satellite import Afterwards, Line
from roomtone_hub.turn.speaker_lock import SpeakerLock
from roomtone_models.audio import Audio

CUE_AFTER_S = 1.0  # of the end of speech
CUE_AGAIN_AFTER_S = 10  # of quiet; a satellite gives up on a reply that stays dry for 30 s
LEAST_WAIT_S = 0.4  # after a long pause, the reply may be all but ready
NO_TEXT_YET = "…"  # ESPHome ignores a reply with none


class _Sound(NamedTuple):
    text: str
    audio: Audio


class StreamedReply:
    """The reply is read as fast as it comes, and synthesised a clause ahead of the speaker."""

    def __init__(
        self,
        speech: Speech,
        speaker_lock: SpeakerLock,
        trace: Trace,
        mark: Callable[[str, float], None],
    ) -> None:
        self._speech, self._speaker_lock, self._trace, self._mark = (
            speech,
            speaker_lock,
            trace,
            mark,
        )
        self._clock = asyncio.get_running_loop().time
        self._line = Line(NO_TEXT_YET, talk_over=True)
        self._text, self._asks = "", False  # as far as it has been read
        self._sent: list[_Sound] = []
        self._due_at: list[float] = []  # when each would start, if the speaker never pauses

    async def tell(self, events: AsyncGenerator[str | Reply], speech_ended_at: float) -> None:
        """If it is cut short, the trace is left with only what was heard."""
        is_whole = False
        try:
            async with aclosing(Tasks()) as tasks:
                pieces = ReadAhead(self._pieces(events), tasks)
                sounds = ReadAhead(self._synthesised(pieces), tasks, most=1)
                cue_at = max(speech_ended_at + CUE_AFTER_S, self._clock() + LEAST_WAIT_S)
                is_late = not await _has_news(sounds, cue_at)
                self._line.text = self._text or NO_TEXT_YET
                self._line.afterwards = Afterwards.LISTEN if self._asks else None
                is_whole = await self._speaker_lock.play(self._line, self._played(sounds, is_late))
        finally:
            if not is_whole:
                self._trace.reply, self._trace.outcome = self._heard(), TurnOutcome.INTERRUPTED
        if is_whole and self._asks and not self._line.afterwards:
            await self._listen_after_all()

    async def _pieces(self, events: AsyncGenerator[str | Reply]) -> AsyncGenerator[str]:
        async with aclosing(events):
            async for event in events:
                if isinstance(event, Reply):
                    self._asks = event.asks
                else:
                    self._text += event
                    yield event

    async def _synthesised(self, reply: ReadAhead[str]) -> AsyncGenerator[_Sound]:
        has_spoken = False
        async for piece in reply:
            self._mark("first_clause", self._clock())
            for written, spoken in self._speech.clauses_to_say(piece):
                has_spoken = True
                yield _Sound(written, await self._speech.once(spoken))
        if not has_spoken:
            failed = self._speech.language.wording.say("failed")
            yield _Sound(failed, await self._speech.once(failed))

    async def _played(self, sounds: ReadAhead[_Sound], is_late: bool) -> AsyncGenerator[Audio]:
        if is_late:
            self._mark("cue", self._clock())
            yield self._send(_Sound("", cue()))
        while True:
            while not await _has_news(sounds, self._drained_at() + CUE_AGAIN_AFTER_S):
                yield self._send(_Sound("", cue()))
            if not (sound := await anext(sounds, None)):
                return
            self._line.text = self._text  # so that no room takes it for a person
            self._mark("speaking", self._clock())
            if self._needs_a_pause():
                yield self._send(_Sound("", silence(BETWEEN_CLAUSES_S, sound.audio.rate)))
            yield self._send(sound)

    def _needs_a_pause(self) -> bool:
        """Only the first piece is cut in mid-phrase, to be heard sooner."""
        said = [sound.text for sound in self._sent if sound.text]
        return len(said) > 1 or (len(said) == 1 and not said[0][-1].isalpha())

    def _drained_at(self) -> float:
        ends_at = self._due_at[-1] + self._sent[-1].audio.seconds if self._sent else 0
        return max(ends_at, self._clock())

    def _send(self, sound: _Sound) -> Audio:
        self._due_at.append(self._drained_at())
        self._sent.append(sound)
        return sound.audio

    def _heard(self) -> str:
        """Only our own satellites report how far they got. For the others, the clock must tell."""
        heard, before_s = [], 0.0
        for (text, audio), due_at in zip(self._sent, self._due_at, strict=True):
            played_s = self._line.played_s
            into_s = self._clock() - due_at if played_s is None else played_s - before_s
            said = text.split()
            heard += said[: max(0, round(len(said) * into_s / max(audio.seconds, 0.001)))]
            before_s += audio.seconds
        return " ".join(heard)

    async def _listen_after_all(self) -> None:
        """A satellite is told at the start of a line whether to listen, so this takes another."""

        async def moment() -> AsyncGenerator[Audio]:
            yield silence(0.05)

        with suppress(SpeechFailed):  # some devices speak only once in a turn
            await self._speaker_lock.play(Line("", afterwards=Afterwards.LISTEN), moment())


async def _has_news(sounds: ReadAhead[_Sound], by: float) -> bool:
    """Wait for the next sound or the end, until that time at most."""
    with suppress(TimeoutError):
        async with asyncio.timeout_at(by):
            await sounds.ready()
            return True
    return False
