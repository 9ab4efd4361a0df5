"""Set, list and cancel alerts on the sensors. The `ThresholdMonitor` watches them."""

import logging
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import Outcome
from roomtone_hub.home.house import House
from roomtone_hub.home.readings import QUANTITIES
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader
from roomtone_hub.skills.shared.rooms import RoomSkill, names_a_place
from roomtone_hub.skills.shared.units import UNITS
from roomtone_hub.skills.thresholds.monitor import ThresholdMonitor
from roomtone_hub.skills.thresholds.store import Threshold
from roomtone_hub.store.database import StoreError
from roomtone_hub.understanding.plan import Completeness, Step

log = logging.getLogger(__name__)

MOST_THRESHOLDS = 50


@dataclass(frozen=True)
class _Decision:
    outcome: Outcome
    added: Sequence[Threshold] = ()
    removed: Sequence[Threshold] = ()


class Thresholds(RoomSkill):
    id = "threshold"
    action_kinds = dict.fromkeys(["threshold.cancel"], ActionKind.CANCEL)

    def __init__(
        self, language: Language, house: House, monitor: ThresholdMonitor, units: str
    ) -> None:
        super().__init__(language, house)
        self._monitor, self._units = monitor, units

    async def load(self) -> None:
        await self._monitor.start(self.announcement)

    def readers(self) -> Mapping[str, Reader]:
        return {**super().readers(), "negative": self._read_negative}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        step = self.placed(replace(step, about=_quantity(dict(step.slots))), room)
        missing = step.missing or self.foresee(step, room).asks_for
        return replace(step, missing=missing), Completeness.COULD_GO_ON

    def foresee(self, step: Step, room: str) -> Outcome:
        return self._decide(step, room).outcome

    async def carry_out(self, step: Step, room: str) -> Outcome:
        async with self._monitor.lock:
            decision = self._decide(step, room)
            try:
                if decision.added or decision.removed:
                    await self._monitor.change(decision.added, decision.removed)
            except StoreError as error:
                log.error("%s", error)
                return Outcome(self.wording.say("not_saved"), failed=True)
        return decision.outcome

    def announcement(self, threshold: Threshold, value: float | None) -> str:
        if value is None:
            return self._describe(threshold, "crossed_earlier")
        return self._describe(threshold, "crossed", now=self._amount(threshold.quantity, value))

    @property
    def _thresholds(self) -> tuple[Threshold, ...]:
        return self._monitor.thresholds

    def _read_negative(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        if (word := reading.words[at])[0] in "-\u2013" and word[1:]:
            for found in self.language.numbers.read(MatchAttempt([word[1:]]), 0):
                yield Found(at + 1, -found.value)

    def _decide(self, step: Step, room: str) -> _Decision:
        if step.missing == "room":
            return _Decision(self.ask_for_room(step))
        if step.intent == "threshold.set":
            return self._set(step, room)
        said, say = dict(step.slots), self.wording.say
        fitting = [one for one in self._thresholds if self._fits(one, step, room)]
        if not fitting:
            return _Decision(Outcome(say("no_such" if self._thresholds else "none")))
        labels = [self._describe(one, "label") for one in fitting]
        if step.intent == "threshold.query":
            text = say("listed", count=len(labels), labels=self.language.listed(labels))
            return _Decision(Outcome(text))
        if len(fitting) > 1 and "all" not in said:
            text = say("which", labels=self.language.listed(labels, "or"))
            return _Decision(Outcome(text, asks_for="alert"))
        return _Decision(
            Outcome(say("cancelled", count=len(labels), label=labels[0])), removed=fitting
        )

    def _set(self, step: Step, room: str) -> _Decision:
        said, say, quantity = dict(step.slots), self.wording.say, step.about
        if not quantity:
            return _Decision(Outcome(say("of_what"), asks_for="quantity"))
        value, possible = self._limit(said, quantity), QUANTITIES[quantity]
        if (
            value is None
            or said.get("unit", quantity) != quantity
            or not possible.lowest < value < possible.highest
        ):
            return _Decision(Outcome(say("impossible"), failed=True))
        where, above = self.rooms(step, room)[0], _is_above(said)
        new = Threshold(uuid.uuid4().hex, room, where, quantity, above, value, "armed")
        same = [t for t in self._thresholds if replace(t, id=new.id, state="armed") == new]
        if len(self._thresholds) - len(same) >= MOST_THRESHOLDS:
            return _Decision(Outcome(say("too_many"), failed=True))
        text = self._describe(new, "set")
        now = self._monitor.value(where, quantity)
        if now is None:
            text += " " + say("no_reading")
        elif new.passed_by(now) > 0:
            text += " " + say("already", now=self._amount(quantity, now))
            new = replace(new, state="told")
        return _Decision(Outcome(text), [new], same)

    def _limit(self, said: Mapping[str, Any], quantity: str) -> float | None:
        if "freezing" in said:
            return 0 if quantity == "temperature" else None
        if "value" not in said:
            return None
        unit = UNITS[said.get("units", self._units)][quantity]
        return unit.to_metric(float(said["value"]) * (-1 if "minus" in said else 1))

    def _fits(self, threshold: Threshold, step: Step, room: str) -> bool:
        said = dict(step.slots)
        limit = self._limit(said, threshold.quantity)
        return (
            step.about in (None, threshold.quantity)
            and (not names_a_place(step.slots) or threshold.room in self.rooms(step, room))
            and (not said.keys() & {"side", "than"} or _is_above(said) == threshold.above)
            and (limit is None or abs(limit - threshold.value) < 0.05)
        )

    def _describe(self, threshold: Threshold, key: str, **values: str) -> str:
        return self.wording.phrase(
            key,
            quantity=self.wording.phrase(threshold.quantity),
            room=threshold.room,
            side=self.wording.phrase("over" if threshold.above else "under"),
            limit=self._amount(threshold.quantity, threshold.value, more_decimals=1),
            **values,
        )

    def _amount(self, quantity: str, value: float, more_decimals: int = 0) -> str:
        return UNITS[self._units][quantity].say(self.language, value, more_decimals)


def _quantity(said: Mapping[str, Any]) -> str | None:
    if "quantity" in said or "unit" in said:
        return str(said.get("quantity") or said["unit"])
    if "than" in said:
        return str(said["than"].split()[1])
    return "temperature" if said.keys() & {"units", "freezing", "minus"} else None


def _is_above(said: Mapping[str, Any]) -> bool:
    return str(said.get("side") or said["than"]).startswith("above")
