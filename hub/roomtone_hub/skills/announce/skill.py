"""Say someone's words in one room, or in all of them."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import replace

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import Outcome
from roomtone_hub.home.house import House
from roomtone_hub.home.speakers import Silence, Speakers
from roomtone_hub.language.free_text import answer_reader, read_the_rest
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Reader, Slot
from roomtone_hub.skills.shared.rooms import RoomSkill, names_a_place
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.understanding.plan import Completeness, Step

MOST_WAITING = 10


class Announce(RoomSkill):
    id = "announce"
    delayable = True
    action_kinds = dict.fromkeys(["announce"], ActionKind.ANNOUNCE)

    def __init__(
        self, language: Language, house: House, speakers: Speakers, sending: Tasks
    ) -> None:
        super().__init__(language, house)
        self._speakers, self._sending = speakers, sending

    def readers(self) -> Mapping[str, Reader]:
        texts = {"message": read_the_rest, "answer": answer_reader(self.language)}
        return {**super().readers(), **texts}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        step = replace(step, missing=None if "message" in dict(step.slots) else "message")
        return self.placed(step, room), Completeness.COULD_GO_ON

    def can_be_corrected(self, step: Step) -> bool:
        return False

    def foresee(self, step: Step, room: str) -> Outcome:
        if step.missing == "room":
            return self.ask_for_room(step)
        if "unknown_spared" in dict(step.slots):
            return Outcome(self.wording.say("unknown_spared"), failed=True)
        if step.missing:
            return Outcome(self.wording.say("what"), asks_for="message")
        if len(self._sending.running) >= MOST_WAITING:
            return Outcome(self.wording.say("too_many"), failed=True)
        audience = self._audience(step, room)
        reached = audience.get(None, [])
        sentences = [
            self.wording.say(why, rooms=self.the(rooms)) for why, rooms in audience.items() if why
        ]
        if reached:
            key = "announcing_in" if step.name or "spared" in dict(step.slots) else "announcing"
            sentences.insert(0, self.wording.say(key, rooms=self.the(reached)))
        return Outcome(" ".join(sentences) or self.wording.say("no_speakers"), failed=not reached)

    async def carry_out(self, step: Step, room: str) -> Outcome:
        outcome = self.foresee(step, room)
        if not step.missing and not outcome.failed:
            # Not awaited: an announcement waits for the turn in its room, which may be this one.
            rooms = self._audience(step, room)[None]
            self._sending.start(self._send(dict(step.slots)["message"], rooms, room))
        return outcome

    def common_replies(self) -> Iterator[str]:
        yield self.wording.say("announcing")

    def _audience(self, step: Step, room: str) -> dict[Silence | None, list[str]]:
        """The rooms, by what keeps them from hearing. One that is named hears in quiet hours."""
        audience: dict[Silence | None, list[str]] = {}
        for name in self.rooms(step, room) if names_a_place(step.slots) else self.house.rooms:
            if Slot("spared", name) in step.slots:
                continue
            why = self._speakers.silence(name)
            if step.name and why is Silence.QUIET_HOURS:
                why = None
            if step.name or why is not Silence.NO_SPEAKER:
                audience.setdefault(why, []).append(name)
        return audience

    async def _send(self, message: str, rooms: list[str], sender: str) -> None:
        announce, text = self._speakers.announce, self.wording.say("message", message=message)
        heard = await asyncio.gather(*(announce(r, text, in_quiet_hours=True) for r in rooms))
        missed = [r for r, whole in zip(rooms, heard, strict=True) if not whole and r != sender]
        if missed:
            await announce(sender, self.wording.say("missed", rooms=self.the(missed)))
