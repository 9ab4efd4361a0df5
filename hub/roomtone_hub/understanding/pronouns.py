"""What "it", "them" and "one" stand for: the things of the step before, or their kind."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from roomtone_hub.language.free_text import written_words
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import MatchAttempt, Slot, Slots
from roomtone_hub.language.templates import Templates
from roomtone_hub.understanding.edits import spliced
from roomtone_hub.understanding.grammar import Interpreter
from roomtone_hub.understanding.meanings import examples_of, spans
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Completeness, Plan, Step, family_of, is_query

_PLACES = ("room", "here", "everywhere", "all")


class Pronouns:
    def __init__(
        self, language: Language, skills: Iterable[Interpreter], is_relative: Callable[[Step], bool]
    ) -> None:
        self._is_relative = is_relative
        self._skills = {skill.id: skill for skill in skills}
        self._allowed = {
            family: examples_of(skill).get("references", {})
            for family, skill in self._skills.items()
        }
        data = language.wording_of(__file__).data
        templates = Templates(data, {}, shared=language.templates)
        self._pronoun, self._empty_it = templates.rule("pronoun"), templates.rule("empty_it")
        self._stand_in: str = data["stand_in"]
        self._nounless = [
            (re.compile(one["words"], re.IGNORECASE | re.VERBOSE), one) for one in data["nounless"]
        ]

    def plan(self, request: Request, rest: Rest) -> Plan:
        plain, earlier = rest(request.text), request.earlier
        if not earlier or earlier.missing or plain.continues or plain.only_stops:
            return plain
        found = self._same_thing(plain, earlier, rest) or self._unnamed(plain, earlier)
        return found or self._same_kind(plain, earlier, rest) or plain

    def _same_thing(self, alone: Plan, earlier: Step, rest: Rest) -> Plan | None:
        text, family = alone.text, family_of(earlier.intent)
        allowed, words = self._allowed.get(family, {}), written_words(text)
        span = next(spans(self._pronoun, MatchAttempt(words)), None)
        name = next(iter(earlier.targets), earlier.name or "")
        if span is None or not ("stand_in" in allowed or (name and not alone.is_whole)):
            return None
        if alone.is_whole:
            if any(spans(self._empty_it, MatchAttempt(words))):
                return None
            if allowed.get("last_resort"):
                return self._in_same_rooms(alone, earlier, allowed.get("same_rooms", ()))
            is_another = family_of(alone.steps[0].intent) != family
            if is_another and earlier.intent in allowed.get("yields_after", ()):
                return None
        stand_in = allowed.get("stand_in", self._stand_in).format(name=name)
        said = [*words[: span.start], *stand_in.split(), *words[span.stop :]]
        plan = rest(spliced(said, text))
        if [family_of(step.intent) for step in plan.steps] != [family] or plan.continues:
            return None
        (step,), naming = plan.steps, allowed.get("slots", ())
        if any(slot.name in (*_PLACES, "except", "unknown") for slot in step.slots):
            return None  # "make it brighter in the hall" says for itself what it means
        slots = tuple(slot for slot in earlier.slots if slot.name in naming)
        if not slots and step.ids == earlier.ids:  # "put Netflix on" did not name the TV
            naming = ()
        slots += tuple(slot for slot in step.slots if slot.name not in naming)
        again = self._again(text, plan.room, step, slots, plan.completeness)
        return replace(again, has_free_text=plan.has_free_text)

    def _same_kind(self, alone: Plan, earlier: Step, rest: Rest) -> Plan | None:
        """After an alarm, "the later one" and "set another" have left out that noun."""
        text, family = alone.text, family_of(earlier.intent)
        noun = self._allowed.get(family, {}).get("noun")
        if not noun or alone.is_whole:
            return None
        for pattern, way in self._nounless:
            if way.get("after_setting") and (earlier.intent != f"{family}.set" or "?" in text):
                continue
            if family not in way.get("skills", [family]):  # its article has another gender
                continue
            said, count = pattern.subn(way["say"].format(noun=noun), text, count=1)
            plan = rest(said) if count else None
            if plan and [family_of(step.intent) for step in plan.steps] == [family]:
                (step,) = plan.steps
                slots = (Slot("one", True), *step.slots)
                again = self._again(text, plan.room, step, slots, plan.completeness)
                return replace(again, has_free_text=plan.has_free_text)
        return None

    def _unnamed(self, alone: Plan, earlier: Step) -> Plan | None:
        """Just after a lamp was set, "brighter" is for that lamp."""
        family = family_of(earlier.intent)
        allowed = self._allowed.get(family, {})
        if not earlier.ids or earlier.at or is_query(earlier.intent) or not alone.is_whole:
            return None
        (step, *more), naming = alone.steps, allowed.get("slots", ())
        if more or family_of(step.intent) != family or not self._is_relative(step):
            return None
        is_named = any(slot.name in (*naming, *_PLACES) for slot in step.slots)
        if is_named or earlier.intent in allowed.get("yields_after", ()):
            return None
        slots = tuple(slot for slot in earlier.slots if slot.name in naming)
        return self._again(alone.text, alone.room, step, slots + step.slots)

    def _in_same_rooms(self, alone: Plan, earlier: Step, families: Collection[str]) -> Plan | None:
        step, *more = alone.steps
        places = tuple(slot for slot in earlier.slots if slot.name == "room")
        is_placed = any(slot.name in _PLACES for slot in step.slots)
        if more or is_placed or not places or family_of(step.intent) not in families:
            return None
        return self._again(alone.text, alone.room, step, step.slots + places)

    def _again(
        self,
        text: str,
        room: str,
        like: Step,
        slots: Slots,
        completeness: Completeness = Completeness.COULD_GO_ON,
    ) -> Plan:
        draft = Step(like.intent, about=like.about, slots=slots)
        step, _ = self._skills[family_of(like.intent)].interpret(draft, room)
        step = replace(step, at=step.at or like.at)
        completeness = completeness.or_later(Completeness.COULD_GO_ON)
        reason = f"matched {step.intent}, with the help of the turn before"
        return Plan(text, room, (step,), completeness, "dialogue", reason)
