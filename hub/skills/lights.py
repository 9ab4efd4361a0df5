"""Switch, dim and ask about lights."""

import asyncio
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from hub.devices import Change
from hub.house import House, Light, LightState, Result
from hub.skills.light_targets import LightTargets, Unclear, amended, is_settled
from hub.skills.skill import Outcome, Skill, room_reader
from hub.understanding.language import Language
from hub.understanding.patterns import Reader
from hub.understanding.plan import Completeness, Slots, Step

log = logging.getLogger(__name__)

DEFAULT_STEP_PERCENT = 25
LOWEST_PERCENT = 1
RESPOND_WITHIN_S = 1.8  # so that a dead light is reported within two seconds
MOST_NAMES_SAID = 4
USUAL_PERCENTS = (50, 100, 20, 10, 30, 25, 75, 40, 60, 70, 80, 90)

States = dict[Light, LightState]


class Lights(Skill):
    family = "lights"

    def __init__(self, language: Language, house: House) -> None:
        super().__init__(__file__, language)
        self._house = house
        self._targets = LightTargets(house, language, self.wording)
        self._by_id = {light.id: light for light in house.lights}
        self._last_changes: dict[str, dict[Light, tuple[LightState, LightState]]] = {}  # by room

    def readers(self) -> Mapping[str, Reader]:
        return {
            "room": room_reader(self.language, self._house),
            "light": self._targets.names.read,
        }

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        said = dict(step.slots)
        if "percent" in said and step.intent != "lights.query":
            step = replace(step, intent="lights.set")
        if step.intent == "lights.set" or "by" in said:
            percent = _percent(said.get("percent", said.get("by")))
            step = replace(step, percent=percent, missing="percent" if percent is None else None)
        try:
            lights = self._targets.resolve(step.slots, room)
        except Unclear:
            return replace(step, missing="targets"), Completeness.COULD_GO_ON
        step = replace(
            step,
            targets=tuple(light.name for light in lights),
            ids=tuple(light.id for light in lights),
        )
        return step, Completeness.CLOSED if is_settled(step.slots) else Completeness.COULD_GO_ON

    def combine(self, earlier: Step, more: Slots, room: str) -> Slots:
        if unclear := self._unclear(earlier, room):
            return unclear.answered(earlier.slots, more)
        return amended(earlier.slots, more)

    def foresee(self, step: Step, room: str) -> Outcome:
        if step.missing:
            return Outcome(self._question(step, room), asks_for=step.missing)
        lights = self._lights(step)
        if step.intent == "lights.query":
            return Outcome(self._report(step, lights))
        start = self._starting_states(step, room)
        verb = step.intent.removeprefix("lights.")
        if verb in ("brighter", "dimmer") and all(
            _adjusted(step, start[light]) == start[light] for light in lights
        ):
            verb = f"cannot_be_{verb}" if any(start[one].on for one in lights) else "state_off"
        return Outcome(self._say(verb, step, lights, percent=step.percent), amendable=True)

    async def carry_out(self, step: Step, room: str) -> Outcome:
        outcome = self.foresee(step, room)
        if not outcome.amendable:
            return outcome
        start = self._starting_states(step, room)
        lights = self._lights(step)
        # An amendment goes straight to the final state, so that no light flickers on the way.
        wanted = start | {light: _adjusted(step, start[light]) for light in lights}
        self._last_changes[room] = {light: (start[light], wanted[light]) for light in lights}
        worked = await asyncio.gather(*(self._switch(*change) for change in wanted.items()))
        if dead := [light for light, ok in zip(wanted, worked, strict=True) if not ok]:
            key = "some_failed" if any(worked) else "failed"
            text = self.wording.say(key, lights=self._named(dead))
            return Outcome(text, failed=True)
        return outcome

    def stock_replies(self) -> Iterator[str]:
        by_room: dict[str, list[Light]] = {}
        for light in self._house.lights:
            by_room.setdefault(light.room, []).append(light)
        if not by_room:
            return
        rooms = [*by_room.values(), list(self._house.lights)]
        singles = [[light] for light in self._house.lights]

        def each(groups: list[list[Light]], *keys: str) -> Iterator[str]:
            for lights in groups:
                subject = self._subject(lights, by_name=groups is singles)
                yield from (self.wording.say(key, **subject) for key in keys)

        yield from each(rooms, "on", "off")
        yield from (self.wording.say("set", percent=percent) for percent in USUAL_PERCENTS)
        yield from each(rooms, "state_on", "state_off")
        yield from each(singles, "on", "off")
        yield from each(rooms, "dimmer", "brighter")

    async def _switch(self, light: Light, state: LightState) -> bool:
        change = Change(state.on, state.percent)
        return (await self._house.change({light: change}))[light] is Result.DONE

    def _starting_states(self, step: Step, room: str) -> States:
        """The states to work from. For an amendment, those before the step that it replaces."""
        state = self._house.state
        start = {light: state(light) for light in self._lights(step)}
        for light, (before, after) in self._last_changes.get(room, {}).items():
            if step.amends and state(light) == after:  # else someone has changed it since
                start[light] = before
        return start

    def _lights(self, step: Step) -> list[Light]:
        return [self._by_id[light_id] for light_id in step.ids]

    def _unclear(self, step: Step, room: str) -> Unclear | None:
        try:
            self._targets.resolve(step.slots, room)
        except Unclear as unclear:
            return unclear
        return None

    def _question(self, step: Step, room: str) -> str:
        if unclear := self._unclear(step, room):
            return self.wording.say(unclear.question, name=unclear.name)
        was_given = dict(step.slots).keys() & {"percent", "by"}
        return self.wording.say("bad_percent" if was_given else "which_percent")

    def _report(self, step: Step, lights: Sequence[Light]) -> str:
        states = {light: self._house.state(light) for light in lights}
        lit = [light for light in lights if states[light].on]
        if not lit:
            return self._say("state_off", step, lights)
        if step.about == "brightness":
            low, *_, high = sorted([states[light].percent for light in lit] * 2)
            return self._say("level" if low == high else "levels", step, lit, low=low, high=high)
        if len(lit) == len(lights) and step.about != "count":
            return self._say("state_on", step, lights)
        state = dict(step.slots).get("state", "on")
        these = [light for light in lights if states[light].on == (state == "on")]
        named = self._counted(these) if step.about == "count" else self._named(these)
        return self.wording.say(f"state_{state}", lights=named, count=len(these))

    def _say(self, key: str, step: Step, lights: Sequence[Light], /, **values: object) -> str:
        by_name = bool(dict(step.slots).keys() & {"light", "lamp"})
        return self.wording.say(key, **self._subject(lights, by_name), **values)

    def _subject(self, lights: Sequence[Light], by_name: bool) -> dict[str, object]:
        """What to call the lights, and the count that a verb must agree with."""
        rooms = dict.fromkeys(light.room for light in lights)
        fills_rooms = len(lights) == sum(light.room in rooms for light in self._house.lights)
        if not by_name and fills_rooms:
            if len(rooms) > 1 and len(lights) == len(self._house.lights):
                return {"lights": self.wording.phrase("all_lights"), "count": 2}
            if len(rooms) <= MOST_NAMES_SAID:
                listed = self.language.listed(list(rooms))
                return {"lights": self.wording.phrase("room_lights", rooms=listed), "count": 2}
        return {"lights": self._named(lights), "count": len(lights)}

    def _named(self, lights: Sequence[Light]) -> str:
        names = {self.wording.phrase("one_light", name=light.name): None for light in lights}
        if len(names) < len(lights) or len(names) > MOST_NAMES_SAID:
            return self._counted(lights)
        return self.language.listed(list(names))

    def _counted(self, lights: Sequence[Light]) -> str:
        return self.wording.phrase("some_lights", count=len(lights))


def _percent(said: str | Fraction | None) -> int | None:
    if said is None:
        return None
    percent = Fraction(said)
    return int(percent) if percent.denominator == 1 and percent <= 100 else None


def _adjusted(step: Step, state: LightState) -> LightState:
    by = DEFAULT_STEP_PERCENT if step.percent is None else step.percent
    match step.intent:
        case "lights.set" if step.percent:
            return LightState(True, step.percent)
        case "lights.brighter" if state.on:
            return LightState(True, min(state.percent + by, 100))
        case "lights.dimmer" if state.on:
            return LightState(True, max(state.percent - by, LOWEST_PERCENT))
    return replace(state, on=step.intent in ("lights.on", "lights.brighter"))
