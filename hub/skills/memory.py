"""Remember, recall and forget on request, and learn who is speaking. None of it needs an LLM."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from hub.asker import Asker
from hub.assistant.memory.facts import Fact, Kept, NoSuchFact, NotKept, Talk
from hub.assistant.memory.recall import That
from hub.assistant.memory.rivalry import is_personal
from hub.assistant.memory.words import WORDS, in_first_person, is_errand, key_words, said_back
from hub.skills.memory_words import memory_readers
from hub.skills.skill import Outcome, Skill
from hub.understanding.language import Language
from hub.understanding.patterns import Reader
from hub.understanding.plan import Completeness, Step

if TYPE_CHECKING:
    from hub.assistant.memory.memory import Memory

MOST_READ_OUT = 8
MOST_ASKED_ABOUT = 3


class Remembering(Skill):
    """Without a `memory`, steps can only be foreseen."""

    family = "memory"

    def __init__(self, language: Language, memory: "Memory | None") -> None:
        super().__init__(__file__, language)
        self.memory = memory
        # By place. A yes covers these facts, and none that is added meanwhile.
        self._to_forget: dict[str, That] = {}
        self._to_replace: dict[str, Kept] = {}

    def readers(self) -> Mapping[str, Reader]:
        return memory_readers(
            self.language, self.wording, lambda: self.memory.people.known if self.memory else ()
        )

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        slots = dict(step.slots)
        name = slots.get("fact") or slots.get("topic") or slots.get("person")
        missing = "fact" if step.intent == "memory.remember" and not name else None
        return replace(step, name=name, missing=missing), Completeness.CLOSED

    def foresee(self, step: Step, room: str) -> Outcome:
        if step.missing:
            return Outcome(self.wording.say("what"), asks_for="fact")
        if step.intent == "memory.speaker" and step.name:
            return self._say("hello", name=step.name.title())
        return self._say("kept" if step.intent == "memory.remember" else "looking")

    async def carry_out(self, step: Step, room: str) -> Outcome:
        asker, slots = step.asker or Asker(room, "routine"), dict(step.slots)
        if "agreed" in slots or "declined" in slots:
            hear = self._replace_if if step.intent == "memory.remember" else self._forget_if
            return await hear("agreed" in slots, asker)
        if "person" in slots or step.intent == "memory.speaker":
            name = slots.get("person")
            if not self._memory.people.claim(asker, name):
                key = "is_fixed" if asker.person else "is_remote"
                fixed = self.wording.say(key, name=(asker.person or "").title())
                return Outcome(fixed, failed=True)
        if step.missing:
            return self.foresee(step, room)
        match step.intent:
            case "memory.remember":
                return await self._remember(slots["fact"], asker, "shared" in slots)
            case "memory.query":
                return await self._recall(step, asker)
            case "memory.forget":
                return await self._forget(step, asker)
        return self.foresee(step, room) if step.name else self._say("hello_guest")

    def stock_replies(self) -> Iterator[str]:
        yield from (self.wording.say(key) for key in ("kept", "forgotten"))

    @property
    def _memory(self) -> "Memory":
        assert self.memory
        return self.memory

    def _say(self, key: str, **values: object) -> Outcome:
        return Outcome(self.wording.say(key, **values))

    async def _remember(self, text: str, asker: Asker, for_all: bool) -> Outcome:
        person = None if for_all else self._memory.person_of(asker)
        try:
            kept = await self._memory.remember(text, person)
        except NotKept as why:
            return Outcome(str(why), failed=True)
        self._memory.recall.note_kept(asker, kept)
        if not kept.is_new:
            return self._say("known")
        # Someone who thinks that they are known should hear that they are not.
        is_shared = for_all or (self._memory.people.known and is_personal(text))
        key = "kept_for" if person else "kept_for_all" if is_shared else "kept"
        reply = self.wording.say(key, name=(person or "").title())
        if is_errand(text):
            reply += f" {self.wording.say('no_reminder')}"
        undo = partial(self._take_back, kept)
        if kept.replaced:
            old = self._listed(kept.replaced)
            return Outcome(f"{reply} {self.wording.say('replaced', old=old)}", undo=undo)
        if len(kept.rivals) == 1:  # several already stand side by side
            self._to_replace[asker.place] = kept
            key = "replace" if kept.rivals[0].person == person else "replace_for_all"
            question = self.wording.say(key, old=self._listed(kept.rivals))
            return Outcome(f"{reply} {question}", asks_for="agreement")
        return Outcome(reply, undo=undo)

    async def _replace_if(self, agreed: bool, asker: Asker) -> Outcome:
        kept = self._to_replace.pop(asker.place, None)
        if not agreed or not kept:
            return self._say("both")
        new, (old,) = kept.fact, kept.rivals
        if not await self._memory.still_has(new):
            return Outcome(self.wording.say("changed"), failed=True)
        if new.person != old.person:  # or the others would be left with neither
            new = (await self._memory.remember(new.text, old.person)).fact
            await self._memory.retire([kept.fact])
        await self._memory.retire([old])
        return Outcome(self.wording.say("retired"), undo=partial(self._take_back, Kept(new, [old])))

    async def _take_back(self, kept: Kept) -> bool:
        if not await self._memory.still_has(kept.fact):  # what it replaced was forgotten with it
            return False
        await self._memory.retire([kept.fact])
        await self._restore(kept.replaced)
        return True

    async def _restore(self, facts: Sequence[Fact]) -> None:
        for fact in facts:
            await self._memory.remember(fact.text, fact.person)

    def _listed(self, facts: Sequence[Fact]) -> str:
        return self.language.listed([said_back(fact.text) for fact in facts])

    async def _recall(self, step: Step, asker: Asker) -> Outcome:
        person = self._memory.person_of(asker)
        if step.about == "speaker":
            return self._say("you_are" if person else "you_are_unknown", name=str(person).title())
        if step.about == "profile":
            facts, count = await self._memory.owned(person, MOST_READ_OUT)
            if not facts:
                key = "nothing_of_you" if person else "nothing_yet"
                return self._say(key, name=str(person).title())
            told = self._memory.recall.read_out(facts, asker)
            more = count - len(facts)
            return Outcome(f"{told} {self.wording.say('more', count=more)}" if more > 0 else told)
        topic, recall, answer = _topic_of(step), self._memory.recall, None
        if step.about == "place":
            question = f"{self.wording.data['where_is']} {topic}"
            answer = await recall.tell_where_parked(question, asker)
        answer = answer or await recall.tell_about(topic, asker)
        return Outcome(answer) if answer else self._say("nothing_about", topic=said_back(topic))

    async def _forget(self, step: Step, asker: Asker) -> Outcome:
        """Forgetting cannot be undone, so anything but one plain match is asked about."""
        that, topic = await self._meant(step, asker), _topic_of(step)
        if not that.facts and not that.statements and not that.belongings:
            if that.talk and await self._memory.has_heard(that.talk):
                self._to_forget[asker.place] = that
                question = self.wording.say("forget_mentions" if topic else "forget_talk")
                return Outcome(question, asks_for="agreement")
            if topic:
                return self._say("nothing_about", topic=said_back(topic))
            return self._say("nothing_kept" if step.about == "that" else "nothing_yet")
        if not that.is_sure:
            self._to_forget[asker.place] = that
            some, count = that.facts[:MOST_ASKED_ABOUT], len(that.facts)
            told = " ".join(self._memory.recall.told(fact, asker) for fact in some)
            if that.belongings:
                told += (
                    f" {self.wording.say('belongings', all=self.language.listed(that.belongings))}"
                )
                count += len(that.belongings)
            if that.talk and not topic:
                told += f" {self.wording.say('talk_too')}"
            key = "forget" if count == 1 else "forget_many"
            question = self.wording.say(key, told=told.strip(), count=count)
            return Outcome(question, asks_for="agreement")
        await self._erase(that, asker)
        if that.replaced:
            await self._restore(that.replaced)
            return self._say("restored", old=self._listed(that.replaced))
        if topic:
            return self._say("forgotten_that", fact=self._listed(that.facts))
        return self._say("forgotten")

    async def _meant(self, step: Step, asker: Asker) -> That:
        if step.about == "that":
            return await self._memory.recall.that(asker)
        person = self._memory.person_of(asker)
        if topic := _topic_of(step):
            facts, is_exact = await self._memory.recall.about(topic, asker)
            is_sure = is_exact and len(facts) == 1 and step.about != "perhaps"
            talk = Talk(person, topic) if key_words(topic) else None
            return That(facts, is_sure=is_sure, talk=talk)
        facts, _ = await self._memory.owned(person)
        if step.about == "profile" and not person:
            # The household's facts are also about the boiler, and about other people.
            facts = await asyncio.to_thread(list, (f for f in facts if in_first_person(f.text)))
        talk = Talk(person) if person else None  # the household's is everyone's
        return That(facts, belongings=await self._belongings_of(asker), talk=talk)

    async def _belongings_of(self, asker: Asker) -> list[str]:
        if not (person := self._memory.person_of(asker)):
            return []
        return [one for store in self._memory.belongings for one in await store.held_for(person)]

    async def _erase(self, that: That, asker: Asker) -> None:
        ids = [fact.id for fact in that.facts]
        person = self._memory.person_of(asker)
        await self._memory.forget(ids, person, [that.statements], that.talk)

    async def _forget_if(self, agreed: bool, asker: Asker) -> Outcome:
        that = self._to_forget.pop(asker.place, None)
        if not agreed or not that:
            return self._say("spared")
        if (
            that.talk
            and not that.talk.topic
            and that.belongings != await self._belongings_of(asker)
        ):
            return Outcome(self.wording.say("changed"), failed=True)
        try:
            await self._erase(that, asker)
        except NoSuchFact:
            return Outcome(self.wording.say("changed"), failed=True)
        return self._say("forgotten")


def _topic_of(step: Step) -> str:
    """Without the last word of "where my passport is"."""
    topic = str(dict(step.slots).get("topic", ""))
    start, _, last = topic.rpartition(" ")
    return start if start and last in WORDS["being"] else topic
