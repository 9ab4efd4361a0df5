"""What stretches of an utterance say, worked out while the speaker may still go on."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from roomtone_hub.speech.transcription_queue import TranscriptionQueue
from roomtone_hub.turn import words
from roomtone_hub.turn.options import Heard, Understanding
from roomtone_hub.turn.satellite import Cause, Microphone
from roomtone_hub.turn.second_opinion import Rehearing, understood
from roomtone_hub.turn.talker import Talker
from roomtone_hub.turn.utterance import SOFT_EDGE_MS, TIGHT_EDGE_MS, FrameSpan, Utterance, frames_in
from roomtone_hub.understanding.plan import Plan
from roomtone_models.transcript import Continuations, Transcript

SHORTEST_WAKE_WORD_MS = 400
WAKE_WORD_ENDS_WITHIN_MS = 640  # of its detection
SHORTEST_WORD_MS = 250
MOST_WORDS_FOR_STOP = 3  # that Whisper may write for it
STOP_WITHIN = 6.0  # nats; wide, as few other lone words are said to a ring
HANG_UP_WITHIN = 2.5  # narrower, as it is in the hint, and "volume up" must not end a call


@dataclass(frozen=True)
class EarlyTranscript:
    """Times are on the loop's clock."""

    span: FrameSpan
    plan: Plan | None  # None if there were no words
    started_at: float
    transcribed_at: float
    planned_at: float
    may_be_stop: bool = False  # though it was written as another word


class Attention(NamedTuple):
    """Who is talking, and what hears and understands their language, as far as is known."""

    talker: Talker
    in_their_language: Callable[[], tuple[TranscriptionQueue, Understanding]]


