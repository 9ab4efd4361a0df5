"""Listening to one command, and deciding when it is over.

The words are transcribed and planned at the first hint of a pause, while we still wait. More
speech discards that guess. How long a pause must last to end the turn depends on the guess.
"""

import asyncio
import math
from collections.abc import Callable
from contextlib import aclosing

from roomtone_hub.speech.engines import Vad
from roomtone_hub.speech.transcription_queue import TranscriptionQueue
from roomtone_hub.turn.early_transcripts import Attention, EarlyTranscript, EarlyTranscripts
from roomtone_hub.turn.options import Understanding
from roomtone_hub.turn.satellite import Cause, Microphone
from roomtone_hub.turn.utterance import SPEECH_PROBABILITY, FrameSpan, Utterance
from roomtone_hub.understanding.confirmation import is_to_be_confirmed
from roomtone_hub.understanding.plan import Completeness, Plan
from roomtone_models.audio import Samples, level_db
from roomtone_models.vad import FRAME_MS

GUESS_AFTER_MS = 32
PAUSE_MS = {
    Completeness.CLOSED: 224,
    Completeness.COULD_GO_ON: 352,
    Completeness.UNFINISHED: 2000,
}
FREE_TEXT_PAUSE_MS = 608  # people who are thinking pause for longer
RESUMING_GRACE_MS = 160  # the VAD needs a few frames to recognise speech
WAIT_FOR_SPEECH_MS = 4500
WAIT_FOR_WORDS_IN_A_VOICE_MS = 480  # a reply stays paused meanwhile
MANGLED_FOR_MS = 1000
LOUD_DB = 10
JUDGE_A_VOICE_AFTER_MS = 512
# A TV's loudest words are as loud as a talker's, so whole seconds are compared where they can be.
SECOND_OVER_ROOM_DB = 8
WORD_OVER_ROOM_DB = 2.5
MAX_OPEN_MS = 25_000
STALLED_AFTER_S = 3

# With a TV on there is no pause, only quieter speech. These count from the talker's span.
BACKGROUND_SPEECH_MS = 256
BACKGROUND_PAUSE_MS = {
    Completeness.CLOSED: 256,
    Completeness.COULD_GO_ON: 448,
    Completeness.UNFINISHED: 3200,  # the quieter speech may be the rest of the sentence
}
BACKGROUND_DOUBT_MS = 1200


class ListeningFailed(Exception):
    """The audio cannot be trusted; the message says why."""


