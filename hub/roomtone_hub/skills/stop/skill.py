"""Stop and never mind: the room goes quiet, and nothing is said unless something is called off."""

from dataclasses import replace

from roomtone_hub.actions.changes import CALLS_OFF, UNDO_WITHIN_S, RecentChanges
from roomtone_hub.actions.runner import StepRunner
from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Slot
from roomtone_hub.music.terms import Controls
from roomtone_hub.schedule.timers import TimerService
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import STOP, UNDO, Opening, Plan, Step, is_query

# By mark. Later than this, a "never mind" is for a wake that nobody meant.
RETRACT_WITHIN_S = {"retract": UNDO_WITHIN_S, "never_mind": 30}
_DROPS = Slot("drops the question", True)


class Stop(Skill):
    id = STOP
    skips_hooks = True
    joins_conversation = False

    def __init__(
        self,
        language: Language,
        service: TimerService,
        changes: RecentChanges,
        speakers: Speakers,
        music: Controls,
        runner: StepRunner,
    ) -> None:
        super().__init__(language)
        self._service, self._changes, self._runner = service, changes, runner
        self._speakers, self._music = speakers, music

    def plan(self, request: Request, rest: Rest) -> Plan:
        """Straight after a timer or an item, "forget that" is about it, and not about memory."""
        text, place = request.text, request.asker.place
        may_retract = self._changes.is_still_the_topic(place) and self._is_for_later(place)
        if may_retract and self.wording.pattern("forget_that").fullmatch(
            " ".join(split_words(text))
        ):
            return replace(rest(self.wording.phrase("cancel_that")), text=text)
        plan = rest(text)
        if plan.steps == (Step(UNDO),) and _is_only_asked_for(request.opening):
            return replace(plan, steps=(Step(STOP, slots=(_DROPS,)),))
        return plan

    def foresee(self, step: Step, room: str) -> Outcome:
        if _DROPS in step.slots:
            return Outcome(self.wording.say("dropped"))
        within_s = next((RETRACT_WITHIN_S[n] for n, _ in step.slots if n in RETRACT_WITHIN_S), None)
        if within_s is None or self._service.is_ringing(room):
            return Outcome()
        place, is_sure = step.place(room), "retract" in dict(step.slots)
        if not (self._is_for_later(place, within_s) or (is_sure and self._changes.of(place))):
            return Outcome()
        if not self._changes.is_still_the_topic(place):
            # Silence would pass for a yes.
            return Outcome(self.wording.say("which"), failed=True) if is_sure else Outcome()
        return Outcome(self._runner.foresee(_calling_off(step, room)).text)

    async def carry_out(self, step: Step, room: str) -> Outcome:
        outcome = self.foresee(step, room)
        # A bare "stop" is for a call or the music only if there was nothing else to stop.
        if "halt" in dict(step.slots) and not self._speakers.was_busy(room):
            if self._speakers.calls.is_in_call(room):
                self._speakers.calls.hang_up(room)
            else:
                await self._music.stop_in(room)
        self._service.hush(room)
        if outcome.failed or not outcome.text or _DROPS in step.slots:
            return outcome
        # Only the hush may skip the hooks. Taking something back is a step of its own.
        reply = await self._runner.run(_calling_off(step, room))
        return Outcome(reply.text, failed=reply.failed)

    def _is_for_later(self, place: str, within_s: float = UNDO_WITHIN_S) -> bool:
        return any(one.outcome.called_off is not None for one in self._changes.of(place, within_s))


def _is_only_asked_for(opening: Opening | None) -> bool:
    """The last command got no further than a question, so "undo that" is not for the one before."""
    if not opening or len(opening.among) > 1:
        return False
    step = opening.step
    return bool(step.missing) and not (
        step.replaces or step.has_strange_words or is_query(step.intent)
    )


def _calling_off(stop: Step, room: str) -> Plan:
    return Plan.stored([Step(UNDO, slots=(CALLS_OFF,), asker=stop.asker)], room)
