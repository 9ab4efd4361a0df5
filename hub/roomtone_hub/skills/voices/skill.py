"""Learn a voice from a few sentences that the person says after the hub, or forget it."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.home.asker import VOICE
from roomtone_hub.language.free_text import TEXT_COST
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader
from roomtone_hub.memory.voiceprints import NotLearnt, Voiceprints
from roomtone_hub.skills.shared.readers import written_name_reader
from roomtone_hub.store.database import StoreError
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.plan import Completeness, Step

log = logging.getLogger(__name__)

LEARN, FORGET = "voice.learn", "voice.forget"
FEWEST_WORDS = 4  # of a sentence to say after the hub


class Enrolment(Skill):
    id = "voice"
    is_private = True
    joins_conversation = False
    action_kinds = {FORGET: ActionKind.ERASE_OWN}

    def __init__(self, language: Language, voiceprints: Voiceprints) -> None:
        super().__init__(language)
        self._voiceprints = voiceprints
        self._sentences: list[str] = self.wording.data["to_repeat"]

    def readers(self) -> Mapping[str, Reader]:
        return {"name": written_name_reader(self.language), "repeated": self._read_repeated}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        said = dict(step.slots)
        if step.intent == FORGET:
            is_answered = "agreed" in said or "declined" in said
            return replace(step, missing=None if is_answered else "agreement"), Completeness.CLOSED
        missing = "speech" if _repeated(step) < len(self._sentences) else None
        name = said["name"].title() if "name" in said else None
        step = replace(step, name=name, missing=missing if name else "name")
        return step, Completeness.COULD_GO_ON

    def is_personal(self, step: Step) -> bool:
        """Its replies say for themselves whom they are about."""
        return step.intent == FORGET and bool(step.person)

    def foresee(self, step: Step, room: str) -> Outcome:
        say, name = self.wording.say, (step.person or "").title()
        if step.intent == FORGET:
            if not self._voiceprints.of(name):
                is_unsure = self._voiceprints.all and not name
                return Outcome(say("whose" if is_unsure else "not_known"), failed=True)
            if step.missing:
                return Outcome(say("forget", name=name), asks_for=step.missing)
            return Outcome(say("forgotten" if "agreed" in dict(step.slots) else "spared"))
        if step.asker and step.asker.channel != VOICE:
            return Outcome(say("needs_a_voice"), failed=True)
        if step.missing == "name":
            return Outcome(say("name"), asks_for=step.missing)
        if step.missing:
            count = _repeated(step)
            text = say("next" if count else "first", sentence=self._sentences[count])
            return Outcome(text, asks_for=step.missing)
        return Outcome(say("learnt", name=step.name))

    async def carry_out(self, step: Step, room: str) -> Outcome:
        foreseen = self.foresee(step, room)
        if foreseen.failed:
            return foreseen
        try:
            if step.missing == "speech" and not _repeated(step):
                self._voiceprints.begin(room)
            elif step.intent == LEARN and not step.missing:
                await self._voiceprints.finish(room, step.name or "")
            elif "agreed" in dict(step.slots):
                await self._voiceprints.erase(*self._ids_of(step.person or ""))
        except NotLearnt as why:
            return Outcome(self.wording.say(str(why)), failed=True)
        except StoreError as error:
            log.error("%s", error)
            return Outcome(self.wording.say("not_saved"), failed=True)
        return foreseen

    async def held_for(self, person: str) -> list[str]:
        return [self.wording.phrase("held")] if self._voiceprints.of(person) else []

    async def erase_for(self, person: str) -> None:
        await self._voiceprints.delete(*self._ids_of(person))

    def _ids_of(self, person: str) -> list[str]:
        return [one.id for one in self._voiceprints.of(person)]

    def _read_repeated(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Near enough to one of the sentences, so that a command or a TV is not taken for it."""
        words = reading.words[at:]
        shared = max(len(set(words) & set(split_words(one))) for one in self._sentences)
        if shared >= max(FEWEST_WORDS, len(words) / 2):
            yield Found(len(reading.words), True, TEXT_COST * len(words))


def _repeated(step: Step) -> int:
    return sum(slot.name == "repeated" for slot in step.slots)
