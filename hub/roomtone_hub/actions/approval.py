"""The one gate that every step passes, whoever asked for it (docs/reference/permissions.md).

The table in `permission` says whether its caller may take it. A risky step is held, and taken only
if that very action is approved in time, by the next words from the room or the chat that asked for
it, or by the owner from elsewhere.
"""

import asyncio
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import datetime

from pydantic import SecretStr

from roomtone_hub.actions.action_words import ActionWords
from roomtone_hub.actions.pending import ApprovalRequest, Pending
from roomtone_hub.actions.permission import ActionKind, PermissionRule, allows, caller_of, rule_for
from roomtone_hub.actions.pin import LONGEST, SHORTEST, Pin
from roomtone_hub.actions.pin_filter import PinFilter
from roomtone_hub.actions.pin_words import PinWords
from roomtone_hub.actions.skill import RUN, Outcome, Skill
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.devices import Device
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import MatchAttempt, Slot, whole_match
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding import pipeline
from roomtone_hub.understanding.plan import Approval, Completeness, Plan, Step

APPROVAL = "approval"  # the family of an answer's intent, and the slot that is asked for
ANSWERS = GIVE, REFUSE = (f"{APPROVAL}.give", f"{APPROVAL}.refuse")
WITHHELD = f"{APPROVAL}.withheld"  # in place of a command that has the PIN in it
INEXACT = Slot("guessed", True)  # on a step whose words were mended or paraphrased
BY_ID = Slot("by id", True)  # on an answer from the dashboard or a button
APPROVE_WITHIN_S = 30
APPROVE_IN_WRITING_WITHIN_S = 600
TAKE_WITHIN_S = 120  # of the time that the step was approved for
HIDE_NUMBERS_FOR_S = 300  # after the time to give the PIN, as the answer may be late
PART_OF_A_PIN = 2  # digits
EXACT_ROUTES = ("grammar", "dialogue")


