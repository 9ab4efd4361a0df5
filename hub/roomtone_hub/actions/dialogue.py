"""What the last words left open, for the next words from the same place."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from roomtone_hub.actions.approval import APPROVAL
from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.understanding.grammar import AMENDMENT
from roomtone_hub.understanding.pipeline import Opening
from roomtone_hub.understanding.plan import Step

ANSWER_WITHIN_S = 30
AMEND_WITHIN_S = 10
REFER_WITHIN_S = 60


class _Last(NamedTuple):
    step: Step
    opening: Opening | None
    at: float


class Dialogue:
    """Any thread may call all but `note`."""

    def __init__(self, clock: Callable[[], float], skill_of: Callable[[Step], Skill]) -> None:
        self._clock, self._skill_of = clock, skill_of
        self._last: dict[str, _Last] = {}  # by place

    def earlier(self, place: str) -> Step | None:
        """The step that "it" would refer to."""
        last = self._last.get(place)
        return last.step if last and self._clock() - last.at <= REFER_WITHIN_S else None

    def opening(self, place: str) -> Opening | None:
        last = self._last.get(place)
        if not last or not last.opening:
            return None
        window = AMEND_WITHIN_S if last.opening.wants == AMENDMENT else ANSWER_WITHIN_S
        return last.opening if self._clock() - last.at <= window else None

    def note(self, place: str, steps: Sequence[Step], outcomes: Sequence[Outcome]) -> None:
        now = self._clock()
        recent = {key: one for key, one in self._last.items() if now - one.at <= REFER_WITHIN_S}
        self._last = recent | {place: _Last(steps[-1], self._opened_by(steps, outcomes), now)}

    def close(self, place: str) -> None:
        self._last.pop(place, None)

    def _opened_by(self, steps: Sequence[Step], outcomes: Sequence[Outcome]) -> Opening | None:
        """The first question, or else the last step if it can be amended."""
        if any(outcome.asks_for == APPROVAL for outcome in outcomes):
            return None
        for step, outcome in zip(steps, outcomes, strict=True):
            if outcome.asks_for:
                return Opening(self._skill_of(step), step, outcome.asks_for)
        if outcomes[-1].amendable:
            return Opening(self._skill_of(steps[-1]), steps[-1], AMENDMENT)
        return None
