"""Our own brain: the router and the talker start side by side, and the router says who is heard."""

import asyncio
import json
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.reply import Reply
from roomtone_hub.actions.skill import PROPOSED, Skill, arguments_of, step_for
from roomtone_hub.assistant.claims import truthful
from roomtone_hub.assistant.clauses import in_clauses
from roomtone_hub.assistant.personas import Personas
from roomtone_hub.assistant.prompts import as_data, standing_orders, talker_messages
from roomtone_hub.assistant.rescue.rescue import Rescue
from roomtone_hub.assistant.router import Router
from roomtone_hub.assistant.sessions import Session
from roomtone_hub.assistant.words import assistant_wording
from roomtone_hub.config.assistant import ROUTER, TALKER
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Slot
from roomtone_hub.llm.llm import Llm, LlmFailed
from roomtone_hub.memory.memory import Memory
from roomtone_hub.store.traces import Trace
from roomtone_hub.support.read_ahead import ReadAhead
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.understanding.plan import ASSISTANT, Completeness, Plan, Step

WAIT_FOR_ROUTER_S = 3  # once the talker has something to say


@dataclass(frozen=True)
class Draft:
    """The start of an answer. It has changed nothing, so it is free to discard."""

    text: str
    basis: object  # the state of the session that it was made in
    choice: asyncio.Task[Skill | None]
    talk: ReadAhead[str]
    recalled: asyncio.Task[str]  # it also notes which facts the turn draws on

    async def has_verdict(self) -> bool:
        """A router that hangs must not hold up a talker that has its answer."""

        async def patience() -> None:
            await (asyncio.sleep(WAIT_FOR_ROUTER_S) if await self.talk.ready() else self.choice)

        async with aclosing(Tasks()) as waiting:
            either = [self.choice, waiting.start(patience())]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        return self.choice.done()

    def discard(self) -> None:
        self.choice.cancel()
        self.talk.cancel()


@dataclass(frozen=True)
class Question:
    text: str
    asker: Asker
    session: Session


@dataclass
class Proposal:
    """A step that the assistant wants taken. Whoever takes it leaves the reply, and reads on."""

    plan: Plan
    reply: Reply = field(init=False)


AssistantEvent = str | Reply | Proposal


