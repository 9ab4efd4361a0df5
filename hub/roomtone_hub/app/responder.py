"""Words in, actions and a reply out: all that a turn knows of understanding and of skills."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice, zip_longest

from roomtone_hub.actions.approval import APPROVAL, Approvals
from roomtone_hub.actions.dialogue import Dialogue
from roomtone_hub.actions.pin import Pin
from roomtone_hub.actions.reply import Reply, reply_to
from roomtone_hub.actions.runner import StepRunner
from roomtone_hub.actions.skill import Skill
from roomtone_hub.app.everyday import Everyday
from roomtone_hub.app.offering import with_offered_skills
from roomtone_hub.app.timekeeping import Timekeeping
from roomtone_hub.assistant.handover import Handover
from roomtone_hub.config import Config
from roomtone_hub.home.asker import DELAYED, Asker
from roomtone_hub.home.house import House, room_name
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.language.embedder import Embedder
from roomtone_hub.language.language import load_language
from roomtone_hub.language.patterns import Reader
from roomtone_hub.schedule.timers import TimerService
from roomtone_hub.skills.clarify.skill import Clarify
from roomtone_hub.skills.clock.skill import Clock
from roomtone_hub.skills.custom.skill import Custom
from roomtone_hub.skills.devices.skill import Devices
from roomtone_hub.skills.emergency.skill import Emergency
from roomtone_hub.skills.lights.skill import Lights
from roomtone_hub.skills.scenes.skill import Scenes
from roomtone_hub.skills.stop.skill import Stop
from roomtone_hub.skills.timers.skill import Timers
from roomtone_hub.skills.undo.skill import Undo
from roomtone_hub.store.database import Database
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.understanding.confirmation import Confirmation
from roomtone_hub.understanding.plan import (
    CONFIRMATION,
    UNCLEAR,
    Completeness,
    Plan,
    Step,
    family_of,
)
from roomtone_hub.understanding.planner import Planner
from roomtone_hub.understanding.sound_search import SoundSearch
from roomtone_hub.understanding.tiers import Tiers
from roomtone_models.phonemes import phonemes

log = logging.getLogger(__name__)

MOST_STOCK_REPLIES = 120


class Responder:
    """Make one with `running` or `dry`. Any thread may call all but `carry_out`."""

    def __init__(
        self,
        house: House,
        now: Callable[[], datetime],
        keeper: TimerService | None,
        everyday: Everyday | None = None,
    ) -> None:
        language = load_language()
        self._wording = language.wording
        self._keeper = keeper
        self._timers = Timers(language, house, keeper)
        self._clock = keeper.clock if keeper else lambda: 0.0
        self._undo, self._clarify = Undo(language, self._clock), Clarify(language)
        agenda = keeper.agenda if keeper else None
        self._later = Timekeeping(language, house, now, agenda, self._run_alone)
        everyday = everyday or Everyday(house, now)
        self._routines, self._emergency = everyday.routines, Emergency(language)
        everyday.belongings.append(self._later.reminders)
        self.handover = Handover(house, everyday.config)
        self.custom = Custom(language, house, everyday.config, everyday.registry, self._routines)
        skills = [
            self._routines,  # first, so that the owner's phrases win
            self.custom,
            Lights(language, house),
            Devices(language, house),
            Scenes(language, house),
            self._timers,
            *self._later.skills,
            Clock(language, now),
            Stop(language, keeper, self._undo, everyday.stop_music),
            self._undo,
            self._emergency,
            *everyday.skills,
            *filter(None, [self.handover.skill]),
        ]
        self.registry = everyday.registry
        skills = with_offered_skills(language, house, self.registry, skills)
        self._skills = {skill.family: skill for skill in skills}
        self.handover.check(self._skills)
        self._planner = Planner(language, skills)
        self._confirmation = Confirmation(language)
        self.sound_search = SoundSearch(
            language, self._planner.sentence, house, self._names, phonemes
        )
        self._routines.planning = lambda text, room: self._later.reading.exact(
            text, room, partial(self._planner.plan, room=room), None
        )
        self._dialogue = Dialogue(self._clock, self._skill)
        self._tiers = Tiers(language, house, self._skills)
        voice_rooms = everyday.config.approvals.rooms if everyday.config else ()
        self.approvals = Approvals(language, house, now, self._skill_if_any, voice_rooms)
        self._acting = Tasks()
        self._taker = StepRunner(self._actor, self.registry.hooks, self._wording, self._acting)

    @classmethod
    @asynccontextmanager
    async def running(
        cls,
        house: House,
        database: Database,
        speakers: Speakers,
        now: Callable[[], datetime],
        everyday: Everyday | None = None,
    ) -> AsyncIterator["Responder"]:
        async with aclosing(TimerService(database, speakers, now)) as keeper:
            responder = await asyncio.to_thread(cls, house, now, keeper, everyday)
            responder.approvals.start(Pin(database, now))
            await keeper.start(responder._timers.ring_text)
            async with aclosing(responder._acting):
                await responder._later.start()
                yield responder

    @classmethod
    def dry(
        cls, house: House, now: Callable[[], datetime], config: Config | None = None
    ) -> "Responder":
        """One that can plan and foresee, but not carry out."""
        return cls(house, now, None, Everyday(house, now, config))

    @property
    def keeper(self) -> TimerService:
        assert self._keeper, "a dry responder has none"
        return self._keeper

    def learn(self, embedder: Embedder) -> None:
        """From now on, words that fit no sentence are compared with the skills' examples."""
        self._tiers.learn(embedder)

    def plan(
        self, text: str, asker: Asker | str, may_guess: bool = True, may_chat: bool | None = None
    ) -> Plan:
        """A room's name stands for someone who speaks there. A chat without one has the room ""."""
        asker = Asker(room_name(asker)) if isinstance(asker, str) else asker
        room, place = asker.room or "", asker.place
        earlier, opening = self._dialogue.earlier(place), self._dialogue.opening(place)
        grammar = partial(self._planner.plan, room=room, opening=opening)
        exact = partial(self._later.reading.exact, room=room, grammar=grammar, opening=opening)

        def by_tiers(text: str) -> Plan:
            plan = self._tiers.plan(text, room, exact, earlier, may_guess)
            return self._routines.expanded(self.custom.expanded(plan))

        def as_usual(text: str) -> Plan:
            plan = self._later.reading.guessed(text, by_tiers)
            return self.handover.sort(plan, asker, may_guess if may_chat is None else may_chat)

        def understand(text: str) -> Plan:
            return self._emergency.plan(text, room, as_usual, self._skills.values())

        answered = partial(self._confirmation.plan, room=room, opening=opening, planning=understand)
        return self.approvals.plan(text, room, place, answered).asked_by(asker)

    def move_on(self, place: str) -> None:
        """The talk has turned to the assistant, so a later "yes" or "it" is not the house's."""
        self._dialogue.close(place)
        self._undo.move_on(place)
        self.approvals.withdraw(place)

    def foresee(self, plan: Plan) -> str:
        """The reply that carrying out the plan now would give."""
        if plan.is_chat:
            return self.handover.foreseen
        try:
            held = self.approvals.foresee(plan.steps)
            outcomes = [
                held.get(index) or self._actor(step).foresee(step, plan.room)
                for index, step in enumerate(plan.steps)
            ]
        except Exception:
            log.exception("Could not foresee a reply in the %s", plan.room)
            return self._wording.say("failed")
        return reply_to(plan, outcomes, self._wording).text

    async def carry_out(self, plan: Plan) -> Reply:
        """Once begun, a plan is finished even if its turn is cancelled, so none is half done."""
        if self._keeper is None:
            raise RuntimeError("A dry responder carries nothing out")
        return await asyncio.shield(self._acting.start(self._act(plan)))

    async def run(self, steps: Sequence[Step], room: str, attended: bool) -> Reply:
        """Take stored steps. With nobody there to ask, a risky one must be approved already."""
        plan = Plan("", room, tuple(steps), Completeness.CLOSED, "stored", "")
        if attended:
            return await self.carry_out(plan)
        taking = self.approvals.guard(steps, room, False, self._taker.take_all)
        return reply_to(plan, await asyncio.shield(self._acting.start(taking)), self._wording)

    def stock_replies(self) -> list[str]:
        """The sentences most likely to be said in this house, likeliest first."""
        by_skill = (
            islice(one.stock_replies(), MOST_STOCK_REPLIES) for one in self._skills.values()
        )
        in_turn = [text for rank in zip_longest(*by_skill) for text in rank if text]
        replies = dict.fromkeys([self._wording.say("not_understood"), *in_turn])
        return list(replies)[:MOST_STOCK_REPLIES]

    def vocabulary(self) -> list[str]:
        """Words to expect. Not sentences: Whisper would finish a half-said one from them."""
        return [word for one in self._skills.values() for word in one.wording.data["vocabulary"]]

    def is_risky(self, plan: Plan) -> bool:
        return bool(self.approvals.foresee(plan.steps))

    def _names(self) -> dict[Reader, Sequence[str]]:
        return {key: some for one in self._skills.values() for key, some in one.names().items()}

    def _skill(self, step: Step) -> Skill:
        if step.missing in (UNCLEAR, CONFIRMATION):
            return self._clarify
        return self._skills[step.intent.partition(".")[0]]

    def _skill_if_any(self, step: Step) -> Skill | None:
        """The assistant's steps have none, and nor does the answer to a request for approval."""
        return self._skill(step) if family_of(step.intent) in self._skills else None

    def _actor(self, step: Step) -> Skill:
        return self._later.delays if self._later.delays.takes(step) else self._skill(step)

    async def _run_alone(self, steps: Sequence[Step], room: str) -> str | None:
        askers = (replace(step.asker or Asker(room), channel=DELAYED) for step in steps)
        steps = [replace(step, asker=asker) for step, asker in zip(steps, askers, strict=True)]
        reply = await self.run(steps, room, attended=False)
        return reply.text if reply.failed or reply.asks else None

    async def _act(self, plan: Plan) -> Reply:
        if not plan.steps:  # words that were not understood leave a question open for another try
            self._undo.move_on(plan.room)
            return reply_to(plan, [], self._wording)
        place = plan.steps[0].place(plan.room)
        outcomes = await self.approvals.guard(plan.steps, plan.room, True, self._taker.take_all)
        if plan.steps[0].intent.startswith(APPROVAL):
            self._undo.note(place, plan.steps * len(outcomes), outcomes)
        else:
            self._dialogue.note(place, plan.steps, outcomes)
            self._undo.note(place, plan.steps, outcomes)
            self._later.delays.last_taken[place] = list(zip(plan.steps, outcomes, strict=True))
        return reply_to(plan, outcomes, self._wording)
