"""Find the trigger in or beside any skill's command, and plan the other words by themselves."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from roomtone_hub.language.free_text import as_written, written_words
from roomtone_hub.language.patterns import RAN_OUT, MatchAttempt, Slot, Slots
from roomtone_hub.skills.routines.skill import SET, Routines
from roomtone_hub.skills.routines.spoken import COMMAND
from roomtone_hub.skills.shared.scripted import Unusable
from roomtone_hub.understanding.exact import MAX_CHARACTERS, MAX_WORDS
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import VERBATIM, Completeness, Plan, Step, family_of, is_query


class TriggerReading:
    """Any thread may call it."""

    def __init__(self, routines: Routines) -> None:
        self._routines = routines
        self._words, self._opposites = routines.wording.words, routines.wording.data["opposites"]
        self._first, self._days, self._within, self._last = (
            routines.templates.rule(name)
            for name in ("trigger_first", "days_first", "trigger_within", "trigger_last")
        )

    def plan(self, request: Request, rest: Rest) -> Plan:
        text, room, routines = request.text, request.room, self._routines
        heard = written_words(text) if len(text) <= MAX_CHARACTERS else []
        words = [word for word in heard if word not in routines.language.ignored]
        if len(words) > MAX_WORDS or self._words["cues"].isdisjoint(words):
            return rest(text)
        if steps := self._one(words, room) or self._two(words, room):
            return Plan(text, room, steps, Completeness.COULD_GO_ON, "grammar", f"matched {SET}")
        plan = rest(text)
        ends = {match.end for match in self._first.match(MatchAttempt(words), 0)}
        if len(words) in ends and RAN_OUT in ends and not plan.is_exact:  # a command is to follow
            return replace(plan, completeness=Completeness.UNFINISHED)
        return plan

    def _one(self, words: Sequence[str], room: str) -> tuple[Step, ...]:
        steps = (self._step(as_written(said), slots, room) for said, slots in self._splits(words))
        return next(((step,) for step in steps if step), ())

    def _two(self, words: Sequence[str], room: str) -> tuple[Step, ...]:
        """For "on at sunset and off at sunrise every day". Its days hold for both."""
        for at in (at for at, word in enumerate(words) if word in self._words["joiners"]):
            for (first, own), (second, other) in product(
                self._splits(words[:at]), self._splits(words[at + 1 :])
            ):
                if len(changed := set(second) - self._words["again"]) == 1:
                    opposite = self._opposites.get(word := changed.pop())
                    if opposite in first:
                        second = [word if one == opposite else str(one) for one in first]
                days = [slot for slot in (*own, *other) if slot.name in ("days", "always")]
                steps = [
                    self._step(as_written(command), (*days, *slots), room)
                    for command, slots in ((first, own), (second, other))
                ]
                if all(steps):
                    return tuple(filter(None, steps))
        return ()

    def _step(self, command: str, trigger: Slots, room: str) -> Step | None:
        routines = self._routines
        step = Step(SET, slots=(*trigger, Slot(COMMAND, command)))
        meant = routines.acting_for(routines.placed(step, room), room).room or ""
        is_usable = self._is_a_command(command, meant, may_ask="saying" in dict(trigger))
        return routines.interpret(step, room)[0] if is_usable else None

    def _splits(self, words: Sequence[str]) -> Iterator[tuple[Sequence[str], Slots]]:
        """The words of the command, and the slots of its trigger.

        The longest trigger is first, but the shortest phrase, which could take any words.
        """
        reading = MatchAttempt(words)
        firsts = sorted(self._first.match(reading, 0), key=lambda one: -one.end)
        if any("saying" in dict(one.slots) for one in firsts):
            firsts.sort(key=lambda one: (one.cost, one.end))
        for match in firsts:
            if match.end != RAN_OUT and match.end < len(words):
                yield words[match.end :], match.slots
        leads = sorted(self._days.match(reading, 0), key=lambda one: -one.end)
        for start in range(1, len(words)):
            if words[start - 1] in self._words["quoting"]:
                return
            for match in self._last.match(reading, start):
                for lead in leads if match.end == len(words) else ():
                    is_for_the_sun = "sun" in dict(match.slots) or not lead.slots
                    if lead.end != RAN_OUT and lead.end < start and is_for_the_sun:
                        yield words[lead.end : start], (*lead.slots, *match.slots)
            for match in sorted(self._within.match(reading, start), key=lambda one: -one.end):
                if start < match.end < len(words):
                    around = f"{as_written(words[:start])} {as_written(words[match.end :])}"
                    yield around.split(), match.slots

    def _is_a_command(self, sentence: str, room: str, may_ask: bool) -> bool:
        try:
            steps = self._routines.steps_of(sentence, room)
        except Unusable:
            return False
        return not any(
            one.missing
            or VERBATIM in one.slots
            or (is_query(one.intent) and not may_ask)
            or family_of(one.intent) == "threshold"
            for one in steps
        )