class Approvals:
    """Any thread may call `plan` and `foresee`."""

    def __init__(
        self,
        language: Language,
        house: House,
        now: Callable[[], datetime],
        skill_of: Callable[[Step], Skill | None],
        voice_rooms: Collection[str] = (),
    ) -> None:
        self._language, self._house, self._now = language, house, now
        self._skill_of = skill_of
        self._voice_rooms = voice_rooms  # where an LLM's proposal may be approved aloud
        self._wording = language.wording_of(__file__)
        self._actions = ActionWords(language, self._wording, now, skill_of)
        self._pin_words = PinWords(language)
        self._yes = language.templates.compile(self._wording.data["yes"])
        self._no = language.templates.compile(self._wording.data["no"])
        self.pending = Pending()
        self._hide_until = -math.inf
        self._pin: Pin | None = None
        self._pin_filter: PinFilter | None = None
        self._clock: Callable[[], float] = lambda: 0

    def start(self, pin: Pin) -> None:
        self._pin, self._clock = pin, asyncio.get_running_loop().time
        self._pin_filter = PinFilter(self._language, pin.file)

    def hide_pin(self, text: str) -> str:
        """For words that are kept or spoken without being planned. Call it on a thread."""
        return self._pin_filter.hide(text) if self._pin_filter else text

    def plan(self, request: pipeline.Request, rest: pipeline.Rest) -> Plan:
        """Understand the words, in such a way that the plan holds no PIN."""
        text, waiting = request.text, self.pending.asked_in(request.asker.place)
        if waiting and (answer := self._answer(text, request.room, waiting)):
            return answer
        plan = rest(text)
        if self._may_hold_a_pin(plan):
            expected = self._clock() < self._hide_until and not plan.is_understood
            hidden = self._pin_words.hide(text, PART_OF_A_PIN if expected else SHORTEST)
            if hidden != text:
                again = rest(hidden)  # without its number, it must not become a command
                is_safe = again.is_chat or all(map(self._ways_in, again.steps))
                plan = again if is_safe else replace(again, steps=(), route="none", reason="")
        if self._has_free_words(plan) and (hidden := self.hide_pin(plan.text)) != plan.text:
            plan = rest(hidden)
            if not plan.is_chat:
                plan = replace(plan, steps=(Step(WITHHELD),), route="grammar", reason="has the PIN")
        if waiting and not (plan.steps or plan.is_chat) and self._balks(text):
            return _answered(plan.text, request.room, Step(REFUSE, ids=(waiting.id,)))
        if plan.route not in EXACT_ROUTES:  # the mark stays on through a question and its answer
            plan = replace(plan, steps=tuple(map(self._marked, plan.steps)))
        if not any(map(self._ways_in, plan.steps)):
            return plan
        # This waits out the longest pause, and no second hearing is taken if it is unfinished.
        return replace(plan, completeness=Completeness.UNFINISHED)

    def described(self, steps: Sequence[Step]) -> str:
        return self._actions.described(steps)

    def hid_a_pin(self, written: str, planned: str) -> bool:
        hidden = self._pin_words.hidden
        return planned.count(hidden) > written.count(hidden)

    def foresee(self, steps: Sequence[Step], attended: bool = True) -> dict[int, Outcome]:
        """Return what to say in place of each step that may not be taken yet, by its index."""
        outcomes = {}
        for index, step in enumerate(steps):
            if step.intent == WITHHELD:
                outcomes[index] = Outcome(self._wording.say("withheld"), failed=True)
            elif step.intent in ANSWERS:
                outcomes[index] = Outcome()
            elif self._rule(step) is PermissionRule.NO:
                outcomes[index] = self._not_allowed(step.asker or Asker())
            elif step.intent == RUN and (outcome := self._unavailable(step)):
                outcomes[index] = outcome
            elif refusal := self._refusal(step, attended):
                text = self._wording.say(refusal, actions=self._actions.described([step]))
                outcomes[index] = Outcome(text, failed=True)
        held = [at for at, step in enumerate(steps) if at not in outcomes and self._waits(step)]
        if held:
            waiting = [steps[at] for at in held]
            key = "ask_pin" if any(map(self._ways_in, waiting)) else "ask_yes"
            key = "ask_elsewhere" if self._is_for_the_owner(waiting) else key
            question = self._wording.say(key, actions=self._actions.described(waiting))
            outcomes |= dict.fromkeys(held, Outcome(question, asks_for=APPROVAL))
        return outcomes

    def withdraw(self, place: str) -> None:
        """The talk has moved on."""
        self.pending.withdraw(place)

    def answer_by_id(self, id_: str, asker: Asker, approve: bool, pin: str = "") -> Plan | None:
        """The owner's answer from elsewhere, as a plan to carry out. None, if it is too late."""
        request = self.pending.with_id(id_)
        if not request or self._clock() > request.closes:
            return None
        intent = GIVE if approve else REFUSE
        step = Step(intent, ids=(id_,), slots=(BY_ID, Slot("pin", SecretStr(pin))), asker=asker)
        reason = f"answered the request to {request.action}"
        room = request.asker.room or ""
        return Plan("", room, (step,), Completeness.CLOSED, "dialogue", reason, True)

    def verdict_on(self, request: ApprovalRequest, approved: bool, reply: str) -> str | None:
        """For whoever asked, once it is answered from elsewhere. A wrong PIN leaves it open."""
        if self.pending.with_id(request.id):
            return None
        key = "was_answered" if approved else "was_refused"
        return self._wording.say(key, action=request.action, reply=reply).strip()

    def ask(self, room: str, steps: tuple[Step, ...]) -> None:
        asker, needs_pin = steps[0].asker or Asker(room), any(map(self._ways_in, steps))
        elsewhere = self._is_for_the_owner(steps)
        is_brief = not elsewhere and (needs_pin or asker.is_in_a_room)
        closes = self._clock() + (APPROVE_WITHIN_S if is_brief else APPROVE_IN_WRITING_WITHIN_S)
        self._keep(
            ApprovalRequest(
                steps, asker, self._actions.described(steps), needs_pin, elsewhere, closes
            )
        )

    def _keep(self, request: ApprovalRequest, is_new: bool = True) -> None:
        self.pending.add(request, is_new)
        if request.needs_pin:
            self._hide_until = max(self._hide_until, request.closes + HIDE_NUMBERS_FOR_S)

    def _answer(self, text: str, room: str, request: ApprovalRequest) -> Plan | None:
        if self._clock() > request.closes + HIDE_NUMBERS_FOR_S:
            return None
        step = Step(GIVE, ids=(request.id,))
        if request.needs_pin and (digits := self._pin_words.read(text)):
            text = self._pin_words.hidden
            step = replace(step, slots=(Slot("pin", SecretStr(digits)),))
        elif self._clock() > request.closes:
            return None
        elif whole_match(self._no, split_words(text)):
            step = replace(step, intent=REFUSE)
        elif request.needs_pin or not whole_match(self._yes, split_words(text)):
            return None
        return _answered(text, room, step)

    def _balks(self, text: str) -> bool:
        """Other strange words leave a request open, but "no, wait" must not."""
        return any(one.end for one in self._no.match(MatchAttempt(split_words(text)), 0))

    async def hear(self, answer: Step, room: str) -> list[Step] | Outcome:
        """Return the steps that the answer approves, or else what to say."""
        request = self.pending.with_id(answer.ids[0]) if answer.ids else None
        by_id = BY_ID in answer.slots
        if request is None or not (by_id or request.asker.place == answer.place(room)):
            return Outcome(self._wording.say("expired"), failed=True)
        if by_id and not allows(asker := answer.asker or Asker(), ActionKind.APPROVE):
            return self._not_allowed(asker)
        if answer.intent == REFUSE:
            self.pending.remove(request)
            return Outcome(self._wording.say("declined"))
        as_answered = [replace(step, asker=answer.asker) for step in request.steps]
        if not by_id and (request.elsewhere or self._is_for_the_owner(as_answered)):
            return Outcome(self._wording.say("not_here"), failed=True)
        self.pending.remove(request)
        if self._clock() > request.closes:
            return Outcome(self._wording.say("expired"), failed=True)
        if request.needs_pin:
            assert self._pin
            assert self._pin_filter
            if not await self._pin.accepts(dict(answer.slots)["pin"].get_secret_value()):
                return await self._after_wrong_pin(self._pin, request)
            self._pin_filter.forgive()
        return [self._approved(step) for step in request.steps]

    async def _after_wrong_pin(self, pin: Pin, request: ApprovalRequest) -> Outcome:
        if wait_s := await pin.wait_s():
            wait = self._language.duration(60 * math.ceil(wait_s / 60))
            return Outcome(self._wording.say("locked_out", wait=wait), failed=True)
        closes = max(request.closes, self._clock() + APPROVE_WITHIN_S)
        self._keep(replace(request, closes=closes), is_new=False)
        return Outcome(self._wording.say("wrong_pin"), asks_for=APPROVAL)

    def _approved(self, step: Step) -> Step:
        now = self._now()
        due = datetime.fromisoformat(step.at).replace(tzinfo=now.tzinfo) if step.at else now
        return replace(step, approval=Approval(_action(step), due.timestamp()))

    def _kind(self, step: Step) -> ActionKind:
        """What its skill says, unless one of its devices is guarded."""
        kind = self._own_kind(step)
        if self._ways_in(step):
            return ActionKind.OPEN
        if kind is not ActionKind.ASK and any(one.confirm for one in self._house.find(step.ids)):
            return ActionKind.RISKY
        return kind

    def _own_kind(self, step: Step) -> ActionKind:
        skill = self._skill_of(step)
        return skill.action_kind(step) if skill else ActionKind.ASK

    def _rule(self, step: Step) -> PermissionRule:
        asker = step.asker or Asker()
        rule = rule_for(asker, self._kind(step))
        if rule is PermissionRule.LISTED:
            return PermissionRule.ASKS if asker.room in self._voice_rooms else PermissionRule.OWNER
        return rule

    def _is_for_the_owner(self, steps: Sequence[Step]) -> bool:
        return PermissionRule.OWNER in map(self._rule, steps)

    def _not_allowed(self, asker: Asker) -> Outcome:
        key = f"not_for_{caller_of(asker).name.lower()}"
        key = key if key in self._wording.data["replies"] else "not_allowed"
        return Outcome(self._wording.say(key), failed=True)

    def _unavailable(self, step: Step) -> Outcome | None:
        """Nobody is asked to approve what is not theirs to use, or could not work."""
        skill, asker = self._skill_of(step), step.asker or Asker()
        if skill and not skill.is_for(asker):
            return self._not_allowed(asker)
        return (
            Outcome(skill.off, failed=True) if skill and skill.off and self._waits(step) else None
        )

    def _might_open(self, step: Step) -> bool:
        """Once it is known which device it is for."""
        return bool((skill := self._skill_of(step)) and skill.opens_doors)

    def _marked(self, step: Step) -> Step:
        return replace(step, slots=(*step.slots, INEXACT)) if self._might_open(step) else step

    def _waits(self, step: Step) -> bool:
        if step.missing or self._rule(step) is PermissionRule.YES:
            return False
        if step.approval is None or step.approval.action != _action(step):
            return True
        early_s = step.approval.due - self._now().timestamp()
        return early_s < -TAKE_WITHIN_S or (early_s > TAKE_WITHIN_S and not step.at)

    def _refusal(self, step: Step, attended: bool) -> str | None:
        if ways_in := self._ways_in(step):
            if any(device.may_be_door for device in ways_in):
                return "lost_guard"
            if not all(device.may_open for device in ways_in):
                return "not_enabled"
            if self._pin and not (stored := self._pin.file.read()):
                return "no_pin"
            if self._pin and stored and stored.is_exposed:
                return "exposed"
            if INEXACT in step.slots:
                return "guessed"
        return "unattended" if not attended and self._waits(step) else None

    def _ways_in(self, step: Step) -> list[Device]:
        """Those that the step would open. A step that is not known to shut them counts."""
        if step.missing or (kind := self._own_kind(step)) is ActionKind.ASK:
            return []
        return [
            device
            for device in self._house.find(step.ids)
            if device.off_may_open
            or (kind is not ActionKind.SHUT and (device.is_a_way_in or device.may_be_door))
        ]

    def _has_free_words(self, plan: Plan) -> bool:
        """A time or a level that happens to have the PIN's digits gives nothing away."""
        if plan.route not in EXACT_ROUTES or self._pin_words.mentions_a_pin(plan.text):
            return True
        values = [one for step in plan.steps for one in (step.name, *dict(step.slots).values())]
        texts = (one for one in values if isinstance(one, str))
        return any(self._pin_words.numbers(text, SHORTEST, LONGEST) for text in texts)

    def _may_hold_a_pin(self, plan: Plan) -> bool:
        unclear = (step.missing or plan.route not in EXACT_ROUTES for step in plan.steps)
        is_likely = (
            self._clock() < self._hide_until
            or self._pin_words.mentions_a_pin(plan.text)
            or (plan.is_chat and bool(self._pin_words.read(plan.text)))
            or any(map(self._might_open, plan.steps))
        )
        # A self-correction drops words, and a plain opening has no use for a number.
        plain = any(self._ways_in(one) and not (one.at or one.percent) for one in plan.steps)
        may = not plan.steps or (is_likely and any(unclear)) or (plain and len(plan.steps) == 1)
        return may and any(device.is_a_way_in for device in self._house.devices)


def _answered(text: str, room: str, step: Step) -> Plan:
    reason = "answered the hub's request for approval"
    return Plan(text, room, (step,), Completeness.UNFINISHED, "dialogue", reason, True)


def _action(step: Step) -> str:
    action = (step.intent, step.ids, step.percent, step.degrees, step.colour, step.kelvin)
    if step.value is not None or step.about:
        return repr((action, step.about, step.value))
    return repr((action, step.name, step.slots) if step.intent == RUN else action)