class Listener:
    def __init__(
        self,
        microphone: Microphone,
        vad: Vad,
        queue: TranscriptionQueue,
        mind: Understanding,
        on_question: Callable[[Plan], None] = lambda plan: None,
        is_live: bool = True,
        extra_ms: int = 0,
        attention: Attention | None = None,
    ) -> None:
        """Unless it `is_live`, the audio stands still whenever a guess is awaited.

        A pause must last `extra_ms` longer than usual to end the turn.
        """
        self._is_live, self._extra_ms = is_live, extra_ms
        self._guess_after_ms = GUESS_AFTER_MS if is_live else PAUSE_MS[Completeness.CLOSED]
        self.utterance = Utterance(microphone.pre_roll_ms, microphone.loud_db)
        self._microphone, self._vad = microphone, vad
        self._early = EarlyTranscripts(
            self.utterance, microphone, queue, mind, self._is_awaited, on_question, attention
        )
        self._talker = attention.talker if attention else None
        self._arrived_at: list[float] = []

    async def listen(
        self, on_speech: Callable[[], None], on_guess: Callable[[Plan], None]
    ) -> EarlyTranscript | None:
        """Return the guess that stood once the speaker had finished; None if nothing was said."""
        self._vad.reset()
        speech_began, latest = False, None
        async with aclosing(self._early) as early:
            while True:
                await self._take_frame()
                if self._microphone.abandoned or self._is_only_the_room():
                    return None
                if not speech_began and self.utterance.speech_end > self.utterance.opened_at:
                    speech_began = True
                    on_speech()
                early.skip_wake_word()
                whole, foreground = self._whole(), self._foreground()
                early.want([span for span in (foreground, whole) if span])

                guess = _preferred(whole, early.of(whole), early.of(foreground))
                if guess and guess.plan:
                    if guess is not latest:
                        on_guess(guess.plan)
                        latest = guess
                    if self._has_finished(guess.plan, guess.span):
                        return guess
                elif not early.pending and self._has_given_up(talker_is_done=bool(foreground)):
                    return None

    def speech_ended_at(self, guess: EarlyTranscript) -> float:
        return self._arrived_at[min(guess.span.end, self.utterance.speech_end) - 1]

    def is_louder_than_the_room(self) -> bool:
        if (room_db := self._microphone.sustained_db) is None:
            return self.utterance.over_room_db() >= WORD_OVER_ROOM_DB
        return self.utterance.loudest_second_db() - room_db >= SECOND_OVER_ROOM_DB

    async def _take_frame(self) -> None:
        """Wait for the next frame, or for a guess to become ready."""
        microphone = self._microphone
        if not microphone.frames or (self._early.pending and not self._is_live):
            try:
                async with asyncio.timeout(None if microphone.finished else STALLED_AFTER_S):
                    await microphone.news.wait()
            except TimeoutError:
                raise ListeningFailed("its audio stopped arriving") from None
        microphone.news.clear()
        if self.utterance.open_ms > MAX_OPEN_MS:
            raise ListeningFailed(f"the speech went on for over {MAX_OPEN_MS // 1000} s")
        if microphone.frames and (self._is_live or not self._early.pending):
            frame = microphone.frames.popleft()
            probability = self._vad.speech_probability(frame)
            least = SPEECH_PROBABILITY if self._is_opening_sound(frame) else 0
            self.utterance.add(frame, max(probability, least))
            if self._talker:
                self._talker.follow(self.utterance)
            self._arrived_at.append(asyncio.get_running_loop().time())
            await asyncio.sleep(0)  # a backlog must not hold up the other rooms

    def _is_opening_sound(self, frame: Samples) -> bool:
        """Our VAD may miss the mangled words that opened the microphone over a reply."""
        microphone = self._microphone
        if microphone.cause is not Cause.VOICE or self.utterance.open_ms > MANGLED_FOR_MS:
            return False
        if microphone.loud_db is None:
            return False
        loudest_db = max(self.utterance.levels_db, default=-math.inf)
        return level_db(frame) > max(microphone.loud_db + LOUD_DB, loudest_db - 2 * LOUD_DB)

    @property
    def _audio_is_over(self) -> bool:
        return self._microphone.finished and not self._microphone.frames

    @property
    def _pause_ms(self) -> int:
        if self._audio_is_over:
            return MAX_OPEN_MS
        return self.utterance.pause_ms if self.utterance.open_ms >= 0 else 0

    def _is_awaited(self) -> bool:
        return self._pause_ms >= PAUSE_MS[Completeness.CLOSED]

    def _whole(self) -> FrameSpan | None:
        """Return all of the speech, during a pause."""
        return self.utterance.speech() if self._pause_ms >= self._guess_after_ms else None

    def _foreground(self) -> FrameSpan | None:
        """Return the talker's speech, once only a quieter voice is left."""
        talker = self.utterance.talker()
        if not talker or talker.end > len(self.utterance):
            return None
        return talker if self.utterance.speech_ms_outside(talker) >= BACKGROUND_SPEECH_MS else None

    def _has_finished(self, plan: Plan, span: FrameSpan) -> bool:
        if not span.has_background:
            grace_ms = RESUMING_GRACE_MS if self.utterance.may_be_resuming else 0
            return self._pause_ms >= _pause_after(plan) + grace_ms + self._extra_ms
        since_ms = max(self._pause_ms, (len(self.utterance) - span.end) * FRAME_MS)
        # Words that make no sense may be a bang and then the start of a soft command.
        is_known = plan.is_exact or plan.completeness is Completeness.UNFINISHED
        return since_ms >= self._extra_ms + (
            BACKGROUND_PAUSE_MS[plan.completeness] if is_known else BACKGROUND_DOUBT_MS
        )

    def _is_only_the_room(self) -> bool:
        judged = self.utterance.open_ms >= JUDGE_A_VOICE_AFTER_MS
        if self._microphone.cause is not Cause.VOICE or not judged:
            return False
        return self.utterance.over_room_db() < 0 and not self.is_louder_than_the_room()

    def _has_given_up(self, talker_is_done: bool) -> bool:
        if self._audio_is_over:
            return True
        if self._microphone.cause is Cause.VOICE:
            return min(self._pause_ms, self.utterance.open_ms) >= WAIT_FOR_WORDS_IN_A_VOICE_MS
        waited = self.utterance.open_ms >= WAIT_FOR_SPEECH_MS
        return waited and (talker_is_done or self._pause_ms >= self._guess_after_ms)


def _pause_after(plan: Plan) -> int:
    is_a_set_sentence = plan.is_whole and plan.is_exact and not plan.has_free_text
    is_a_set_sentence &= not plan.has_mended_end  # it may be made from a sentence's first words
    if plan.completeness is Completeness.COULD_GO_ON and not is_a_set_sentence:
        return FREE_TEXT_PAUSE_MS
    return PAUSE_MS[plan.completeness]


def _preferred(
    pause: FrameSpan | None, everything: EarlyTranscript | None, talker: EarlyTranscript | None
) -> EarlyTranscript | None:
    """In a pause all that was said counts, unless only the talker's part of it is a command."""

    def is_command(guess: EarlyTranscript | None) -> bool:
        plan = guess.plan if guess else None
        return bool(plan and plan.is_exact and not is_to_be_confirmed(plan))

    if not pause:
        return talker
    return (
        talker if everything and is_command(talker) and not is_command(everything) else everything
    )
