"""Say someone's words in one room, or in all of them."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import replace

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import Outcome
from roomtone_hub.home.house import House
from roomtone_hub.home.speakers import Senders, Silence, Speakers
from roomtone_hub.language.free_text import answer_reader
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader, Slot
from roomtone_hub.skills.shared.people import (
    PeopleReader,
    lost_in,
    message_reader,
    no_room_for,
    people_as_rooms,
)
from roomtone_hub.skills.shared.rooms import RoomSkill, names_a_place
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.understanding.plan import Completeness, Step

MOST_WAITING = 10


class Announce(RoomSkill):
    id = "announce"
    delayable = True
    action_kinds = dict.fromkeys(["announce"], ActionKind.ANNOUNCE)

    def __init__(
        self, language: Language, house: House, speakers: Speakers, sending: Tasks, senders: Senders
    ) -> None:
        super().__init__(language, house)
        self._speakers, self._sending, self._senders = speakers, sending, senders

    def readers(self) -> Mapping[str, Reader]:
        texts = {"message": message_reader(self.language), "answer": answer_reader(self.language)}
        texts |= {"reply_words": self._read_reply, "question": self._read_question}
        return {**super().readers(), **texts, "people": PeopleReader(self.language, self.house)}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        said, slots = dict(step.slots), people_as_rooms(step.slots)
        if "reply" in said and "room" not in said and (sender := self._senders.of(room)):
            slots.append(Slot("room", sender))
        if "question" in said:
            said["message"] = self.wording.phrase("question", message=said["question"])
            slots = [*(s for s in slots if s.name != "question"), Slot("message", said["message"])]
        step = replace(step, slots=tuple(slots), missing=None if "message" in said else "message")
        return self.placed(step, room), Completeness.COULD_GO_ON

    def can_be_corrected(self, step: Step) -> bool:
        return False

    def foresee(self, step: Step, room: str) -> Outcome:
        if step.missing == "room":
            return self.ask_for_room(step)
        if "unknown_spared" in dict(step.slots):
            return Outcome(self.wording.say("unknown_spared"), failed=True)
        lost = no_room_for(lost_in(step.slots), self.language)
        if (lost or "reply" in dict(step.slots)) and not names_a_place(step.slots):
            return Outcome(lost[0] if lost else self.wording.say("no_sender"), failed=True)
        if step.missing:
            key = "what_reply" if "reply" in dict(step.slots) else "what"
            return Outcome(self.wording.say(key), asks_for="message")
        if len(self._sending.running) >= MOST_WAITING:
            return Outcome(self.wording.say("too_many"), failed=True)
        audience = self._audience(step, room)
        reached = audience.get(None, [])
        sentences = [
            self.wording.say(why, rooms=self.the(rooms)) for why, rooms in audience.items() if why
        ] + lost
        if reached:
            key = "announcing_in" if step.name or "spared" in dict(step.slots) else "announcing"
            sentences.insert(0, self.wording.say(key, rooms=self.the(reached)))
        return Outcome(" ".join(sentences) or self.wording.say("no_speakers"), failed=not reached)

    async def carry_out(self, step: Step, room: str) -> Outcome:
        outcome = self.foresee(step, room)
        if not step.missing and not outcome.failed:
            # Not awaited: an announcement waits for the turn in its room, which may be this one.
            rooms = self._audience(step, room)[None]
            said, is_there = dict(step.slots), step.asker and step.asker.is_in_a_room
            key = "reply" if "reply" in said and room else "message"
            text = self.wording.say(key, message=said["message"], room=room)
            self._sending.start(self._send(text, rooms, room, room if is_there else None))
        return outcome

    def common_replies(self) -> Iterator[str]:
        yield self.wording.say("announcing")

    def _read_reply(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """The words of "reply to Ann's email" answer no announcement."""
        if not self.wording.patterns["to_something_else"].match(" ".join(reading.words[at:])):
            yield from message_reader(self.language)(reading, at)

    def _read_question(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """The question word is kept, as in "ask Max where his bag is"."""
        if self.wording.patterns["a_question"].match(" ".join(reading.words[at:])):
            yield from message_reader(self.language)(reading, at)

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

    async def _send(self, text: str, rooms: list[str], sender: str, reply_to: str | None) -> None:
        announce = self._speakers.announce
        self._senders.note(rooms, reply_to)  # now, as a reply may cut it short
        heard = await asyncio.gather(*(announce(r, text, in_quiet_hours=True) for r in rooms))
        missed = [r for r, whole in zip(rooms, heard, strict=True) if not whole and r != sender]
        if missed:
            await announce(sender, self.wording.say("missed", rooms=self.the(missed)))
