"""Words in, actions and a reply out: all that a turn or a typed channel knows of the hub."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice, zip_longest

from roomtone_hub.actions.approval import Approvals
from roomtone_hub.actions.dialogue import Dialogue
from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.reply import Reply
from roomtone_hub.actions.runner import StepRunner
from roomtone_hub.actions.skill import Skill
from roomtone_hub.assistant.assistant import Assistant
from roomtone_hub.assistant.brain import Draft, Proposal
from roomtone_hub.home.asker import TYPED, Asker
from roomtone_hub.home.house import room_name
from roomtone_hub.home.languages import LanguageOf
from roomtone_hub.language.language import Language
from roomtone_hub.store.traces import Trace, Traces, TurnOutcome
from roomtone_hub.understanding.pipeline import Request, Stage, plan_by
from roomtone_hub.understanding.plan import Plan
from roomtone_hub.understanding.sound_search import SoundSearch

MOST_COMMON_REPLIES = 120

Fallback = Callable[[Plan, Asker], Awaitable[Plan | None]]  # a slow planner, for missed words


@dataclass
class Responder:
    """Any thread may call what is not `async`, except `finish`."""

    stages: Sequence[Stage]
    dialogue: Dialogue
    approvals: Approvals
    runner: StepRunner
    assistant: Assistant
    sound_search: SoundSearch
    skills: Sequence[Skill]
    traces: Traces
    language: Language
    now: Callable[[], datetime]
    language_of: LanguageOf
    fallbacks: Sequence[Fallback] = ()
    after_turn: list[Callable[[Asker, Trace], None]] = field(default_factory=list)  # quick ones
    # Each is given who asked for something that was answered elsewhere, and what to tell them.
    after_verdict: list[Callable[[Asker, str], None]] = field(default_factory=list)
    by_language: dict[str, "Responder"] = field(default_factory=dict)  # the same one in each

    @property
    def registry(self) -> Registry:
        return self.assistant.skills

    @property
    def has_assistant(self) -> bool:
        return bool(self.assistant.brain or self.assistant.external)

    def add(self, other: "Responder") -> None:
        """One for another language, with the same listeners."""
        other.after_turn, other.after_verdict = self.after_turn, self.after_verdict
        self.by_language |= {self.language.code: self, other.language.code: other}
        other.by_language = self.by_language

    def of(self, asker: Asker) -> "Responder":
        """The one that speaks their language. What is typed finds it by itself."""
        return self.by_language.get(self.language_of(asker), self)

    def plan(
        self, text: str, asker: Asker | str, may_guess: bool = True, may_chat: bool | None = None
    ) -> Plan:
        """A room's name stands for someone who speaks there."""
        asker = Asker(room_name(asker)) if isinstance(asker, str) else asker
        may_chat = may_guess if may_chat is None else may_chat
        if (asked := self.dialogue.answering(asker)) != asker:
            answer = plan_by(
                self.stages, Request(text, asked, opening=self.dialogue.opening(asked))
            )
            if answer.continues:
                return answer.asked_by(asked)
        opening, earlier = self.dialogue.opening(asker), self.dialogue.earlier(asker)
        request = Request(
            text, asker, may_guess, may_chat, opening, earlier, self.dialogue.last(asker)
        )
        return plan_by(self.stages, request).asked_by(asker)

    def plan_afresh(self, text: str, room: str) -> Plan:
        """As if nothing had been said there before, with no guess and no assistant."""
        return plan_by(self.stages, Request(text, Asker(room)))

    def foresee(self, plan: Plan) -> str:
        """The reply that answering the plan now would give."""
        return self.assistant.handover.foreseen if plan.is_chat else self.runner.foresee(plan).text

    def is_risky(self, plan: Plan) -> bool:
        return bool(self.approvals.foresee(plan.steps))

    async def answer(
        self,
        plan: Plan,
        asker: Asker,
        trace: Trace,
        *,
        draft: Draft | None = None,
        picture: bytes | None = None,
        may_recall: bool = True,
    ) -> AsyncGenerator[str | Reply]:
        """Act on the plan. Yield the reply's text in pieces, and last the whole `Reply`.

        Closing this closes any request to an LLM.
        """
        if plan.is_missed and may_recall and picture is None:
            plan = await self.second_try(plan, asker)
        # Words that come with a picture are about it, unless they are plainly a command.
        is_about_picture = picture is not None and not (plan.is_exact and plan.is_whole)
        if is_about_picture or self.assistant.takes(plan):
            self.runner.move_on(asker.place)
            talk = self.assistant.answer(plan, asker, trace, draft, picture)
            async with aclosing(talk):
                async for event in talk:
                    if isinstance(event, Proposal):
                        event.reply = await self.runner.run(event.plan)
                    else:
                        yield event
            return
        if draft:
            draft.discard()
        reply = await self.carry_out(plan, trace, asker if may_recall else None)
        if reply.text:
            yield reply.text
        yield reply

    async def second_try(self, missed: Plan, asker: Asker) -> Plan:
        for fallback in self.fallbacks:
            if plan := await fallback(missed, asker):
                return plan.asked_by(asker)
        return missed

    async def carry_out(self, plan: Plan, trace: Trace, asker: Asker | None = None) -> Reply:
        """An `asker` whose words were no command, or a loose guess, may be answered from memory."""
        trace.text, trace.route, trace.reason = plan.text, plan.route, plan.reason
        trace.steps = [step.as_json() for step in plan.steps]
        is_loose = plan.skips_words
        is_open = is_loose or not plan.steps
        if is_open and asker and (known := await self.assistant.recall(plan.text, asker, is_loose)):
            trace.reply, trace.outcome, trace.route = known, TurnOutcome.DONE, "memory"
            trace.steps = []
            return Reply(known)
        reply = await self.runner.run(plan)
        outcome = (
            TurnOutcome.of(reply.failed, reply.asks) if plan.steps else TurnOutcome.NOT_UNDERSTOOD
        )
        trace.reply, trace.outcome = reply.text, outcome
        return reply

    def finish(self, asker: Asker, trace: Trace) -> None:
        """Every turn ends here, spoken or typed, even one that is being cancelled."""
        self.dialogue.note_reply(asker, trace.reply, trace.outcome is TurnOutcome.ASKED)
        self.traces.add_soon(trace, self.assistant.turn_finished(asker, trace))
        for listener in self.after_turn:
            listener(asker, trace)

    async def answer_typed(
        self, text: str, asker: Asker, picture: bytes | None = None
    ) -> AsyncGenerator[str | Trace]:
        """A whole turn in writing. Yield the reply in pieces, and last the finished `Trace`."""
        ours = self.of(asker)
        clock = asyncio.get_running_loop().time
        trace, asked_at = Trace(self.now(), asker.room or "", source=asker.channel), clock()
        try:
            plan = await asyncio.to_thread(ours.plan, text, asker)
            trace.timings_ms["planned"] = round(1000 * (clock() - asked_at))
            async with aclosing(ours.answer(plan, asker, trace, picture=picture)) as events:
                async for event in events:
                    if isinstance(event, str):
                        yield event
            trace.timings_ms["acted"] = round(1000 * (clock() - asked_at))
        finally:
            ours.finish(asker, trace)
        yield trace

    async def ask(self, text: str, room: str) -> Trace:
        """Take a typed command as if it had been said in that room, and answer in writing."""
        *_, trace = [part async for part in self.answer_typed(text, Asker(room_name(room), TYPED))]
        assert isinstance(trace, Trace)
        return trace

    async def answer_approval(
        self, id_: str, asker: Asker, approve: bool, pin: str = ""
    ) -> Trace | None:
        """Take the owner's answer from a page or a button. None, if no such request is open."""
        request = self.approvals.pending.with_id(id_)
        if request and (theirs := self.of(request.asker)) is not self:
            return await theirs.answer_approval(id_, asker, approve, pin)
        if not request or not (plan := self.approvals.answer_by_id(id_, asker, approve, pin)):
            return None
        trace = Trace(self.now(), plan.room, source=asker.channel)
        try:
            await self.carry_out(plan, trace)
        finally:
            self.finish(asker, trace)
        verdict = self.approvals.verdict_on(request, approve, trace.reply)
        if verdict and request.asker.place != asker.place:
            for listener in self.after_verdict:
                listener(request.asker, verdict)
        return trace

    def common_replies(self) -> list[str]:
        """The sentences most likely to be said in this house, likeliest first."""
        by_skill = (islice(one.common_replies(), MOST_COMMON_REPLIES) for one in self.skills)
        in_turn = [text for rank in zip_longest(*by_skill) for text in rank if text]
        replies = dict.fromkeys([self.language.wording.say("not_understood"), *in_turn])
        return list(replies)[:MOST_COMMON_REPLIES]

    def vocabulary(self) -> list[str]:
        """What to expect. No commands: Whisper would finish a half-said one from them."""
        wordings = (self.language.wording, *(one.wording for one in self.skills))
        return [word for one in wordings for word in one.data["vocabulary"]]
