"""Take back the last thing that was done from a room, or a chat."""

from collections.abc import Callable, Sequence

from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.language.language import Language
from roomtone_hub.understanding.plan import STOP, Step, family_of, is_query

UNDO_WITHIN_S = 300


class Undo(Skill):
    family = "undo"

    def __init__(self, language: Language, clock: Callable[[], float]) -> None:
        super().__init__(__file__, language)
        self._clock, self._say = clock, self.wording.say
        self._done: dict[str, tuple[list[Outcome], float]] = {}  # by place, with when
        self._topics: dict[str, set[str]] = {}  # the skills of what was done, until talk moves on

    def note(self, place: str, steps: Sequence[Step], outcomes: Sequence[Outcome]) -> None:
        """A question in between does not stand in the way of undoing what came before it."""
        changes = [
            outcome
            for step, outcome in zip(steps, outcomes, strict=True)
            if step.intent not in (STOP, self.family)
            and not (is_query(step.intent) or outcome.asks_for)
        ]
        if changes:
            self._done[place] = (changes, self._clock())
        families = {family_of(step.intent) for step in steps}
        if any(outcome.asks_for for outcome in outcomes):
            self.move_on(place)
        elif changes:
            self._topics[place] = families
        elif not families <= self._topics.get(place, set()):
            self.move_on(place)

    def move_on(self, place: str) -> None:
        """From now on, the "that" of "cancel that" is not what was last done."""
        self._topics.pop(place, None)

    def is_still_the_topic(self, place: str) -> bool:
        return place in self._topics

    def retraction_text(self, place: str, within_s: float) -> str:
        """What `retract` would say; nothing if the last change set nothing for later."""
        changes = self._recent(place, within_s)
        texts = [change.retraction.text for change in changes if change.retraction]
        if not texts:
            return ""
        return " ".join(texts) if len(texts) == len(changes) and all(texts) else self._say("done")

    async def retract(self, place: str, foreseen: Outcome) -> Outcome:
        """In order, so that a heater which will not go off again keeps its ending."""
        changes, _ = self._done.pop(place, ([], 0))
        for done, change in enumerate(changes):
            act = change.retraction.act if change.retraction else change.undo
            if not (act and await act()):
                return Outcome(self._say("partly" if done else "failed"), failed=True)
        return foreseen

    def foresee(self, step: Step, room: str) -> Outcome:
        changes = self._recent(step.place(room))
        possible = [change for change in changes if change.undo]
        if not possible:
            return Outcome(self._say("impossible" if changes else "nothing"))
        return Outcome(self._say("done" if possible == changes else "partly"))

    async def carry_out(self, step: Step, room: str) -> Outcome:
        outcome, changes = self.foresee(step, room), self._recent(step.place(room))
        self._done.pop(step.place(room), None)
        worked = [await change.undo() for change in reversed(changes) if change.undo]
        if all(worked):
            return outcome
        return Outcome(self._say("partly" if any(worked) else "failed"), failed=True)

    def _recent(self, place: str, within_s: float = UNDO_WITHIN_S) -> list[Outcome]:
        changes, when = self._done.get(place, ([], 0))
        return changes if self._clock() - when <= within_s else []
