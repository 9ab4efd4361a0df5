"""What stretches of an utterance say, worked out while the speaker may still go on."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from hub.turn import words
from hub.turn.satellite import Cause, Microphone
from hub.turn.second_opinion import (
    amid_background,
    best_reading,
    deserves_another_hearing,
    patient_with,
)
from hub.turn.transcription_queue import TranscriptionQueue
from hub.turn.utterance import Span, Utterance, frames_in
from hub.understanding.plan import Plan

SHORTEST_WAKE_WORD_MS = 400
WAKE_WORD_ENDS_WITHIN_MS = 640  # of its detection
SHORTEST_WORD_MS = 250


class Planning(Protocol):
    def __call__(self, text: str, *, may_guess: bool) -> Plan: ...


@dataclass(frozen=True)
class Guess:
    """Times are on the loop's clock."""

    span: Span
    plan: Plan | None  # None if there were no words
    started_at: float
    transcribed_at: float
    planned_at: float


class Guesses:
    def __init__(
        self,
        utterance: Utterance,
        microphone: Microphone,
        queue: TranscriptionQueue,
        plan: Planning,
        is_awaited: Callable[[], bool],
    ) -> None:
        self._utterance, self._microphone = utterance, microphone
        self._queue, self._is_awaited = queue, is_awaited
        self._plan, self._plan_freely = (partial(plan, may_guess=may) for may in (False, True))
        self._tasks: dict[Span, asyncio.Task[Guess]] = {}

    @property
    def pending(self) -> bool:
        return any(not task.done() for task in self._tasks.values())

    def of(self, span: Span | None) -> Guess | None:
        """Return the guess for that span, if it is ready."""
        task = self._tasks.get(span) if span else None
        return task.result() if task and task.done() else None

    def skip_wake_word(self) -> None:
        """Once the opening is known to be the wake word alone, later guesses are quicker."""
        for span in filter(self._may_be_wake_word, self._tasks):
            if (guess := self.of(span)) and not guess.plan:
                self._utterance.skip_to(span.end)

    def want(self, spans: Collection[Span]) -> None:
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

    def _opens_with_wake_word(self, span: Span) -> bool:
        latest_start = self._utterance.opened_at - frames_in(SHORTEST_WAKE_WORD_MS)
        return bool(self._microphone.wake_word) and span.start <= latest_start

    def _may_be_wake_word(self, span: Span) -> bool:
        latest_end = self._utterance.opened_at + frames_in(WAKE_WORD_ENDS_WITHIN_MS)
        return self._opens_with_wake_word(span) and span.end <= latest_end

    async def _guess(self, span: Span) -> Guess:
        clock = asyncio.get_running_loop().time
        started_at, samples = clock(), self._utterance.samples(span)
        opening = self._microphone.wake_word if self._opens_with_wake_word(span) else ""
        # An echo canceller leaves only scraps of a short word that is said over a reply.
        expect = words.STOP if self._microphone.cause is Cause.VOICE else ""
        text = await self._queue.transcribe(samples, opening, expect, self._is_awaited)
        transcribed_at = clock()

        def command_in(text: str) -> str:
            return words.after_wake_word(text, self._microphone.wake_word, bool(opening))

        if words.is_noise(command_in(text)):
            return Guess(span, None, started_at, transcribed_at, clock())
        plan = await asyncio.to_thread(self._plan, command_in(text))
        if span.has_background and not plan.steps:
            plan = await self._without_background(span, plan)
        # Speech that may not be meant for us is not searched for commands.
        if self._microphone.cause is not Cause.VOICE and deserves_another_hearing(plan):
            others = list(map(command_in, await self._queue.alternatives(samples, opening)))
            plan = await asyncio.to_thread(best_reading, plan, others, self._plan)
        # The classifier comes last, and only for someone who asked to be listened to.
        if self._microphone.cause not in (Cause.VOICE, Cause.FOLLOW_UP) and not plan.is_whole:
            plan = await asyncio.to_thread(self._plan_freely, command_in(text))
            plan = await asyncio.to_thread(patient_with, plan, self._plan)
        return Guess(span, plan, started_at, transcribed_at, clock())

    async def _without_background(self, span: Span, first: Plan) -> Plan:
        """A TV's words are cut from the end by their text, and from the start by their level."""
        plan = await asyncio.to_thread(amid_background, first, first.text, self._plan)
        start = span.talker_from or 0
        has_lead_in = start - max(span.start, self._utterance.opened_at) > frames_in(
            SHORTEST_WORD_MS
        )
        if plan.steps or not has_lead_in:
            return plan
        text = await self._queue.transcribe(self._utterance.samples(Span(start - 1, span.end)))
        return await asyncio.to_thread(amid_background, first, text, self._plan)
