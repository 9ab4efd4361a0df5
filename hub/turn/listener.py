"""Listening to one command.

The words are transcribed and planned at the first hint of a pause, while we still wait. More
speech discards that guess. How long a pause must last to end the turn depends on the guess.
"""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass

from hub.turn import words
from hub.turn.engines import Vad
from hub.turn.satellite import Cause, Microphone
from hub.turn.transcription_queue import TranscriptionQueue
from hub.turn.utterance import Span, Utterance, frames_in
from hub.understanding.plan import Completeness, Plan
from models.vad import FRAME_MS

GUESS_AFTER_MS = 64
PAUSE_MS = {
    Completeness.CLOSED: 224,
    Completeness.COULD_GO_ON: 608,
    Completeness.UNFINISHED: 2000,
}
RESUMING_GRACE_MS = 160  # the VAD needs a few frames to recognise speech
WAIT_FOR_SPEECH_MS = 4500
WAIT_FOR_WORDS_IN_A_VOICE_MS = 320  # a reply stays paused meanwhile
MAX_OPEN_MS = 25_000
STALLED_AFTER_S = 3
SHORTEST_WAKE_WORD_MS = 400
WAKE_WORD_ENDS_WITHIN_MS = 400  # of its detection

# With a TV on there is no pause. These count from where the talker's own speech ends.
BACKGROUND_SPEECH_MS = 600  # any less may be the talker, trailing off
BACKGROUND_PAUSE_MS = {
    Completeness.CLOSED: 700,
    Completeness.COULD_GO_ON: 1000,
    Completeness.UNFINISHED: 2000,
}


class ListeningFailed(Exception):
    """The audio cannot be trusted; the message says why."""


@dataclass(frozen=True)
class Heard:
    """Times are on the loop's clock."""

    plan: Plan | None  # None if there were no words
    speech_ended_at: float
    guessed_at: float
    transcribed_at: float
    planned_at: float


