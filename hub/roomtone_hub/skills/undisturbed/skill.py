"""Do not disturb: a room takes no calls or announcements. What rings there still does."""

import logging

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.home.house import House
from roomtone_hub.home.speakers import Silence, Speakers
from roomtone_hub.language.language import Language
from roomtone_hub.skills.shared.rooms import RoomSkill
from roomtone_hub.store.database import StoreError
from roomtone_hub.understanding.plan import Completeness, Step, is_query

log = logging.getLogger(__name__)


class Undisturbed(RoomSkill):
    id = "do_not_disturb"
    delayable = True

    def __init__(self, language: Language, house: House, speakers: Speakers) -> None:
        super().__init__(language, house)
        self._speakers = speakers

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        return self.placed(step, room), Completeness.COULD_GO_ON

    def foresee(self, step: Step, room: str) -> Outcome:
        rooms, key = self.rooms(step, room), step.intent.partition(".")[2]
        if step.missing or not all(rooms):
            return self.ask_for_room(step)
        if is_query(step.intent):
            on = [one for one in rooms if self._speakers.silence(one) is Silence.DO_NOT_DISTURB]
            rooms, key = on or rooms, "on" if on else "off"
        return Outcome(self.wording.say(key, rooms=self.the(rooms)))

    async def carry_out(self, step: Step, room: str) -> Outcome:
        outcome = self.foresee(step, room)
        try:
            for one in () if outcome.asks_for or is_query(step.intent) else self.rooms(step, room):
                await self._speakers.set_do_not_disturb(one, step.intent == f"{self.id}.on")
        except StoreError as error:
            log.error("%s", error)
            return Outcome(self.wording.say("not_saved"), failed=True)
        return outcome
