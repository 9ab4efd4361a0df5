"""Call another room, answer, and hang up."""

from collections.abc import Awaitable, Collection, Mapping
from contextlib import aclosing
from dataclasses import replace

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import Outcome
from roomtone_hub.home.asker import VOICE
from roomtone_hub.home.calls import Ending, Hindrance
from roomtone_hub.home.house import House
from roomtone_hub.home.speakers import Senders, Silence, Speakers
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Reader, Slot
from roomtone_hub.skills.shared.people import PeopleReader, lost_in, no_room_for, people_as_rooms
from roomtone_hub.skills.shared.rooms import RoomSkill, names_a_place
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Completeness, Plan, Step

START, ANSWER, END = "call.start", "call.answer", "call.end"
SPOKEN = Slot("spoken", True)  # on a step that someone's own words asked for


class Calling(RoomSkill):
    id = "call"
    action_kinds = dict.fromkeys([START, ANSWER], ActionKind.ANNOUNCE)

    def __init__(
        self,
        language: Language,
        house: House,
        speakers: Speakers,
        tasks: Tasks,
        senders: Senders,
        drop_in_rooms: Collection[str],
    ) -> None:
        super().__init__(language, house)
        self._speakers, self._calls, self._tasks = speakers, speakers.calls, tasks
        self._senders, self._drop_in_rooms = senders, drop_in_rooms

    def plan(self, request: Request, rest: Rest) -> Plan:
        """A routine's steps, a custom sentence's and an LLM's never pass through this stage."""
        plan = rest(request.text)
        if not any(step.intent in (START, ANSWER) for step in plan.steps) or not plan.is_exact:
            return plan
        steps = (
            replace(step, slots=(*step.slots, SPOKEN)) if step.intent in (START, ANSWER) else step
            for step in plan.steps
        )
        return replace(plan, steps=tuple(steps))

    def readers(self) -> Mapping[str, Reader]:
        return {**super().readers(), "people": PeopleReader(self.language, self.house)}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        if step.intent != START:
            return step, Completeness.CLOSED
        said, slots = dict(step.slots), people_as_rooms(step.slots)
        if "back" in said and "room" not in said and (sender := self._senders.of(room)):
            slots.append(Slot("room", sender))
        step = self.placed(replace(step, slots=tuple(slots)), room)
        if not names_a_place(step.slots) or len(self.rooms(step, room)) > 1:
            step = replace(step, missing="room")
        return step, Completeness.CLOSED

    def can_be_corrected(self, step: Step) -> bool:
        return False

    def foresee(self, step: Step, room: str) -> Outcome:
        say = self.wording.say
        if step.intent == END:
            return Outcome(say("ended" if self._calls.is_in_call(room) else "no_call"))
        asker = step.asker
        if not (SPOKEN in step.slots and asker and asker.channel == VOICE and asker.is_in_a_room):
            return Outcome(say("only_by_voice"), failed=True)
        if step.intent == ANSWER:
            return Outcome() if self._calls.is_ringing(room) else Outcome(say("not_ringing"))
        if step.missing:
            lost = no_room_for(lost_in(step.slots), self.language)
            return Outcome(" ".join([*lost, say("call_which")]), asks_for="room")
        (called,) = self.rooms(step, room)
        if refusal := self._refusal(room, called):
            return Outcome(say(refusal, rooms=self.the([called])), failed=True)
        key = "calling" if self._can_talk(room, called) else "message_instead"
        return Outcome(say(key, rooms=self.the([called])))

    async def carry_out(self, step: Step, room: str) -> Outcome:
        outcome = self.foresee(step, room)
        if outcome.failed or step.missing:
            return outcome
        if step.intent == END:
            self._calls.hang_up(room)
        elif step.intent == ANSWER:
            self._calls.answer(room)
        elif self._can_talk(room, called := self.rooms(step, room)[0]):
            drop_in = called in map(self.house.room_called, self._drop_in_rooms)
            self._tasks.start(self._attend(self._calls.place(room, called, drop_in), room, called))
        else:
            self._tasks.start(self._leave_message(room, called))
        return outcome

    def _refusal(self, room: str, called: str) -> str | None:
        """The key of the reply. One's own quiet hours and "do not disturb" are no bar."""
        if called == room:
            return "same_room"
        if self._calls.is_in_call(room):
            return "in_a_call"
        if self._speakers.silence(room) is Silence.MUTED:
            return "muted_here"
        why = self._speakers.silence(called) or self._calls.hindrance(called)
        return None if why is Hindrance.SPEECH_ONLY else why

    def _can_talk(self, *rooms: str) -> bool:
        return not any(map(self._calls.hindrance, rooms))

    async def _attend(self, call: Awaitable[Ending], room: str, called: str) -> None:
        say, announce = self.wording.say, self._speakers.announce
        async with aclosing(Tasks()) as meanwhile:
            if self._calls.is_ringing(called):
                meanwhile.start(self._say_who(room, called))
            ending = await call
        if ending in (Ending.UNANSWERED, Ending.DECLINED, Ending.LOST):
            await announce(room, say(ending, rooms=self.the([called])), in_quiet_hours=True)

    async def _say_who(self, room: str, called: str) -> None:
        self._senders.note([called], room)
        await self._speakers.announce(called, self.wording.say("incoming", rooms=self.the([room])))

    async def _leave_message(self, room: str, called: str) -> None:
        say, announce = self.wording.say, self._speakers.announce
        self._senders.note([called], room)
        if not await announce(called, say("wanted", rooms=self.the([room]))):
            await announce(room, say("missed", rooms=self.the([called])), in_quiet_hours=True)
