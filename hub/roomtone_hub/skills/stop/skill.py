"""Stop and never mind: the room goes quiet, and nothing is said unless something is called off."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from roomtone_hub.actions.reply import Reply
from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Slot
from roomtone_hub.music.terms import Controls
from roomtone_hub.schedule.timers import TimerService
from roomtone_hub.skills.shared.retracting import RETRACTION, UNDO, UNDO_WITHIN_S, Retractor
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import STOP, Plan, Step

# By mark. Later than this, a "never mind" is for a wake that nobody meant.
RETRACT_WITHIN_S = {"retract": UNDO_WITHIN_S, "never_mind": 30}


class Stop(Skill):
    id = STOP
    skips_hooks = True
    joins_conversation = False

    def __init__(
        self,
        language: Language,
        service: TimerService,
        undo: Retractor,
        speakers: Speakers,
        music: Controls,
        run: Callable[[Plan], Awaitable[Reply]],
    ) -> None:
        super().__init__(language)
        self._service, self._undo, self._speakers, self._music = service, undo, speakers, music
        self._run = run

    def plan(self, request: Request, rest: Rest) -> Plan:
        """Straight after a timer or an item, "forget that" is about it, and not about memory."""
        text, place, undo = request.text, request.asker.place, self._undo
        may_retract = undo.is_still_the_topic(place) and undo.retraction_text(place, UNDO_WITHIN_S)
        if may_retract and self.wording.pattern("forget_that").fullmatch(
            " ".join(split_words(text))
        ):
            return replace(rest(self.wording.phrase("cancel_that")), text=text)
        return rest(text)

    def foresee(self, step: Step, room: str) -> Outcome:
        within_s = next((RETRACT_WITHIN_S[n] for n, _ in step.slots if n in RETRACT_WITHIN_S), None)
        if within_s is None or self._service.is_ringing(room):
            return Outcome()
        place, is_sure = step.place(room), "retract" in dict(step.slots)
        text = self._undo.retraction_text(place, within_s, of_any=is_sure)
        if text and not self._undo.is_still_the_topic(place):
            # Silence would pass for a yes.
            return Outcome(self.wording.say("which"), failed=True) if is_sure else Outcome()
        return Outcome(text)

    async def carry_out(self, step: Step, room: str) -> Outcome:
        outcome = self.foresee(step, room)
        # A bare "stop" is for the music only if there was nothing else to stop.
        if "halt" in dict(step.slots) and not self._speakers.was_busy(room):
            await self._music.stop_in(room)
        self._service.hush(room)
        if outcome.failed or not outcome.text:
            return outcome
        # Only the hush may skip the hooks. Taking something back is a step of its own.
        undo = Step(UNDO, slots=(Slot(RETRACTION, outcome.text),), asker=step.asker)
        reply = await self._run(Plan.stored([undo], room))
        return Outcome(reply.text, failed=reply.failed)
