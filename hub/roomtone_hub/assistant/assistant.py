"""What a turn knows of the assistant, whichever brain is behind it. It always says something."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import replace
from datetime import datetime
from typing import NoReturn

from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.reply import Reply
from roomtone_hub.actions.runner import StepRunner
from roomtone_hub.assistant.brain import Brain, Draft, Question
from roomtone_hub.assistant.external.agent import ExternalAgent
from roomtone_hub.assistant.handover import Handover
from roomtone_hub.assistant.personas import Personas
from roomtone_hub.assistant.pictures import CannotSee, describe
from roomtone_hub.assistant.prompts import CUT_OFF, with_picture
from roomtone_hub.assistant.sessions import Exchange, Session, Sessions
from roomtone_hub.assistant.summaries import Summaries
from roomtone_hub.assistant.words import WORDING
from roomtone_hub.config import Config
from roomtone_hub.config.assistant import TALKER
from roomtone_hub.home.asker import Asker
from roomtone_hub.llm.connection import models_of
from roomtone_hub.llm.llm import Llm, LlmFailed, Unreachable
from roomtone_hub.memory.learner import Said
from roomtone_hub.memory.memory import Memory
from roomtone_hub.store.database import Database
from roomtone_hub.store.traces import FORGET_EVERY_S, Origin, Outcome, Trace
from roomtone_hub.support.health import Health
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.understanding.plan import ASSISTANT, CHAT, STOP, Plan, family_of

log = logging.getLogger(__name__)

UNRECORDED = {STOP, "memory", "conversation"}  # skills whose turns are no part of a conversation


class Assistant:
    """With neither `brain` nor `outside`, it only describes pictures and keeps chats."""

    def __init__(self, sessions: Sessions, memory: Memory, handover: Handover) -> None:
        self.sessions, self.memory, self.handover = sessions, memory, handover
        self.llm = Llm()  # with no models, until it is running
        self.brain: Brain | None = None
        self.outside: ExternalAgent | None = None
        # By the id of a turn's trace. Whose it is must not change while it is being answered.
        self._answering: dict[int, Session] = {}
        memory.on_forget.append(sessions.purge)
        memory.exchanges_taken_by = sessions.taken_by

    @asynccontextmanager
    async def running(
        self,
        config: Config,
        registry: Registry,
        personas: Personas | None,
        database: Database,
        health: Health,
        now: Callable[[], datetime],
    ) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            enter = stack.enter_async_context
            self.llm = await enter(Llm.running(models_of(config)))
            health.extend(self.llm.checks())
            stack.push_async_callback(self.sessions.flush)
            await self.sessions.load()
            if agent := config.assistant.agent:
                self.outside = await enter(ExternalAgent.running(agent))
                health.append(self.outside.status)
            tasks = await enter(aclosing(Tasks()))
            tasks.start(self._keep_expiring())
            self._summaries = Summaries(self.llm, self.sessions, tasks)
            if personas:
                self.memory.llm = self.llm
                await personas.load(database)
                self.brain = Brain(self.llm, registry, self.memory, personas, tasks, now)
                tasks.start(self.llm.keep_warm(self.brain.standing_orders))
            yield

    async def _keep_expiring(self) -> NoReturn:
        while True:
            await asyncio.sleep(FORGET_EVERY_S)
            self.sessions.expire()

    def voice_for(self, asker: Asker) -> str | None:
        return self.brain.personas.of(asker).voice if self.brain else None

    async def recall(self, text: str, asker: Asker, has_rival: bool = False) -> str | None:
        """Answer a question from long-term memory alone, if a fact plainly does."""
        return None if self.outside else await self.memory.answer(text, asker, has_rival)

    def anticipate(self, text: str, asker: Asker) -> Draft | None:
        """Start on words that may yet change. An outside agent acts, so it never sees them."""
        if not self.brain:
            return None
        return self.brain.anticipate(Question(text, asker, self.sessions.of(asker)))

    def takes(self, plan: Plan) -> bool:
        return plan.is_chat or bool(self.brain and self.brain.retold_skill(plan))

    async def answer(
        self,
        plan: Plan,
        asker: Asker,
        trace: Trace,
        runner: StepRunner,
        draft: Draft | None = None,
        picture: bytes | None = None,
    ) -> AsyncGenerator[str | Reply]:
        """Yield whole clauses and then the whole reply, and fill in the trace."""
        session = self._answering[id(trace)] = self.sessions.of(asker)
        trace.text, trace.route, trace.reason = plan.text, ASSISTANT, plan.reason
        trace.steps, question = [{"intent": CHAT}], Question(plan.text, asker, session, runner)
        try:
            async with aclosing(self._reply(question, plan, trace, draft, picture)) as clauses:
                async for clause in clauses:
                    trace.reply += clause
                    yield clause
            if not trace.reply:
                raise LlmFailed("the reply had no words")
        except Exception as error:
            excuse = await self._excuse(error, plan.text, asker, trace)
            excuse = f" {excuse}" if trace.reply else excuse
            trace.reply += excuse
            yield excuse
        if trace.outcome is Outcome.INTERRUPTED:
            trace.outcome = Outcome.of(failed=False, asks=trace.reply.rstrip("\"')*").endswith("?"))
            # Now, as the microphone may open before the turn is over.
            self.handover.note_question(asker.place, trace.outcome is Outcome.ASKED)
        yield Reply(trace.reply, trace.outcome is Outcome.ASKED)

    def turn_finished(self, asker: Asker, trace: Trace) -> Origin:
        said = self.memory.turn_finished(asker, trace)
        self._add_to_session(asker, trace, said)
        return said.origin

    def _add_to_session(self, asker: Asker, trace: Trace, said: Said) -> None:
        session = self._answering.pop(id(trace), None)
        if trace.outcome is Outcome.IGNORED or not (trace.text or session):
            return
        intents = [step["intent"] for step in trace.steps]
        if intents != [CHAT] or trace.outcome is not Outcome.ASKED:
            self.handover.note_question(asker.place, is_open=False)
        if trace.route != ASSISTANT and intents and UNRECORDED.isdisjoint(map(family_of, intents)):
            session = self.sessions.of(asker)
        if session and not said.is_forgotten and (self.brain or not asker.is_in_a_room):
            session = self.sessions.add(session, _exchange(trace, said.origin), said.clues)
            if self.brain:
                self._summaries.keep_up(session)

    async def _reply(
        self,
        question: Question,
        plan: Plan,
        trace: Trace,
        draft: Draft | None,
        picture: bytes | None,
    ) -> AsyncGenerator[str]:
        text, description = question.text, ""
        if picture is not None:
            description = trace.steps[0]["picture"] = await describe(self.llm, picture, text)
        about = with_picture(text, description)
        if self.outside:
            clauses = self.outside.reply(about, question.asker)
        elif self.brain and not description:
            clauses = self.brain.reply(question, plan, trace, draft)
        elif self.brain and self.llm.has(TALKER):
            clauses = self.brain.talk(question, about)
        else:
            yield description
            return
        async with aclosing(clauses):
            async for clause in clauses:
                yield clause

    async def _excuse(self, error: Exception, text: str, asker: Asker, trace: Trace) -> str:
        trace.outcome, trace.reason = Outcome.FAILED, str(error)
        if isinstance(error, CannotSee):
            return str(error)
        if not isinstance(error, LlmFailed):
            log.error("The assistant failed", exc_info=error)
            trace.reason = "a fault; see the hub's log"
        if trace.reply:
            return WORDING.say("broke_off")
        if self.outside:
            return WORDING.say("agent_away" if isinstance(error, Unreachable) else "agent_failed")
        if remembered := await self.recall(text, asker):
            trace.outcome = Outcome.DONE
        return remembered or WORDING.say("failed")


def _exchange(trace: Trace, origin: Origin) -> Exchange:
    step = dict(trace.steps[-1])
    skill, picture = family_of(step.pop("intent")), step.pop("picture", "")
    skill = step.pop("name", "") if skill == "skill" else skill
    arguments = json.dumps(step.get("arguments", step), ensure_ascii=False)
    reply = trace.reply + CUT_OFF * (trace.outcome is Outcome.INTERRUPTED)
    exchange = Exchange(trace.started_at, trace.text, reply, picture, skill, arguments)
    given = [*(origin.given or ())]
    return replace(exchange, drew_on=[*origin.drew_on], given=given, claimed=origin.claimed)
