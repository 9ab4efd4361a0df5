"""Words that lean on an earlier step: "turn it off", "and the bedroom", "no, the hall"."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from roomtone_hub.home.house import House
from roomtone_hub.language.free_text import written_words
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.names import plain_names
from roomtone_hub.language.patterns import Found, MatchAttempt, Slots, whole_match
from roomtone_hub.language.templates import Templates
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.corrections import spliced
from roomtone_hub.understanding.grammar import Interpreter
from roomtone_hub.understanding.meanings import examples_of, spans
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Completeness, Plan, Step, family_of

_PLACES = ("room", "here", "everywhere", "all")


class References:
    def __init__(self, language: Language, house: House, skills: Iterable[Interpreter]) -> None:
        self._language, self._skills = language, {skill.id: skill for skill in skills}
        self._allowed = {
            family: examples_of(skill).get("references", {})
            for family, skill in self._skills.items()
        }
        data = Wording(__file__, language.code).data

        def rooms(reading: MatchAttempt, at: int) -> Iterator[Found]:
            return plain_names(language, house.rooms).read(reading, at)

        templates = Templates(data, {"room": rooms}, shared=language.templates)
        self._variations = {
            family: Templates(own, skill.readers(), shared=language.templates).rule("variation")
            for family, skill in self._skills.items()
            if "variation" in (own := skill.wording.data).get("rules", {})
        }
        self._pronoun, self._elsewhere = templates.rule("pronoun"), templates.rule("elsewhere")
        self._empty_it = templates.rule("empty_it")

    def plan(self, request: Request, rest: Rest) -> Plan:
        text, room, earlier = request.text, request.room, request.earlier
        plain = rest(text)
        if not earlier or earlier.missing or plain.continues or plain.only_stops:
            return plain
        again = self._in_another_room(text, room, earlier) or self._varied(text, room, earlier)
        return again or self._same_thing(plain, earlier, rest) or plain

    def _varied(self, text: str, room: str, earlier: Step) -> Plan | None:
        """A skill's `variation` rule, such as "what about tomorrow?", asks it again."""
        family = family_of(earlier.intent)
        if not (variation := self._variations.get(family)):
            return None
        words = [word for word in written_words(text) if word not in self._language.ignored]
        if match := whole_match(variation, words):
            slots = self._skills[family].combine(earlier, match.slots, room)
            return self._again(text, room, earlier, slots)
        return None

    def _same_thing(self, alone: Plan, earlier: Step, rest: Rest) -> Plan | None:
        text, family = alone.text, family_of(earlier.intent)
        allowed, words = self._allowed.get(family, {}), written_words(text)
        span = next(spans(self._pronoun, MatchAttempt(words)), None)
        if span is None or "stand_in" not in allowed:
            return None
        if alone.is_whole:
            if any(spans(self._empty_it, MatchAttempt(words))):
                return None
            if allowed.get("last_resort"):
                return self._in_same_rooms(alone, earlier, allowed.get("same_rooms", ()))
            is_another = family_of(alone.steps[0].intent) != family
            if is_another and earlier.intent in allowed.get("yields_after", ()):
                return None
        stand_in = allowed["stand_in"].format(name=next(iter(earlier.targets), ""))
        said = [*words[: span.start], *stand_in.split(), *words[span.stop :]]
        plan = rest(spliced(said, text))
        if [family_of(step.intent) for step in plan.steps] != [family] or plan.continues:
            return None
        (step,), naming = plan.steps, allowed["slots"]
        if any(slot.name in (*_PLACES, "except", "unknown") for slot in step.slots):
            return None  # "make it brighter in the hall" says for itself what it means
        slots = tuple(slot for slot in earlier.slots if slot.name in naming)
        slots += tuple(slot for slot in step.slots if slot.name not in naming)
        return self._again(text, plan.room, step, slots, plan.completeness)

    def _in_same_rooms(self, alone: Plan, earlier: Step, families: Collection[str]) -> Plan | None:
        step, *more = alone.steps
        places = tuple(slot for slot in earlier.slots if slot.name == "room")
        is_placed = any(slot.name in _PLACES for slot in step.slots)
        if more or is_placed or not places or family_of(step.intent) not in families:
            return None
        return self._again(alone.text, alone.room, step, step.slots + places)

    def _in_another_room(self, text: str, room: str, earlier: Step) -> Plan | None:
        allowed = self._allowed.get(family_of(earlier.intent), {})
        if not allowed.get("rooms") or any(slot.name == "except" for slot in earlier.slots):
            return None
        words = [word for word in split_words(text) if word not in self._language.ignored]
        match = whole_match(self._elsewhere, words)
        if not match or ("?" in text and not earlier.intent.endswith(".query")):
            return None
        places = tuple(slot for slot in match.slots if slot.name in _PLACES)
        slots = tuple(one for one in earlier.slots if one.name not in (*_PLACES, "also")) + places
        step = replace(earlier, amends="instead" in dict(match.slots))
        return replace(self._again(text, room, step, slots), continues=True)

    def _again(
        self,
        text: str,
        room: str,
        like: Step,
        slots: Slots,
        completeness: Completeness = Completeness.COULD_GO_ON,
    ) -> Plan:
        draft = Step(like.intent, about=like.about, amends=like.amends, slots=slots)
        step, _ = self._skills[family_of(like.intent)].interpret(draft, room)
        step = replace(step, at=step.at or like.at)
        completeness = completeness.or_later(Completeness.COULD_GO_ON)
        reason = f"matched {step.intent}, with the help of the turn before"
        return Plan(text, room, (step,), completeness, "dialogue", reason)