class Listener:
    def __init__(
        self,
        microphone: Microphone,
        vad: Vad,
        queue: TranscriptionQueue,
        plan: Callable[[str], Plan],
    ) -> None:
        self.utterance = Utterance(microphone.pre_roll_ms)
        self._microphone, self._vad, self._queue, self._plan = microphone, vad, queue, plan
        self._guesses: dict[Span, asyncio.Task[Heard]] = {}
        self._arrived_at: list[float] = []
        # Only then does the audio open with the wake word.
        self._wake_word = microphone.wake_word if microphone.pre_roll_ms else ""

    async def listen(
        self, on_speech: Callable[[], None], on_guess: Callable[[Plan], None]
    ) -> Heard | None:
        """Return the command once the speaker has finished, or None if there was none."""
        self._vad.reset()
        self._on_guess = on_guess
        speech_began = False
        async with asyncio.TaskGroup() as self._tasks:
            try:
                while True:
                    await self._take_audio()
                    if not speech_began and self.utterance.speech_end > self.utterance.opened_at:
                        speech_began = True
                        on_speech()
                    self._update_guesses()
                    if heard := self._command():
                        return heard
                    if self._nothing_was_said():
                        return None
            except ListeningFailed as error:
                failure = error  # raised below, so that it does not become an exception group
            finally:
                for guess in self._guesses.values():
                    guess.cancel()
        raise failure

    async def _take_audio(self) -> None:
        microphone = self._microphone
        if not microphone.frames:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(None if microphone.finished else STALLED_AFTER_S):
                    await microphone.news.wait()
            if not microphone.news.is_set():
                raise ListeningFailed("its audio stopped arriving")
        microphone.news.clear()
        if microphone.abandoned:
            raise ListeningFailed("its microphone was closed")
        if self.utterance.open_ms > MAX_OPEN_MS:
            raise ListeningFailed(f"the speech went on for over {MAX_OPEN_MS // 1000} s")
        if microphone.frames:
            frame = microphone.frames.popleft()
            self.utterance.add(frame, self._vad.speech_probability(frame))
            self._arrived_at.append(asyncio.get_running_loop().time())
            await asyncio.sleep(0)  # a backlog must not hold up the other rooms

    @property
    def _pause_ms(self) -> int:
        if self._microphone.finished and not self._microphone.frames:
            return MAX_OPEN_MS
        return self.utterance.pause_ms if self.utterance.open_ms >= 0 else 0

    def _whole(self) -> Span | None:
        """Return all of the speech, during a pause."""
        return self.utterance.speech() if self._pause_ms >= GUESS_AFTER_MS else None

    def _foreground(self) -> Span | None:
        """Return the talker's speech, once only a quieter voice is left."""
        talker = self.utterance.talker()
        if not talker or talker.end > len(self.utterance):
            return None
        return talker if self.utterance.speech_ms_outside(talker) >= BACKGROUND_SPEECH_MS else None

    def _update_guesses(self) -> None:
        for span in self._guesses:
            if self._is_wake_word_alone(span):
                self.utterance.skip_to(span.end)
        self._current = whole, foreground = self._whole(), self._foreground()
        for span, guess in list(self._guesses.items()):
            keep = span in self._current or (self._may_be_wake_word(span) and not guess.done())
            if not keep:
                self._guesses.pop(span).cancel()
        for current in (foreground, whole):
            if current and current not in self._guesses:
                self._guesses[current] = guess = self._tasks.create_task(self._guess(current))
                guess.add_done_callback(lambda _: self._microphone.news.set())

    def _may_be_wake_word(self, span: Span) -> bool:
        """Worth knowing even after more speech: without it, later guesses are quicker."""
        latest = self.utterance.opened_at + frames_in(WAKE_WORD_ENDS_WITHIN_MS)
        return bool(self._wake_word) and span.end <= latest

    def _is_wake_word_alone(self, span: Span) -> bool:
        heard = self._guessed(span)
        return self._may_be_wake_word(span) and heard is not None and heard.plan is None

    def _guessed(self, span: Span | None) -> Heard | None:
        guess = self._guesses.get(span) if span else None
        return guess.result() if guess and guess.done() and not guess.exception() else None

    async def _guess(self, span: Span) -> Heard:
        clock = asyncio.get_running_loop().time
        guessed_at = clock()
        last_speech = min(span.end, self.utterance.speech_end) - 1
        has_wake_word = span.start < self.utterance.opened_at - frames_in(SHORTEST_WAKE_WORD_MS)
        text = await self._queue.transcribe(
            self.utterance.samples(span),
            starts_with=self._wake_word if has_wake_word else "",
            is_awaited=lambda: self._pause_ms >= PAUSE_MS[Completeness.CLOSED],
        )
        transcribed_at = clock()
        if self._microphone.wake_word:
            text = words.after_wake_word(text, self._microphone.wake_word)
        plan = None if words.is_noise(text) else await asyncio.to_thread(self._plan, text)
        if plan:
            self._on_guess(plan)
        return Heard(plan, self._arrived_at[last_speech], guessed_at, transcribed_at, clock())

    def _command(self) -> Heard | None:
        whole, foreground = self._current
        everything, talker = self._guessed(whole), self._guessed(foreground)
        if everything and everything.plan and (everything.plan.steps or not foreground):
            needed_ms = PAUSE_MS[everything.plan.completeness]
            if self.utterance.may_be_resuming:
                needed_ms += RESUMING_GRACE_MS
            if self._pause_ms >= needed_ms:
                return everything
        elif foreground and talker and talker.plan:
            since_ms = max(self._pause_ms, (len(self.utterance) - foreground.end) * FRAME_MS)
            if since_ms >= BACKGROUND_PAUSE_MS[talker.plan.completeness]:
                return talker
        return None

    def _nothing_was_said(self) -> bool:
        if any(not guess.done() for guess in self._guesses.values()):
            return False
        guesses = [self._guessed(span) for span in self._current]
        speaking = self.utterance.speech() and self._pause_ms < GUESS_AFTER_MS
        if speaking or any(heard and heard.plan for heard in guesses):
            return False
        if self._microphone.cause is Cause.VOICE:
            return self._pause_ms >= WAIT_FOR_WORDS_IN_A_VOICE_MS
        return self.utterance.open_ms >= WAIT_FOR_SPEECH_MS or self._pause_ms >= MAX_OPEN_MS
