"""Stop and never mind: the room goes quiet, and nothing is said unless something is called off."""

from collections.abc import Awaitable, Callable

from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.language.language import Language
from roomtone_hub.schedule.timers import TimerService
from roomtone_hub.skills.undo.skill import UNDO_WITHIN_S, Undo
from roomtone_hub.understanding.plan import STOP, Step

# By mark. Later than this, a "never mind" is for a wake that nobody meant.
RETRACT_WITHIN_S = {"retract": UNDO_WITHIN_S, "never_mind": 30}


class Stop(Skill):
    family = STOP
    skips_hooks = True

    def __init__(
        self,
        language: Language,
        keeper: TimerService | None,
        undo: Undo,
        stop_music: Callable[[str], Awaitable[None]],
    ) -> None:
        super().__init__(__file__, language)
        self._keeper, self._undo, self._stop_music = keeper, undo, stop_music

    def foresee(self, step: Step, room: str) -> Outcome:
        within_s = next((RETRACT_WITHIN_S[n] for n, _ in step.slots if n in RETRACT_WITHIN_S), None)
        if within_s is None or (self._keeper and self._keeper.is_ringing(room)):
            return Outcome()
        place = step.place(room)
        text = self._undo.retraction_text(place, within_s)
        if text and not self._undo.is_still_the_topic(place):
            # Silence would pass for a yes.
            is_sure = "retract" in dict(step.slots)
            return Outcome(self.wording.say("which"), failed=True) if is_sure else Outcome()
        return Outcome(text)

    async def carry_out(self, step: Step, room: str) -> Outcome:
        assert self._keeper
        outcome = self.foresee(step, room)
        if "halt" in dict(step.slots):
            await self._stop_music(room)
        self._keeper.hush(room)
        return (
            await self._undo.retract(step.place(room), outcome)
            if outcome.text and not outcome.failed
            else outcome
        )
