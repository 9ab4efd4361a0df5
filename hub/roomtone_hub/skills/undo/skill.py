"""Take back the last thing that was done from a room, or a chat."""

from collections.abc import Callable, Sequence

from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.language.language import Language
from roomtone_hub.skills.shared.retracting import RETRACTION, UNDO, UNDO_WITHIN_S
from roomtone_hub.understanding.plan import STOP, Step, is_query


class Undo(Skill):
    id = UNDO

    def __init__(self, language: Language, clock: Callable[[], float]) -> None:
        super().__init__(language)
        self._clock, self._say = clock, self.wording.say
        self._done: dict[str, tuple[list[Outcome], float]] = {}  # by place, with when
        self._just_done: set[str] = set()  # the places where nothing has been said since

    def note(self, place: str, steps: Sequence[Step], outcomes: Sequence[Outcome]) -> None:
        """A question in between does not stand in the way of undoing what came before it."""
        changes = [
            outcome
            for step, outcome in zip(steps, outcomes, strict=True)
            if step.intent not in (STOP, self.id)
            and not (is_query(step.intent) or outcome.asks_for)
        ]
        if changes:
            self._done[place] = (changes, self._clock())
            self._just_done.add(place)
        if not changes or any(outcome.asks_for for outcome in outcomes):
            self.move_on(place)

    def move_on(self, place: str) -> None:
        """From now on, the "that" of "cancel that" is not what was last done."""
        self._just_done.discard(place)

    def is_still_the_topic(self, place: str) -> bool:
        return place in self._just_done

    def retraction_text(self, place: str, within_s: float, of_any: bool = False) -> str:
        """What "cancel that" would say. Unless `of_any`, only what was set for later counts."""
        changes = self._recent(place, within_s)
        texts = [change.retraction.text for change in changes if change.retraction]
        if not texts:
            return self.foresee(Step(self.id), place).text if of_any and changes else ""
        return " ".join(texts) if len(texts) == len(changes) and all(texts) else self._say("done")

    async def _retract(self, place: str, foreseen: Outcome) -> Outcome:
        """In order, so that a heater which will not go off again keeps its ending."""
        changes, _ = self._done.pop(place, ([], 0))
        if not any(change.retraction for change in changes):
            return await self._reverse(changes, foreseen)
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
        if text := dict(step.slots).get(RETRACTION):
            return await self._retract(step.place(room), Outcome(text))
        outcome, changes = self.foresee(step, room), self._recent(step.place(room))
        self._done.pop(step.place(room), None)
        return await self._reverse(changes, outcome)

    async def _reverse(self, changes: Sequence[Outcome], foreseen: Outcome) -> Outcome:
        worked = [await change.undo() for change in reversed(changes) if change.undo]
        if all(worked):
            return foreseen
        return Outcome(self._say("partly" if any(worked) else "failed"), failed=True)

    def _recent(self, place: str, within_s: float = UNDO_WITHIN_S) -> list[Outcome]:
        changes, when = self._done.get(place, ([], 0))
        return changes if self._clock() - when <= within_s else []
