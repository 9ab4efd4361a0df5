"""The one way that a step is taken: permission, approval, the hooks, and then its skill."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from roomtone_hub.actions.approval import ANSWERS, WITHHELD, Approvals
from roomtone_hub.actions.changes import Done, RecentChanges
from roomtone_hub.actions.dialogue import Dialogue
from roomtone_hub.actions.hooks import Action, Hooks, Result
from roomtone_hub.actions.reply import Reply, reply_to
from roomtone_hub.actions.rewording import reworded
from roomtone_hub.actions.skill import DELAY, ENDS, RUN, Outcome, Skill, arguments_of
from roomtone_hub.home.asker import ROUTINE, Asker, Recognition
from roomtone_hub.language.language import Language
from roomtone_hub.language.wording import is_unsaid
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.plan import UNDO, Plan, Step, family_of

log = logging.getLogger(__name__)

NEXT_DEVICE_AFTER_S = 0.05


class StepRunner:
    def __init__(
        self,
        skill_for: Callable[[Step], Skill],
        approvals: Approvals,
        hooks: Hooks,
        dialogue: Dialogue,
        changes: RecentChanges,
        language: Language,
        tasks: Tasks,
    ) -> None:
        self._skill_for, self._approvals, self._hooks = skill_for, approvals, hooks
        self._dialogue, self._wording, self._tasks = dialogue, language.wording, tasks
        self._language, self._changes = language, changes
        self._own_wording = language.wording_of(__file__)

    def foresee(self, plan: Plan) -> Reply:
        """What `run` would give now. Any thread may call it."""
        try:
            held = self._held(plan.steps, plan.room, attended=True, has_words=bool(plan.text))
            outcomes = [
                held.get(index) or self._foreseen(step, plan.room)
                for index, step in enumerate(plan.steps)
            ]
        except Exception:
            log.exception("Could not foresee a reply in the %s", plan.room)
            return Reply(self._wording.say("failed"), failed=True)
        return self._reply(plan, outcomes)

    async def run(self, plan: Plan) -> Reply:
        """Once begun, a plan is finished even if its turn is cancelled, so none is half done."""
        return await asyncio.shield(self._tasks.start(self._run(plan)))

    def move_on(self, place: str) -> None:
        """The talk has turned to the assistant, so a later "yes" or "it" is not the house's."""
        self._dialogue.close(place)
        self._approvals.withdraw(place)
        self._changes.move_on(place)

    async def _run(self, plan: Plan) -> Reply:
        steps, room, preface = plan.steps, plan.room, Outcome()
        if not plan.is_attended:
            outcomes = await self._take_permitted(steps, room, attended=False)
        elif not steps:  # words that were not understood leave a question open for another try
            outcomes = []
            self._changes.move_on(room)
        elif steps[0].intent not in (*ANSWERS, WITHHELD) and self._is_an_aside(steps):
            outcomes = await self._take_permitted(steps, room, True, bool(plan.text))
        else:
            place = steps[0].place(room)
            if steps[0].intent in ANSWERS:
                outcomes = await self._take_approved(steps[0], room)
                steps *= len(outcomes)
                self._dialogue.note_answer(place, outcomes)
            else:
                self._approvals.withdraw(place)
                preface = await self._make_way(steps, room)
                if preface.failed:
                    return self._reply(replace(plan, steps=steps[:1]), [preface])
                outcomes = await self._take_permitted(steps, room, True, bool(plan.text))
                if steps[0].intent != WITHHELD:
                    self._dialogue.note(place, plan, outcomes, self._is_personal(steps))
            self._changes.note(place, steps, outcomes)
        reply = self._reply(plan, outcomes)
        if preface.text and not is_unsaid(preface.text):
            return replace(reply, text=f"{preface.text} {reply.text}")
        return reply

    def _is_an_aside(self, steps: Sequence[Step]) -> bool:
        return all(self._skill_for(step).is_an_aside for step in steps)

    def _is_personal(self, steps: Sequence[Step]) -> bool:
        """Nothing is known of what a plug-in tells whom."""
        skills = ((self._skill_for(step), step) for step in steps)
        return any(skill.is_plugin or skill.is_personal(step) for skill, step in skills)

    def _needs_a_name(self, plan: Plan) -> bool:
        """Someone whose voice is not known has asked for "my" things."""
        if self._own_wording.words["mine"].isdisjoint(split_words(plan.text)):
            return False
        return any(
            step.asker
            and step.asker.recognition is Recognition.UNKNOWN
            and step.intent not in (*ANSWERS, WITHHELD)
            and self._skill_for(step).is_personal(step)
            and not self._is_an_aside([step])
            for step in plan.steps
        )

    async def _make_way(self, steps: Sequence[Step], room: str) -> Outcome:
        """Take back what a correction replaces, unless it is unclear or would be refused.

        It says so if the mistake stands, and fails if the correction would then make it worse.
        """
        first, say = steps[0], self._own_wording.say
        if not first.replaces or first.intent == UNDO or any(step.missing for step in steps):
            return Outcome()
        if self.foresee(Plan.stored(steps, room)).failed:
            return Outcome()
        mistakes = self._changes.replaced_by(first, first.place(room))
        final = [step for step, outcome in mistakes if not (outcome.undo or outcome.failed)]
        if not all(self._skill_for(step).can_be_corrected(step) for step in final):
            return Outcome(say("already_done"), failed=True)
        parts = (self._not_overwritten(one, steps) for one in mistakes if one.outcome.undo)
        wrong = tuple(filter(None, parts))
        if wrong and (await self._take(Step(UNDO, replaces=wrong, asker=first.asker), room)).failed:
            is_harmless = all(step.ids and not step.at for step in steps)
            return Outcome(say("stands" if is_harmless else "already_done"), failed=not is_harmless)
        stands = {id for step in final for id in step.ids} - {id for one in steps for id in one.ids}
        return Outcome(say("stands") if stands else "")

    def _not_overwritten(self, mistake: Done, steps: Sequence[Step]) -> Step | None:
        """A light that is set again goes straight to its new state, and does not flicker."""
        old = mistake.step
        if not mistake.outcome.undo_only or self._skill_for(old).traits(old).is_relative:
            return old
        alike = (one for one in steps if one.intent == old.intent and not one.at)
        again = {
            id for one in alike if one.as_json().keys() >= old.as_json().keys() for id in one.ids
        }
        ids = tuple(id for id in old.ids if id not in again)
        return replace(old, ids=ids) if ids else None

    def _reply(self, plan: Plan, outcomes: Sequence[Outcome]) -> Reply:
        """A button or a schedule needs no confirmation, if the language has none for it."""
        sayable = [
            replace(one, text="")
            if not plan.text and _only_lacks_words(one)
            else self._sayable(one)
            for one in outcomes
        ]
        reply = reply_to(plan, sayable, self._wording)
        if reply.text and self._needs_a_name(plan):
            return replace(reply, text=f"{self._own_wording.say('unknown_voice')} {reply.text}")
        return reply

    def _foreseen(self, step: Step, room: str) -> Outcome:
        return reworded(step, self._skill_for(step).foresee(step, room))

    def _sayable(self, outcome: Outcome) -> Outcome:
        is_lacking = is_unsaid(outcome.text)
        return Outcome(self._wording.say("failed"), failed=True) if is_lacking else outcome

    def _held(
        self, steps: Sequence[Step], room: str, attended: bool, has_words: bool
    ) -> dict[int, Outcome]:
        """What to say in place of each step that is not to be taken now, by its index.

        What the language cannot ask about is refused, and so is what it cannot confirm.
        """
        held = self._approvals.foresee(steps, attended)
        if self._language.is_complete:
            return held
        for at, step in enumerate(steps):
            if has_words and at not in held:
                foreseen = self._foreseen(step, room)
                held |= {at: foreseen} if is_unsaid(foreseen.text) else {}
        return {at: self._sayable(outcome) for at, outcome in held.items()}

    async def _take_approved(self, answer: Step, room: str) -> list[Outcome]:
        approved = await self._approvals.hear(answer, room)
        if isinstance(approved, Outcome):
            return [approved]
        outcomes = await self._take_permitted(approved, room, attended=False)
        # Calling off what is still to come needs no approval. Any other change would.
        return [
            replace(outcome, amendable=False, undo=outcome.undo if step.at else None)
            for step, outcome in zip(approved, outcomes, strict=True)
        ]

    async def _take_permitted(
        self, steps: Sequence[Step], room: str, attended: bool, has_words: bool = False
    ) -> list[Outcome]:
        """Take the steps that need no approval, and ask about the others."""
        outcomes = self._held(steps, room, attended, has_words)
        held = tuple(steps[at] for at, outcome in outcomes.items() if outcome.asks_for)
        free = [at for at in range(len(steps)) if at not in outcomes]
        taken = await self._take_all([steps[at] for at in free], room)
        outcomes |= zip(free, taken, strict=True)
        if held:
            self._approvals.ask(room, held)
        return [outcomes[at] for at in range(len(steps))]

    async def _take_all(self, steps: Sequence[Step], room: str) -> list[Outcome]:
        """An ending is saved first, so that nothing is begun that would not end."""
        outcomes = {at: await self._take(one, room) for at, one in enumerate(steps) if _ends(one)}
        for ending in [at for at, outcome in outcomes.items() if outcome.failed]:
            outcomes |= dict.fromkeys(_begun_for(steps, ending), Outcome("", failed=True))
        rest = [at for at in range(len(steps)) if at not in outcomes]
        outcomes |= zip(
            rest, await self._take_in_turn([steps[at] for at in rest], room), strict=True
        )
        return [outcomes[at] for at in range(len(steps))]

    async def _take_in_turn(self, steps: Sequence[Step], room: str) -> list[Outcome]:
        """In order, but a slow device holds up only its own later steps, and a tool other tools."""
        started: list[tuple[Step, asyncio.Task[Outcome]]] = []
        for step in steps:
            for earlier, task in started:
                if earlier.intent == step.intent == RUN or not set(earlier.ids).isdisjoint(
                    step.ids
                ):
                    await task
            started.append((step, task := self._tasks.start(self._take(step, room))))
            may_lag = (step.ids or step.intent == RUN) and self._skill_for(step).runs_alongside
            await asyncio.wait([task], timeout=NEXT_DEVICE_AFTER_S if may_lag else None)
        return [await task for _, task in started]

    async def _take(self, step: Step, room: str) -> Outcome:
        try:
            skill = self._skill_for(step)
            if not room and skill.needs_a_room(step):
                return Outcome(self._wording.say("no_room"), failed=True)
            return reworded(step, await self._between_hooks(skill, step, room))
        except Exception:
            log.exception("%s failed in the %s", step.intent, room)
            return Outcome(self._wording.say("failed"), failed=True)

    async def _between_hooks(self, skill: Skill, step: Step, room: str) -> Outcome:
        # A step that lacks something only asks for it.
        if skill.skips_hooks or step.missing:
            return await skill.carry_out(step, room)
        outcome = None

        async def work() -> Result:
            nonlocal outcome
            outcome = await skill.carry_out(step, room)
            return Result(outcome.to_reword or outcome.text, outcome.failed)

        result = await self._hooks.around(action_of(step, room), work)
        return outcome or Outcome(result.text, failed=True)


def _only_lacks_words(outcome: Outcome) -> bool:
    return is_unsaid(outcome.text) and not (outcome.failed or outcome.asks_for)


def _ends(step: Step) -> bool:
    """A stored ending that has fallen due is no longer delayed."""
    return ENDS in step.slots and DELAY in dict(step.slots)


def _begun_for(steps: Sequence[Step], ending: int) -> list[int]:
    end = steps[ending]
    return [
        at
        for at, one in enumerate(steps[:ending])
        if (family_of(one.intent), one.ids) == (family_of(end.intent), end.ids) and not _ends(one)
    ]


def action_of(step: Step, room: str) -> Action:
    asker, family = step.asker or Asker(room, ROUTINE), family_of(step.intent)
    if step.intent == RUN:
        return Action(str(step.name), f"{step.name}.run", arguments_of(step), asker)
    shown = {key: value for key, value in step.as_json().items() if key != "intent"}
    return Action(family, step.intent, shown | arguments_of(step), asker)
