"""Remember, recall and forget on request, and learn who is speaking. None of it needs an LLM."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from roomtone_hub.actions.permission import ActionKind, allows
from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Reader, Slot
from roomtone_hub.memory.facts import Claimed, Fact, Kept, NoSuchFact, NotKept, name_of
from roomtone_hub.memory.forgotten import Talk
from roomtone_hub.memory.preview import Preview
from roomtone_hub.memory.recall import That
from roomtone_hub.memory.words import memory_words
from roomtone_hub.skills.memory.readers import memory_readers
from roomtone_hub.understanding.plan import Completeness, Step

if TYPE_CHECKING:
    from roomtone_hub.memory.memory import Memory

AS_A_WISH = Slot("wish", True)  # on a step whose fact is how they like to be answered
MOST_READ_OUT = 8
MOST_ASKED_ABOUT = 3


class Remembering(Skill):
    id = "memory"
    is_private = True
    joins_conversation = False

    def __init__(self, language: Language, memory: "Memory") -> None:
        super().__init__(language)
        self._words = memory_words(language)
        self._memory = memory
        # By place. A yes covers these facts, and none that is added meanwhile.
        self._to_forget: dict[str, That] = {}
        self._to_replace: dict[str, Kept] = {}

    def readers(self) -> Mapping[str, Reader]:
        return memory_readers(self.language, self.wording, lambda: self._memory.people.known)

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        slots = dict(step.slots)
        name = slots.get("fact") or slots.get("topic") or slots.get("person")
        missing = "fact" if step.intent == "memory.remember" and not name else None
        return replace(step, name=name, missing=missing), Completeness.CLOSED

    def action_kind(self, step: Step) -> ActionKind:
        said = dict(step.slots)
        if step.intent == "memory.remember":
            return ActionKind.REPLACE if "agreed" in said else ActionKind.REMEMBER
        if step.intent == "memory.forget":
            is_own = (
                step.asker
                and step.asker.person
                and step.about != "that"
                and not _topic_of(step, self._words.lists["being"])
            )
            return ActionKind.ERASE_OWN if is_own else ActionKind.ERASE
        return super().action_kind(step)

    def is_personal(self, step: Step) -> bool:
        """Not if it says itself whom it took the speaker for."""
        is_named = step.intent == "memory.speaker" or step.about == "speaker"
        return bool(step.person) or not (is_named or self._memory.speaker(step.asker or Asker()))

    def is_off_the_record(self, intent: str, failed: bool) -> bool:
        """A request to forget, or a refused one to remember a PIN, names what must not be kept."""
        return intent == "memory.forget" or (failed and intent == "memory.remember")

    def foresee(self, step: Step, room: str) -> Outcome:
        if step.missing:
            return Outcome(self.wording.say("what"), asks_for="fact")
        if step.intent == "memory.speaker" and step.name:
            return self._say("hello", name=step.name.title())
        if AS_A_WISH in step.slots:
            return self._say("kept_wish")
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
                key = "is_heard" if asker.recognition else key
                fixed = self.wording.say(key, name=(asker.person or "").title())
                return Outcome(fixed, failed=True)
        if step.missing:
            return self.foresee(step, room)
        match step.intent:
            case "memory.remember" if AS_A_WISH in step.slots:
                return await self._keep_wish(slots["fact"], asker)
            case "memory.remember":
                return await self._remember(slots["fact"], asker, "shared" in slots)
            case "memory.query":
                return await self._recall(step, asker)
            case "memory.forget":
                return await self._forget(step, asker)
        return self.foresee(step, room) if step.name else self._say("hello_guest")

    def common_replies(self) -> Iterator[str]:
        yield from (self.wording.say(key) for key in ("kept", "forgotten"))

    def _say(self, key: str, **values: object) -> Outcome:
        return Outcome(self.wording.say(key, **values))

    async def _remember(self, text: str, asker: Asker, for_all: bool) -> Outcome:
        owner = None if for_all else self._memory.speaker(asker)
        person, may_replace = name_of(owner), allows(asker, ActionKind.REPLACE)
        try:
            kept = await self._memory.remember(text, owner, may_replace)
        except NotKept as why:
            return Outcome(str(why), failed=True)
        self._memory.recall.note_kept(asker, kept)
        if not kept.is_new and not kept.replaced:
            return self._say("known")
        # Someone who thinks that they are known should hear that they are not.
        is_shared = for_all or (
            self._memory.people.known and self._memory.conflicts.is_personal(text)
        )
        key = "kept_for" if person else "kept_for_all" if is_shared else "kept"
        reply = self.wording.say(key, name=(person or "").title())
        if self._words.fits("errand", text):
            reply += f" {self.wording.say('no_reminder')}"
        undo = partial(self._memory.take_back, kept)
        if kept.replaced:
            old = self._listed(kept.replaced)
            return Outcome(f"{reply} {self.wording.say('replaced', old=old)}", undo=undo)
        if may_replace and len(kept.rivals) == 1:  # several already stand side by side
            self._to_replace[asker.place] = kept
            key = "replace" if kept.rivals[0].person == person else "replace_for_all"
            question = self.wording.say(key, old=self._listed(kept.rivals))
            return Outcome(f"{reply} {question}", asks_for="agreement")
        return Outcome(reply, undo=undo)

    async def _keep_wish(self, text: str, asker: Asker) -> Outcome:
        owner = self._memory.speaker(asker)
        try:
            kept = await self._memory.keep_wish(text, owner)
        except NotKept as why:
            return Outcome(str(why), failed=True)
        self._memory.recall.touch(asker, [kept.fact])
        # Someone who thinks that they are known should hear that they are not.
        key = "kept_wish" if owner or not self._memory.people.known else "kept_wish_for_strangers"
        undo = partial(self._memory.take_back, kept) if kept.is_new else None
        return Outcome(self.wording.say(key), undo=undo)

    async def _replace_if(self, agreed: bool, asker: Asker) -> Outcome:
        kept = self._to_replace.pop(asker.place, None)
        if not agreed or not kept:
            return self._say("both")
        (old,) = kept.rivals
        try:
            new = await self._memory.supersede(old, kept.fact)
        except NoSuchFact:
            return Outcome(self.wording.say("changed"), failed=True)
        undo = partial(self._memory.take_back, Kept(new, [old]))
        return Outcome(self.wording.say("retired"), undo=undo)

    def _listed(self, facts: Sequence[Fact]) -> str:
        return self.language.listed([self._words.said_back(fact.text) for fact in facts])

    async def _recall(self, step: Step, asker: Asker) -> Outcome:
        speaker = self._memory.speaker(asker)
        person = name_of(speaker)
        if step.about == "speaker":
            if asker.recognition and not person:
                return self._say("not_recognised")
            return self._say("you_are" if person else "you_are_unknown", name=str(person).title())
        if step.about == "profile":
            facts, count = await self._memory.owned(speaker, MOST_READ_OUT)
            if not facts:
                key = "nothing_of_you" if person else "nothing_yet"
                return self._found_nothing(asker, key, name=str(person).title())
            told = self._memory.recall.read_out(facts, asker)
            more = count - len(facts)
            return Outcome(f"{told} {self.wording.say('more', count=more)}" if more > 0 else told)
        topic, recall, answer = (
            _topic_of(step, self._words.lists["being"]),
            self._memory.recall,
            None,
        )
        if step.about == "place":
            question = f"{self.wording.data['where_is']} {topic}"
            answer = await recall.tell_where_parked(question, asker)
        answer = answer or await recall.tell_about(topic, asker)
        if not answer:
            return self._found_nothing(asker, "nothing_about", topic=self._words.said_back(topic))
        return Outcome(answer)

    def _found_nothing(self, asker: Asker, key: str, **values: object) -> Outcome:
        """The same whether or not there is a private fact, or the reply would give it away."""
        reply = self.wording.say(key, **values)
        if isinstance(self._memory.speaker(asker), Claimed):
            reply += f" {self.wording.say('stays_private')}"
        return Outcome(reply)

    async def _forget(self, step: Step, asker: Asker) -> Outcome:
        """Forgetting cannot be undone, so anything but one plain match is asked about."""
        that, topic = await self._meant(step, asker), _topic_of(step, self._words.lists["being"])
        preview = await self._preview(that, asker)
        if not (that.facts or that.statement_id or that.belongings):
            if not preview.counts:
                key = "nothing_kept" if step.about == "that" else "nothing_yet"
                return self._found_nothing(
                    asker, "nothing_about" if topic else key, topic=self._words.said_back(topic)
                )
            key = "forget_mentions" if topic else "forget_talk"
            return self._ask(that, asker, self.wording.say(key, all=self._all_in(preview)))
        if not that.is_sure or preview.goes_further or preview.reaches_others:
            return self._ask(that, asker, self._question(that, preview, asker))
        await self._erase(that, asker)
        if not topic:
            return self._forgotten(that)
        rest = That(talk=Talk(self._memory.speaker(asker), topic))
        if (left := await self._preview(rest, asker)).counts:
            question = self.wording.say("forget_rest", all=self._all_in(left))
            return self._ask(rest, asker, f"{self.wording.say('forgotten')} {question}")
        return self._say("forgotten_that", fact=self._listed(that.facts))

    def _ask(self, that: That, asker: Asker, question: str) -> Outcome:
        self._to_forget[asker.place] = that
        return Outcome(question, asks_for="agreement")

    def _question(self, that: That, preview: Preview, asker: Asker) -> str:
        told = [self._memory.recall.told(fact, asker) for fact in that.facts[:MOST_ASKED_ABOUT]]
        if that.belongings:
            told.append(self.wording.say("belongings", all=self.language.listed(that.belongings)))
        if preview.counts:
            key = "takes_others_too" if preview.reaches_others else "takes_too"
            told.append(self.wording.say(key, all=self._all_in(preview)))
        count = len(that.facts)
        key = "forget_all" if that.belongings else "forget_many" if count > 1 else "forget"
        return self.wording.say(key, told=" ".join(told), count=count)

    def _all_in(self, preview: Preview) -> str:
        return self.language.listed(preview.phrases())

    def _forgotten(self, that: That) -> Outcome:
        if that.replaced:
            return self._say("restored", old=self._listed(that.replaced))
        return self._say("forgotten")

    async def _meant(self, step: Step, asker: Asker) -> That:
        if step.about == "that":
            return await self._memory.recall.that(asker)
        person = self._memory.speaker(asker)
        if topic := _topic_of(step, self._words.lists["being"]):
            facts, is_exact = await self._memory.recall.about(topic, asker)
            is_sure = is_exact and len(facts) == 1 and step.about != "perhaps"
            talk = Talk(person, topic) if self._words.key_words(topic) and not is_exact else None
            return That(facts, is_sure=is_sure, talk=talk)
        facts, _ = await self._memory.owned(person)
        if step.about == "profile" and not person:
            # The household's facts are also about the boiler, and about other people.
            facts = await asyncio.to_thread(
                list, (f for f in facts if self._words.in_first_person(f.text))
            )
        talk = Talk(person) if person else None  # the household's is everyone's
        return That(facts, belongings=await self._belongings_of(asker), talk=talk)

    async def _belongings_of(self, asker: Asker) -> list[str]:
        if not (person := self._memory.person_of(asker)):
            return []
        return [one for store in self._memory.belongings for one in await store.held_for(person)]

    async def _preview(self, that: That, asker: Asker) -> Preview:
        ids, speaker = [fact.id for fact in that.facts], self._memory.speaker(asker)
        return await self._memory.preview(ids, speaker, that.statement_id, that.talk)

    async def _erase(self, that: That, asker: Asker) -> None:
        ids, speaker = [fact.id for fact in that.facts], self._memory.speaker(asker)
        for old in that.replaced:  # first, or it would go as an earlier wording
            with suppress(NoSuchFact):
                await self._memory.restore(old.id, speaker)
        await self._memory.forget(ids, speaker, that.statement_id, that.talk)

    async def _forget_if(self, agreed: bool, asker: Asker) -> Outcome:
        that = self._to_forget.pop(asker.place, None)
        if not agreed or not that:
            return self._say("spared")
        is_another = that.talk and that.talk.owner != self._memory.speaker(asker)
        is_everything = that.talk and not that.talk.topic
        if is_another or (is_everything and that.belongings != await self._belongings_of(asker)):
            return Outcome(self.wording.say("changed"), failed=True)
        try:
            await self._erase(that, asker)
        except NoSuchFact:
            return Outcome(self.wording.say("changed"), failed=True)
        return self._forgotten(that)


def _topic_of(step: Step, being: frozenset[str]) -> str:
    """Without the last word of "where my passport is"."""
    topic = str(dict(step.slots).get("topic", ""))
    start, _, last = topic.rpartition(" ")
    return start if start and last in being else topic
