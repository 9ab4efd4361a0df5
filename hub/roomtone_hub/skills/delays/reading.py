"""Find the time in any skill's command, and plan the other words as if it were not there."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from roomtone_hub.actions.skill import COVERS, ENDS
from roomtone_hub.language.free_text import as_written, written_words
from roomtone_hub.language.patterns import RAN_OUT, MatchAttempt
from roomtone_hub.language.templates import Templates
from roomtone_hub.language.time_reading import TimePhrase, times
from roomtone_hub.language.time_said import Day, When, when_in
from roomtone_hub.skills.delays.durations import Durations
from roomtone_hub.skills.delays.skill import Delays, delay_of
from roomtone_hub.skills.shared.appointments import AT
from roomtone_hub.understanding.exact import MAX_CHARACTERS, MAX_WORDS
from roomtone_hub.understanding.mood import Mood
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import GUESSED, UNCLEAR, Completeness, Opening, Plan, Step

Planning = Callable[[str], Plan]

MOST_TIMES = 3  # in one request: each one means planning the words again


class DelayReading:
    """Any thread may call it."""

    def __init__(self, delays: Delays) -> None:
        self._delays, self._data = delays, delays.wording.data
        self._ignored = delays.language.ignored
        self._times = times(delays.language)
        self._rules = Templates(self._data, delays.readers(), shared=delays.language.templates)
        for name in ("an_answer", "two_times", "at_a_number"):
            self._rules.rule(name)
        self._mood = Mood(delays.language)
        self._a_while = Durations(delays, self._rules)

    def exact(self, request: Request, grammar: Rest) -> Plan:
        text, room, opening = request.text, request.room, request.opening
        plan, earlier = grammar(text), opening and delay_of(opening.step)
        if (
            opening
            and opening.wants == AT
            and not plan.continues
            and self._delays.can_delay(opening.step)
        ):
            plan = self._answer(plan, room, opening) or plan
        elif plan.continues and earlier:
            plan = replace(plan, steps=tuple(self._delays.delayed(s, earlier) for s in plan.steps))
        if plan.continues:
            return plan
        lasting = None if plan.is_whole else self._a_while.plan(plan, self._words(text), grammar)
        return lasting or self._with_times(plan, grammar)

    def guessed(self, request: Request, planning: Rest) -> Plan:
        """For a time that `exact`, further down, could not place."""
        text = request.text
        plan = self._one_time_only(planning(text))
        if plan.route == GUESSED or not (plan.steps or self._mood.is_only_talk(text)):
            # A whole guess has placed every time, unless one passed for a level or holds for more.
            doubtful = self._acts(plan) and any(one.percent or delay_of(one) for one in plan.steps)
            if doubtful or not plan.is_whole:
                plan = self._with_times(plan, planning)
        if plan.route == GUESSED:
            plan = self._a_while.asking_if_vague(plan, self._words(text))
        # "And the bedroom" copies an earlier step's slots, and so its delay.
        steps: list[Step] = []
        for step in plan.steps:
            when, earlier = delay_of(step), delay_of(steps[-1]) if steps else None
            if when and when.shifts and earlier:  # "on at six, and off an hour later"
                when = earlier.amended(when)
            steps.append(self._delays.delayed(step, when) if when else step)
        return replace(plan, steps=tuple(steps))

    def _one_time_only(self, plan: Plan) -> Plan:
        """Of "at 8 am and 8 pm", an alarm or a reminder would keep one and lose the other."""
        if len(plan.steps) != 1 or not plan.steps[0].at or plan.continues:
            return plan
        words = self._words(plan.text)
        reading = MatchAttempt(words)
        first = next((one for one in self._times.spans(reading) if one.when.is_exact), None)
        if first is None:
            return plan
        matches = self._rules.rule("two_times").match(reading, first.start)
        # The "and" of "in an hour and ten minutes" is within the first time.
        ends = [m.end for m in matches if m.end > first.end and dict(m.slots)["again"].is_exact]
        if not ends:
            return plan
        second = " ".join(words[first.end + 1 : max(ends)])
        return replace(plan, steps=(Step(plan.steps[0].intent, name=second, missing=UNCLEAR),))

    def _acts(self, plan: Plan) -> bool:
        return any(self._delays.can_delay(step) and not delay_of(step) for step in plan.steps)

    def _words(self, text: str) -> list[str]:
        words = written_words(text) if len(text) <= MAX_CHARACTERS else []
        return (
            [word for word in words if word not in self._ignored] if len(words) <= MAX_WORDS else []
        )

    def _answer(self, plan: Plan, room: str, opening: Opening) -> Plan | None:
        """A time alone answers "At what time?"."""
        reading = MatchAttempt(self._words(plan.text))
        matches = self._rules.rule("an_answer").match(reading, 0)
        said = next((when_in(one.slots) for one in matches if one.end == len(reading.words)), None)
        if not said or said == When(day=Day(0)):
            is_start = not plan.steps and reading.words and any(m.end == RAN_OUT for m in matches)
            return replace(plan, completeness=Completeness.UNFINISHED) if is_start else None
        if not all(map(self._delays.can_delay, opening.among)):
            return None
        steps = []
        for step in opening.among:
            earlier = delay_of(step)
            steps.append(self._delays.delayed(step, earlier.amended(said) if earlier else said))
        return Plan(
            plan.text, room, tuple(steps), Completeness.COULD_GO_ON, "dialogue", "gave a time", True
        )

    def _with_times(self, plain: Plan, planning: Planning) -> Plan:
        """`plain` is the plan for the words as they stand, which wins if no delay fits."""
        is_sure = plain.is_whole and plain.route != GUESSED
        if is_sure and not any(step.percent for step in plain.steps):
            return plain
        words = self._words(plain.text)
        spans = [one for one in self._spans(MatchAttempt(words)) if one.when != When(day=Day(0))]
        if not 0 < len(spans) <= MOST_TIMES:
            return self._waiting_for_a_time(plain, words, planning)
        span, face = spans[0], spans[0].when.face
        if is_sure and (not face or face.hour > 12):
            return plain  # "the lights at 20" is a level, and "at nine" a time
        asked = "?" * ("?" in plain.text)
        before, after = words[: span.start], words[span.end :]
        is_an_aside = (
            before and after and not span.when.is_exact and not self._is_joint(before[-1], after[0])
        )
        if is_an_aside or not (before or after):
            return plain  # "it's dark this evening, turn on the lights" means now
        rest = self._with_times(planning(span.cut_from(words) + asked), planning)
        # A routine's own reply would say that it had been done.
        rest = replace(rest, steps=tuple(s for s in rest.steps if COVERS not in dict(s.slots)))
        chosen = self._steps_for(span, words, rest.steps, planning)
        is_level = rest.completeness is Completeness.UNFINISHED and plain.steps and not after
        if rest.continues or not chosen or is_level or (is_sure and not rest.is_whole):
            return plain
        if any(ENDS in step.slots for step in rest.steps):
            return plain  # its length was counted from now
        steps = list(rest.steps)
        for index in chosen:
            if not self._delays.can_delay(steps[index]):
                return plain
            later = delay_of(steps[index])
            if later and not before and later.clashes_with(span.when):
                continue  # "at six turn it on, and at nine turn it off"
            is_part = later and not later.clashes_with(span.when)
            when = span.when.amended(later) if later and is_part else span.when
            steps[index] = self._delays.delayed(steps[index], when)
        completeness = rest.completeness.or_later(Completeness.COULD_GO_ON)
        if words[-1] in self._delays.language.dangling:
            completeness = Completeness.UNFINISHED
        return replace(rest, text=plain.text, steps=tuple(steps), completeness=completeness)

    def _spans(self, reading: MatchAttempt, at: int = 0) -> Iterator[TimePhrase]:
        """The times, less the amounts: "up by 2 this evening", "the heating on at 21"."""
        for span in self._times.spans(reading, at):
            if self._is_amount(span, reading):
                yield from self._spans(reading, span.start + 1)
                return
            yield span

    def _is_amount(self, span: TimePhrase, reading: MatchAttempt) -> bool:
        words, face = reading.words, span.when.face
        if not face or span.when.half:
            return False
        if span.start and words[span.start - 1] in self._data["before_amounts"]:
            first = words[span.start]
            is_number = self._delays.language.numbers.is_number(first)
            return first in self._data["roughly"] or (is_number and bool(span.when.part))
        bare = self._rules.rule("at_a_number").match(reading, span.start)
        numbers = [dict(one.slots)["number"] for one in bare if one.end == span.end]
        return face.hour > 12 and face.hour in numbers

    def _is_joint(self, *neighbours: str) -> bool:
        return any(word in self._data["joiners"] for word in neighbours)

    def _steps_for(
        self, span: TimePhrase, words: Sequence[str], steps: Sequence[Step], planning: Planning
    ) -> range:
        """A time before a command holds from there on, and one after it for all up to there."""
        before, after, joiners = words[: span.start], words[span.end :], self._data["joiners"]
        if before and before[-1] in joiners:
            return range(len(planning(as_written(before)).steps), len(steps))
        end = len(steps)
        if before and after and after[0] in joiners:
            end = min(end, len(planning(as_written(before)).steps))
        # In "mach es um 6 an und mach es um 10 aus", the later clause has a time of its own.
        while (
            before and end > 1 and (own := delay_of(steps[end - 1])) and own.clashes_with(span.when)
        ):
            end -= 1
        # "Turn it on and turn it off in ten minutes" means the second alone.
        is_in_turn = end > 1 and any(
            set(step.ids) & set(steps[end - 1].ids) for step in steps[: end - 1]
        )
        if before and end and (is_in_turn or set(before) & set(self._data["in_turn"])):
            return range(end - 1, end)
        return range(end)

    def _waiting_for_a_time(self, plain: Plan, words: Sequence[str], planning: Planning) -> Plan:
        """A pause after "turn off the lights in ten" is no end."""
        start = None if plain.steps else self._times.unfinished_from(MatchAttempt(words))
        if start and self._acts(planning(as_written(words[:start]))):
            return replace(plain, completeness=Completeness.UNFINISHED)
        return plain