@dataclass
class Brain:
    llm: Llm
    registry: Registry
    memory: Memory
    personas: Personas
    tasks: Tasks
    now: Callable[[], datetime]
    language: Language
    rescue: Rescue | None

    def __post_init__(self) -> None:
        self._wording = assistant_wording(self.language)
        self._router = Router(self.llm, self.registry, self.now, self._wording)

    def standing_orders(self) -> Mapping[str, str]:
        """How each role's prompts begin."""
        talker = standing_orders(self.personas.of(Asker()), self._wording)
        return {TALKER: talker, ROUTER: self._router.standing_orders()}

    def anticipate(self, question: Question) -> Draft | None:
        """A plug-in may do anything with what it is shown, so it is never shown a guess."""
        is_watched = any("before_prompt" in one.methods for one in self.registry.hooks.loaded)
        # Nor must a draft stand in line before a house command, on a server with one slot.
        is_for_the_house = self.rescue and self.rescue.wants(question.text, question.asker)
        return None if is_watched or is_for_the_house else self._start(question)

    def retold_skill(self, plan: Plan) -> Skill | None:
        """The skill that the grammar found, if its result is better put by the talker."""
        if len(plan.steps) != 1 or not plan.is_whole or not self.llm.has(TALKER):
            return None
        skill = self.registry.for_step(plan.steps[0])
        return (
            skill if skill and not (skill.verbatim or skill.off or skill.needs_approval()) else None
        )

    async def reply(
        self, question: Question, plan: Plan, trace: Trace, draft: Draft | None
    ) -> AsyncGenerator[AssistantEvent]:
        """Yield any `Proposal`, and then the talker's clauses or one `Reply` to say as it is."""
        if skill := self.retold_skill(plan):
            clauses = self._use(skill, arguments_of(plan.steps[0]), question, trace)
        else:
            clauses = self._routed(question, trace, draft)
        async with aclosing(clauses):
            async for clause in clauses:
                yield clause

    async def talk(
        self,
        question: Question,
        about: str,
        retold: Skill | None = None,
        recalled: asyncio.Task[str] | None = None,
    ) -> AsyncGenerator[str]:
        """`about` is the person's words, with whatever data they are to be answered from."""
        text, asker = question.text, question.asker
        notes = await asyncio.gather(
            asyncio.shield(recalled) if recalled else self._recall(question),
            self.registry.hooks.before_prompt(text, asker),
        )
        states = self.rescue.states_for(text, asker) if self.rescue and not retold else ""
        reports_states = bool(states and self.rescue and self.rescue.mood.is_question(text))
        persona = self.personas.of(asker)
        messages = talker_messages(
            about, question.session, persona, self.now(), [*notes, states], self._wording
        )
        async with aclosing(self.llm.stream(TALKER, messages)) as pieces:
            clauses = in_clauses(pieces, self.language)
            if not retold or retold.fetched:  # any other skill may have done what the talker says
                clauses = truthful(clauses, text, self._wording, bool(retold), reports_states)
            async for clause in clauses:
                yield clause

    async def _recall(self, question: Question) -> str:
        text, asker, clues = question.text, question.asker, question.session.clues
        return await self.memory.for_prompt(text, asker, clues, self.personas.adapts(asker))

    def _start(self, question: Question) -> Draft:
        # The router goes first, for a server that takes one request at a time.
        choice = self.tasks.start(self._choose(question))
        recalled = self.tasks.start(self._recall(question))
        talk = ReadAhead(self.talk(question, question.text, recalled=recalled), self.tasks)
        return Draft(question.text, _basis(question.session), choice, talk, recalled)

    async def _choose(self, question: Question) -> Skill | None:
        with suppress(LlmFailed):  # the talker may still answer
            return await self._router.choose(question.text, question.session)
        return None

    async def _verdict(self, draft: Draft) -> Skill | None:
        if await draft.has_verdict():
            return draft.choice.result()
        draft.choice.cancel()
        self.llm.gave_up_on(ROUTER, f"it was over {WAIT_FOR_ROUTER_S} s behind the talker")
        return None

    async def _routed(
        self, question: Question, trace: Trace, draft: Draft | None
    ) -> AsyncGenerator[AssistantEvent]:
        if draft and (draft.text, draft.basis) != (question.text, _basis(question.session)):
            draft.discard()
            draft = None
        draft = draft or self._start(question)
        try:
            if not (skill := await self._verdict(draft)):
                async for clause in draft.talk:
                    yield clause
                return
        finally:
            draft.discard()
        trace.reason = f"the router chose {skill.id}"
        try:
            arguments = await self._router.arguments(skill, question.text, question.session)
        except LlmFailed as why:
            trace.reason += f", but {why}"
            yield Reply(self._wording.say("no_details"), failed=True)
            return
        await asyncio.wait([draft.recalled])  # or forgetting a fact would miss this action
        async with aclosing(self._use(skill, arguments, question, trace)) as events:
            async for event in events:
                yield event

    async def _use(
        self, skill: Skill, arguments: dict[str, Any], question: Question, trace: Trace
    ) -> AsyncGenerator[AssistantEvent]:
        step = step_for(skill, arguments)
        trace.steps = [{"intent": step.intent, "name": skill.id, "arguments": arguments}]
        yield (proposal := Proposal(_plan_for(step, skill, question)))
        reply = proposal.reply
        if not reply.to_reword:
            yield reply
            return
        data = as_data(reply.to_reword)
        about = self._wording.phrase("result", text=question.text, skill=skill.id, result=data)
        has_begun = False
        try:
            async with aclosing(self.talk(question, about, skill)) as clauses:
                async for clause in clauses:
                    has_begun = True
                    yield clause
        except LlmFailed:
            if has_begun:
                raise
            yield reply.text  # without a talker, this must do


def _plan_for(step: Step, skill: Skill, question: Question) -> Plan:
    """Unless it must ask, it is no turn of the house's, for "undo" or "it" to refer to."""
    room = question.asker.room or ""
    plan = Plan.stored([step], room)
    if skill.needs_approval():
        proposed = Slot(PROPOSED, json.dumps(arguments_of(step), ensure_ascii=False))
        steps = (replace(step, slots=(*step.slots, proposed)),)
        plan = Plan(question.text, room, steps, Completeness.CLOSED, ASSISTANT, "")
    return plan.asked_by(question.asker)


def _basis(session: Session) -> object:
    return session.key, session.edition, [one.at for one in session.exchanges[-1:]]
