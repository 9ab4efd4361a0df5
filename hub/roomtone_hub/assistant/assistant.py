"""What a turn knows of the assistant, whichever brain is behind it. It always says something."""

import json
import logging
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.reply import Reply
from roomtone_hub.actions.skill import RUN, Skill
from roomtone_hub.assistant.brain import AssistantEvent, Brain, Draft, Proposal, Question
from roomtone_hub.assistant.handover import Handover
from roomtone_hub.assistant.pictures import CannotSee, describe
from roomtone_hub.assistant.prompts import CUT_OFF, with_picture
from roomtone_hub.assistant.sessions import Exchange, Session, Sessions
from roomtone_hub.assistant.summaries import Summaries
from roomtone_hub.assistant.words import assistant_wording
from roomtone_hub.config.assistant import TALKER
from roomtone_hub.home.asker import CHAT as ON_A_SCREEN
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language
from roomtone_hub.llm.llm import Llm, LlmFailed, Unreachable
from roomtone_hub.memory.learner import Said
from roomtone_hub.memory.memory import Memory
from roomtone_hub.store.traces import Origin, Trace, TurnOutcome
from roomtone_hub.understanding.plan import ASSISTANT, CHAT, Plan, family_of

if TYPE_CHECKING:  # it is slow to import
    from roomtone_hub.assistant.external.agent import ExternalAgent

log = logging.getLogger(__name__)


@dataclass
class Assistant:
    """With neither `brain` nor `external`, it only describes pictures and keeps chats."""

    llm: Llm
    skills: Registry
    sessions: Sessions
    memory: Memory
    handover: Handover
    summaries: Summaries
    brain: Brain | None
    external: "ExternalAgent | None"
    language: Language
    # By the id of a turn's trace. Whose it is must not change while it is being answered.
    _answering: dict[int, Session] = field(default_factory=dict)

    def voice_for(self, asker: Asker) -> str | None:
        return self.brain.personas.of(asker).voice if self.brain else None

    async def recall(self, text: str, asker: Asker, has_rival: bool = False) -> str | None:
        """Answer a question from long-term memory alone, if a fact plainly does."""
        return None if self.external else await self.memory.answer(text, asker, has_rival)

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
        draft: Draft | None = None,
        picture: bytes | None = None,
    ) -> AsyncGenerator[AssistantEvent]:
        """Yield any `Proposal`, whole clauses and last the whole reply, and fill in the trace."""
        session = self._answering[id(trace)] = self.sessions.of(asker)
        trace.text, trace.route, trace.reason = plan.text, ASSISTANT, plan.reason
        trace.steps, question = [{"intent": CHAT}], Question(plan.text, asker, session)
        said, ending = "", None
        try:
            async with aclosing(self._reply(question, plan, trace, draft, picture)) as events:
                async for event in events:
                    if isinstance(event, Reply):
                        ending, event = event, event.text
                    if not isinstance(event, Proposal):
                        trace.reply = said = said + event
                    yield event
            if not said:
                raise LlmFailed("the reply had no words")
        except Exception as error:
            is_foreseen = isinstance(error, CannotSee | LlmFailed)
            trace.reason = str(error) if is_foreseen else "a fault; see the hub's log"
            if not is_foreseen:
                log.error("The assistant failed", exc_info=error)
            ending = await self._excuse(error, question, has_begun=bool(said))
            excuse = f" {ending.text}" if said else ending.text
            trace.reply = said = said + excuse
            yield excuse
        if not ending:
            ending = Reply(said, asks=said.rstrip("\"')*").endswith("?"))
            # Now, as the microphone may open before the turn is over.
            self.handover.note_question(asker.place, ending.asks)
        trace.outcome = TurnOutcome.of(ending.failed, ending.asks)
        yield Reply(said, asks=ending.asks, failed=ending.failed)

    def turn_finished(self, asker: Asker, trace: Trace) -> Origin:
        failed = trace.outcome is TurnOutcome.FAILED
        secrets = (skill.is_off_the_record(intent, failed) for skill, intent in self._used(trace))
        said = self.memory.turn_finished(asker, trace, any(secrets))
        self._add_to_session(asker, trace, said)
        return said.origin

    def _used(self, trace: Trace) -> list[tuple[Skill, str]]:
        named = ((_skill_of(step), step["intent"]) for step in trace.steps)
        return [(skill, intent) for name, intent in named if (skill := self.skills.get(name))]

    def _add_to_session(self, asker: Asker, trace: Trace, said: Said) -> None:
        session = self._answering.pop(id(trace), None)
        if trace.outcome is TurnOutcome.IGNORED or not (trace.text or session):
            return
        intents = [step["intent"] for step in trace.steps]
        if intents != [CHAT] or trace.outcome is not TurnOutcome.ASKED:
            self.handover.note_question(asker.place, is_open=False)
        is_for_the_llm = bool(intents) and all(
            skill.joins_conversation for skill, _ in self._used(trace)
        )
        if not is_for_the_llm and asker.channel != ON_A_SCREEN:
            return
        if trace.route != ASSISTANT:
            session = self.sessions.of(asker)
        if session and not said.is_forgotten and (self.brain or not asker.is_in_a_room):
            exchange = replace(_exchange(trace, said.origin), is_for_the_llm=is_for_the_llm)
            session = self.sessions.add(session, exchange, said.clues)
            if self.brain:
                self.summaries.keep_up(session)

    async def _reply(
        self,
        question: Question,
        plan: Plan,
        trace: Trace,
        draft: Draft | None,
        picture: bytes | None,
    ) -> AsyncGenerator[AssistantEvent]:
        clauses: AsyncGenerator[AssistantEvent]
        text, description, wording = question.text, "", assistant_wording(self.language)
        if picture is not None:
            description = trace.steps[0]["picture"] = await describe(
                self.llm, picture, text, wording
            )
        about = with_picture(text, description, wording)
        if self.external:
            clauses = self.external.reply(about, question.asker)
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

    async def _excuse(self, error: Exception, question: Question, has_begun: bool) -> Reply:
        if isinstance(error, CannotSee):
            return Reply(str(error), failed=True)
        if has_begun:
            key = "broke_off"
        elif self.external:
            key = "agent_away" if isinstance(error, Unreachable) else "agent_failed"
        elif remembered := await self.recall(question.text, question.asker):
            return Reply(remembered)
        else:
            key = "failed"
        return Reply(assistant_wording(self.language).say(key), failed=True)


def _skill_of(step: Mapping[str, Any]) -> str:
    """The id, also of one that the router chose."""
    return str(step.get("name", "")) if step["intent"] == RUN else family_of(step["intent"])


def _exchange(trace: Trace, origin: Origin) -> Exchange:
    step = dict(trace.steps[-1]) if trace.steps else {}
    skill, picture = family_of(step.pop("intent", "")), step.pop("picture", "")
    skill = step.pop("name", "") if skill == family_of(RUN) else skill
    arguments = json.dumps(step.get("arguments", step), ensure_ascii=False)
    reply = trace.reply + CUT_OFF * (trace.outcome is TurnOutcome.INTERRUPTED)
    exchange = Exchange(trace.started_at, trace.text, reply, picture, skill, arguments)
    exchange.is_prose, exchange.outcome = trace.route == ASSISTANT, trace.outcome
    if skill == CHAT and trace.outcome is TurnOutcome.FAILED:
        exchange.failure = trace.reason
    given = [*(origin.given or ())]
    return replace(exchange, drew_on=[*origin.drew_on], given=given, claimed=origin.claimed)
