"""Take back the last thing that was done from a room, or a chat."""

from roomtone_hub.actions.changes import CALLS_OFF, RecentChanges
from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.language.language import Language
from roomtone_hub.understanding.plan import UNDO, Step


class Undo(Skill):
    id = UNDO

    def __init__(self, language: Language, changes: RecentChanges) -> None:
        super().__init__(language)
        self._changes, self._say = changes, self.wording.say

    def foresee(self, step: Step, room: str) -> Outcome:
        changes = self._changes.replaced_by(step, step.place(room))
        outcomes = [done.outcome for done in changes]
        possible = [outcome for outcome in outcomes if outcome.undo]
        if not possible:
            return Outcome(self._say("impossible" if outcomes else "nothing"))
        may_be_named = all(done.step.person in (None, step.person) for done in changes)
        if (
            CALLS_OFF in step.slots
            and may_be_named
            and all(outcome.called_off for outcome in outcomes)
        ):
            return Outcome(" ".join(str(outcome.called_off) for outcome in outcomes))
        return Outcome(self._say("done" if possible == outcomes else "partly"))

    async def carry_out(self, step: Step, room: str) -> Outcome:
        foreseen = self.foresee(step, room)
        worked = await self._changes.take_back(step, step.place(room))
        if all(worked):
            return foreseen
        return Outcome(self._say("partly" if any(worked) else "failed"), failed=True)
