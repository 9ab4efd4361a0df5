"""What was last said in each place, for the next words from there. All of it expires.

Several people share a room, so what was one person's own is hidden from the others' next words.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from roomtone_hub.actions.approval import APPROVAL
from roomtone_hub.actions.skill import Outcome
from roomtone_hub.home.asker import Asker, Recognition
from roomtone_hub.understanding.pipeline import Last
from roomtone_hub.understanding.plan import Opening, Plan, Sentence, Step

ANSWER_WITHIN_S = 30
REFER_WITHIN_S = 60


class _Turn(NamedTuple):
    step: Step
    sentence: Sentence | None
    opening: Opening | None
    outcomes: Sequence[Outcome]
    at: float
    owner: str | None


class Said(NamedTuple):
    text: str
    asks: bool
    to: Asker
    at: float


class Dialogue:
    """Any thread may call those that neither note nor close."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._turns: dict[str, _Turn] = {}  # by place
        self._replies: dict[str, Said] = {}
        self._shared: set[str] = set()  # the places whose coming reply is for everyone there

    def earlier(self, asker: Asker) -> Step | None:
        """The step that "it" would refer to."""
        if not (turn := self._turn_for(asker, REFER_WITHIN_S)):
            return None
        return (turn.sentence and turn.sentence.topic) or turn.step

    def opening(self, asker: Asker) -> Opening | None:
        turn = self._turn_for(asker, ANSWER_WITHIN_S)
        return turn.opening if turn else None

    def answering(self, asker: Asker) -> Asker:
        """A "yes" is too short to recognise, so it is taken to be from whoever was asked."""
        turn = self._turn(asker.place, ANSWER_WITHIN_S)
        asked = turn.step.asker if turn and turn.opening else None
        is_unknown = asker.recognition is Recognition.UNKNOWN
        return asked if is_unknown and asked and asked.recognition else asker

    def last(self, asker: Asker) -> Last | None:
        turn = self._turn_for(asker, REFER_WITHIN_S)
        if not turn or not (sentence := turn.sentence):
            return None
        is_done = not any(outcome.asks_for for outcome in turn.outcomes)
        return Last(sentence, self._clock() - turn.at, is_done, turn.outcomes[-1].result)

    def reply_to(self, asker: Asker) -> Said | None:
        """The last one. What was written is never read out, nor one person's given to another."""
        said = self._replies.get(asker.place)
        if not said or self._clock() - said.at > REFER_WITHIN_S:
            return None
        is_theirs = said.to.channel == asker.channel and said.to.person in (None, asker.person)
        return said if is_theirs else None

    def last_told(self, place: str) -> str | None:
        """Whom the last reply there was for, unless it was for everyone."""
        said = self._replies.get(place)
        return said.to.person if said else None

    def note(
        self, place: str, plan: Plan, outcomes: Sequence[Outcome], is_personal: bool = True
    ) -> None:
        now, opening = self._clock(), _opened_by(plan.steps, outcomes)
        recent = {key: one for key, one in self._turns.items() if now - one.at <= REFER_WITHIN_S}
        step = plan.steps[-1]
        owner = step.person if is_personal else None
        self._turns = recent | {place: _Turn(step, plan.sentence, opening, outcomes, now, owner)}
        self._shared = self._shared | {place} if step.person != owner else self._shared - {place}

    def note_answer(self, place: str, outcomes: Sequence[Outcome]) -> None:
        """What came of the last plan, now that its request for approval has been answered."""
        if turn := self._turns.get(place):
            self._turns = self._turns | {place: turn._replace(outcomes=outcomes, at=self._clock())}

    def note_reply(self, asker: Asker, text: str, asks: bool) -> None:
        """Call it after every turn."""
        now = self._clock()
        recent = {key: one for key, one in self._replies.items() if now - one.at <= REFER_WITHIN_S}
        to = replace(asker, person=None) if asker.place in self._shared else asker
        self._replies = recent | ({asker.place: Said(text, asks, to, now)} if text else {})
        self._shared.discard(asker.place)

    def close(self, place: str) -> None:
        self._turns.pop(place, None)
        self._shared.discard(place)

    def _turn_for(self, asker: Asker, within_s: float) -> _Turn | None:
        turn = self._turn(asker.place, within_s)
        return turn if turn and turn.owner in (None, asker.person) else None

    def _turn(self, place: str, within_s: float) -> _Turn | None:
        turn = self._turns.get(place)
        return turn if turn and self._clock() - turn.at <= within_s else None


def _opened_by(steps: Sequence[Step], outcomes: Sequence[Outcome]) -> Opening | None:
    """The first question."""
    if any(outcome.asks_for == APPROVAL for outcome in outcomes):
        return None
    for step, outcome in zip(steps, outcomes, strict=True):
        if outcome.asks_for:
            return Opening(step, outcome.asks_for, tuple(steps))
    return None
