"""The owner's own phrases. Each becomes the steps of its sentences, and is approved like them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from roomtone_hub.actions.skill import COVERS, Outcome, Skill
from roomtone_hub.config import Routine
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import RAN_OUT, Found, MatchAttempt, Reader, Slot
from roomtone_hub.skills.shared.scripted import Planning, Unusable
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Completeness, Plan, Step

RUN = "routine.run"
MOST_STEPS = 100


class Routines(Skill):
    id = "routine"
    planning: Planning  # set later, as the grammar needs the skills first

    def __init__(self, language: Language, routines: Sequence[Routine]) -> None:
        super().__init__(language)
        self._routines: dict[str, list[Routine]] = {}  # by phrase
        self._starts: set[str] = set()
        for routine in routines:
            for written in routine.say:
                self._routines.setdefault(self.phrase(written), []).append(routine)
                words = self._words(written)
                self._starts.update("".join(words[:count]) for count in range(1, len(words)))
        self._longest = max(map(len, self._routines), default=0)

    def phrase(self, written: str) -> str:
        """Spaces do not count, as "good night" is also written "goodnight"."""
        return "".join(self._words(written))

    def has_owners_phrase(self, text: str) -> bool:
        return self.phrase(text) in self._routines

    def readers(self) -> Mapping[str, Reader]:
        return {"phrase": self._read_phrase}

    def names(self) -> Mapping[Reader, Sequence[str]]:
        known = (routine for some in self._routines.values() for routine in some)
        return {self._read_phrase: [phrase for routine in known for phrase in routine.say]}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        return replace(step, name=dict(step.slots)["phrase"]), Completeness.COULD_GO_ON

    def foresee(self, step: Step, room: str) -> Outcome:
        """A step is left for this skill only where there is something to say."""
        said = dict(step.slots)
        if "reply" in said:
            return Outcome(said["reply"])
        key = "unusable" if "sentence" in said else "not_here"
        return Outcome(self.wording.say(key, **said), failed=True)

    def plan(self, request: Request, rest: Rest) -> Plan:
        plan = rest(request.text)
        if not any(step.intent == RUN for step in plan.steps):
            return plan
        try:
            steps = tuple(self._flattened(plan.steps, plan.room, ()))
        except Unusable as why:
            broken = Step(RUN, slots=(Slot("sentence", why.sentence),))
            return replace(plan, steps=(broken,), reason=f"in a routine, {why}")
        return replace(plan, steps=steps, reason=f"{plan.reason}, a routine of the config")

    def steps(self, routine: Routine, room: str, within: tuple[Routine, ...] = ()) -> list[Step]:
        """All of them or none: raises `Unusable`. They are planned anew, as times move on."""
        steps: list[Step] = []
        for sentence in routine.do:
            steps += self.steps_of(sentence, room, (*within, routine))
            if len(steps) > MOST_STEPS:
                raise Unusable(sentence, f"takes it past {MOST_STEPS} steps; shorten the routine")
        if routine.reply is not None:
            steps.append(Step(RUN, slots=(Slot("reply", routine.reply), Slot(COVERS, len(steps)))))
        return steps

    def steps_of(self, sentence: str, room: str, within: tuple[Routine, ...] = ()) -> list[Step]:
        if not (planned := self.planning(sentence, room).steps):
            cure = "is not understood; word it as in docs/reference/commands.md"
            raise Unusable(sentence, cure, not_understood=True)
        if any(step.intent == RUN and self._chosen(step, room) in within for step in planned):
            raise Unusable(sentence, "makes a routine start itself; say what it should do instead")
        return list(self._flattened(planned, room, within))

    def is_set_up(self) -> bool:
        return bool(self._routines)

    def common_replies(self) -> Iterator[str]:
        return (one.reply for some in self._routines.values() for one in some if one.reply)

    def _flattened(
        self, steps: Sequence[Step], room: str, within: tuple[Routine, ...]
    ) -> Iterator[Step]:
        for step in steps:
            routine = self._chosen(step, room) if step.intent == RUN else None
            yield from self.steps(routine, room, within) if routine else [step]

    def _chosen(self, step: Step, room: str) -> Routine | None:
        """The room's own, before one for the whole house."""
        by_room = {routine.room: routine for routine in self._routines.get(step.name or "", ())}
        return by_room.get(room) or by_room.get(None)

    def _words(self, written: str) -> list[str]:
        return [word for word in split_words(written) if word not in self.language.ignored]

    def _read_phrase(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        for end in range(at + 1, len(reading.words) + 1):
            phrase = "".join(reading.words[at:end])
            if len(phrase) > self._longest:
                return
            if phrase in self._routines:
                yield Found(end, phrase)
            elif end == len(reading.words) and phrase in self._starts:
                yield Found(RAN_OUT)
