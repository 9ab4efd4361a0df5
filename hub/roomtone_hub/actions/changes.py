"""What was last done from each place, and taking it back: "undo", "cancel that", a correction."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from roomtone_hub.actions.approval import INEXACT
from roomtone_hub.actions.skill import ENDS, Outcome
from roomtone_hub.language.patterns import Slot
from roomtone_hub.understanding.plan import STOP, UNDO, Step, is_query

UNDO_WITHIN_S = 300
CALLS_OFF = Slot("calls off", True)  # on the undo of a "cancel that", which says what it cancelled


class Done(NamedTuple):
    step: Step
    outcome: Outcome

    def is_one_of(self, steps: Iterable[Step]) -> bool:
        """Of a step for several devices, some of them will do."""
        return any(
            _action(one) == _action(self.step)
            and (set(one.ids) & set(self.step.ids) or not one.ids)
            for one in steps
        )

    def for_only(self, ids: Collection[str]) -> "Done":
        """The part of it that was for those devices. Its skill must have given `undo_only`."""
        assert self.outcome.undo_only
        kept = tuple(id for id in self.step.ids if id in ids)
        undo = partial(self.outcome.undo_only, kept)
        return Done(replace(self.step, ids=kept), replace(self.outcome, undo=undo))


class RecentChanges:
    """Any thread may call `of`, `replaced_by` and `is_still_the_topic`."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._done: dict[str, tuple[list[Done], float]] = {}  # by place, with when
        self._just_done: set[str] = set()  # the places where nothing has been said since

    def note(self, place: str, steps: Sequence[Step], outcomes: Sequence[Outcome]) -> None:
        """A question in between does not stand in the way of undoing what came before it."""
        changes = [
            Done(step, outcome)
            for step, outcome in zip(steps, outcomes, strict=True)
            if step.intent not in (STOP, UNDO) and not (is_query(step.intent) or outcome.asks_for)
        ]
        if changes:
            # What a correction left standing is still part of the same command.
            standing = self.of(place) if any(step.replaces for step in steps) else []
            self._done[place] = (standing + changes, self._clock())
            self._just_done.add(place)
        if not changes or any(outcome.asks_for for outcome in outcomes):
            self.move_on(place)

    def move_on(self, place: str) -> None:
        """From now on, the "that" of "cancel that" is not what was last done."""
        self._just_done.discard(place)

    def is_still_the_topic(self, place: str) -> bool:
        return place in self._just_done

    def of(self, place: str, within_s: float = UNDO_WITHIN_S) -> list[Done]:
        changes, when = self._done.get(place, ([], 0))
        return changes if self._clock() - when <= within_s else []

    def replaced_by(self, step: Step, place: str) -> list[Done]:
        """All of the last command, unless the step names the parts that it replaces."""
        return [one for one in self.of(place) if not step.replaces or one.is_one_of(step.replaces)]

    async def take_back(self, undo: Step, place: str) -> list[bool]:
        """Whether each part worked. An ending goes last, and stays if what it ends does."""
        chosen, ids = self.replaced_by(undo, place), {i for one in undo.replaces for i in one.ids}
        standing = [one for one in self.of(place) if one not in chosen]
        worked: list[bool] = []
        chosen.sort(key=lambda one: ENDS not in one.step.slots)
        for done in reversed(chosen):
            if ids and (others := set(done.step.ids) - ids):
                if not done.outcome.undo_only:
                    standing.insert(0, done)
                    worked.append(False)
                    continue
                standing.insert(0, done.for_only(others))
                done = done.for_only(ids)
            if done.outcome.undo:
                may_go = ENDS not in done.step.slots or all(worked)
                worked.append(may_go and await done.outcome.undo())
        self._done[place] = (standing, self._clock())
        return worked


def _action(step: Step) -> tuple[object, ...]:
    """The same for a step as it was planned, and as it passed the gate."""
    return step.intent, [slot for slot in step.slots if slot != INEXACT]