class EarlyTranscripts:
    def __init__(
        self,
        utterance: Utterance,
        microphone: Microphone,
        queue: TranscriptionQueue,
        mind: Understanding,
        is_awaited: Callable[[], bool],
        on_question: Callable[[Plan], None],
        attention: Attention | None = None,
    ) -> None:
        self._attention = attention
        self._utterance, self._microphone = utterance, microphone
        self._queue, self._is_awaited = queue, is_awaited
        self._mind, self._on_question = mind, on_question
        self._tasks: dict[FrameSpan, asyncio.Task[EarlyTranscript]] = {}
        self._latest_alone: tuple[FrameSpan, Heard] | None = None

    @property
    def pending(self) -> bool:
        return any(not task.done() for task in self._tasks.values())

    def of(self, span: FrameSpan | None) -> EarlyTranscript | None:
        """Return the guess for that span, if it is ready."""
        task = self._tasks.get(span) if span else None
        return task.result() if task and task.done() else None

    def skip_wake_word(self) -> None:
        """Once the opening is known to be the wake word alone, later guesses are quicker."""
        for span in filter(self._may_be_wake_word, self._tasks):
            if (guess := self.of(span)) and not guess.plan:
                self._utterance.skip_to(span.end)

    def want(self, spans: Collection[FrameSpan]) -> None:
        """Start on these, and discard the others."""
        for span, task in list(self._tasks.items()):
            if span not in spans and (task.done() or not self._may_be_wake_word(span)):
                self._tasks.pop(span).cancel()
        for span in spans:
            if span not in self._tasks:
                self._tasks[span] = asyncio.create_task(self._guess(span), name="guess")
                self._tasks[span].add_done_callback(lambda _: self._microphone.news.set())

    async def aclose(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    def _opens_with_wake_word(self, span: FrameSpan) -> bool:
        latest_start = self._utterance.opened_at - frames_in(SHORTEST_WAKE_WORD_MS)
        return bool(self._microphone.wake_word) and span.start <= latest_start

    def _may_be_wake_word(self, span: FrameSpan) -> bool:
        latest_end = self._utterance.opened_at + frames_in(WAKE_WORD_ENDS_WITHIN_MS)
        return self._opens_with_wake_word(span) and span.end <= latest_end

    async def _guess(self, span: FrameSpan) -> EarlyTranscript:
        clock = asyncio.get_running_loop().time
        started_at, again, on_question = clock(), self._rehearing(span), self._on_question
        if not again.talker_alone and self._utterance.has_another_voice(SHORTEST_WORD_MS):
            on_question = _wait_for_the_end  # it is too soon to tell a TV from a soft last word
        heard = await self._hear_talker(span)
        transcribed_at = clock()
        is_speech = self._utterance.is_surely_speech(span, bool(self._microphone.wake_word))
        is_noise = words.is_noise(heard.text, self._mind.search.language, is_speech)
        plan = None if is_noise else await understood(heard, self._mind, again, on_question)
        has_words = plan is not None or is_speech  # a cough may be written as "bye"
        if has_words and self._microphone.is_in_a_call and await self._ends_the_call(heard, plan):
            hang_up = words.call_endings(self._mind.search.language)[0]
            plan = await asyncio.to_thread(self._mind.plan, hang_up, freely=False)
            plan = replace(plan, reason=f"{plan.reason}, after hearing {heard.text!r} in a call")
        may_be_stop = bool(plan and not plan.steps) and await self._may_be_stop(heard)
        return EarlyTranscript(span, plan, started_at, transcribed_at, clock(), may_be_stop)

    async def _may_be_stop(self, heard: Heard) -> bool:
        if self._microphone.cause is not Cause.VOICE:
            return False
        return await _may_be(heard, [words.stop_word(self._mind.search.language)], STOP_WITHIN)

    async def _ends_the_call(self, heard: Heard, plan: Plan | None) -> bool:
        """A near hearing is enough: a call that is wrongly left open does the greater harm."""
        if plan and (plan.only_stops or plan.continues):
            return False
        language = self._mind.search.language
        if words.takes_leave(heard.text, language):  # just so, as any short sound is near "bye"
            return True
        return bool(plan) and await _may_be(heard, words.call_endings(language), HANG_UP_WITHIN)

    def _rehearing(self, span: FrameSpan) -> Rehearing:
        talker = self._utterance.talker(TIGHT_EDGE_MS)
        has_company = span.has_background or self._utterance.has_another_voice(SOFT_EDGE_MS)
        talker_alone = partial(self._hear_alone, talker) if talker and has_company else None
        return Rehearing(talker_alone, is_for_us=self._microphone.cause is not Cause.VOICE)

    async def _hear_talker(self, span: FrameSpan) -> Heard:
        """It is heard again if the last of the speech shows that their language is another."""
        if not self._attention:
            return await self._hear(span)
        talker, in_their_language = self._attention
        talker.catch_up(self._utterance)
        queue, _ = self._queue, self._mind = in_their_language()
        heard = await self._hear(span)
        await talker.settled()
        self._queue, self._mind = in_their_language()
        return heard if self._queue is queue else await self._hear(span)

    async def _hear_alone(self, talker: FrameSpan) -> Heard:
        """Each pause of a TV's starts a guess, but the talker's own part stays the same."""
        if not self._latest_alone or self._latest_alone[0] != talker:
            self._latest_alone = talker, await self._hear(talker)
        return self._latest_alone[1]

    async def _hear(self, span: FrameSpan) -> Heard:
        samples, opening = self._utterance.samples(span), self._opening(span)
        whole = await self._queue.transcribe(samples, opening, self._likeliest(), self._is_awaited)
        return self._heard(whole, span)

    def _likeliest(self) -> str:
        """A lone word has no others to tell what it is, so the recogniser is given a hint."""
        language = self._mind.search.language
        if self._microphone.is_in_a_call:
            return words.call_endings(language)[0]
        return words.stop_word(language) if self._microphone.cause is Cause.VOICE else ""

    def _heard(self, whole: str, span: FrameSpan) -> Heard:
        wake_word, is_in_audio = self._microphone.wake_word, bool(self._opening(span))
        text = str(words.after_wake_word(whole, wake_word, is_in_audio))
        if not isinstance(whole, Transcript) or not (scorer := whole.scorer):
            return Heard(text, has_background=span.has_background)

        def in_full(sentences: Sequence[str]) -> list[str]:
            return [(whole.removesuffix(text) + sentence).strip() for sentence in sentences]

        async def score(sentences: Sequence[str], names: Sequence[str]) -> list[float]:
            return await self._queue.run(partial(scorer.score, in_full(sentences), names))

        async def follow(
            starts: Sequence[str], words: Sequence[str], names: Sequence[str]
        ) -> Continuations:
            return await self._queue.run(partial(scorer.follow, in_full(starts), words, names))

        async def without_hint() -> Heard:
            return self._heard(await self._queue.run(whole.without_hint), span)

        return Heard(text, whole.doubts, score, follow, span.has_background, without_hint)

    def _opening(self, span: FrameSpan) -> str:
        return self._microphone.wake_word if self._opens_with_wake_word(span) else ""


async def _may_be(heard: Heard, phrases: Sequence[str], within: float) -> bool:
    """Whether the audio fits one of these nearly as well as the few words that were written."""
    if not heard.score or len(heard.text.split()) > MOST_WORDS_FOR_STOP:
        return False
    phrases = [one.capitalize() for one in phrases]
    as_written, *others = await heard.score([heard.text, *(f"{one}." for one in phrases)], phrases)
    return as_written - max(others) <= within


def _wait_for_the_end(question: Plan) -> None:
    pass
