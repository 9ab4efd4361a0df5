"""Switch, dim, colour and ask about lights."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.home.devices import Change, Colour, Kind
from roomtone_hub.home.house import ChangeResult, House, Light, LightState
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Found, Reader, Slot, Slots
from roomtone_hub.skills.lights.changes import ability_needed, change_for, nearest_colour
from roomtone_hub.skills.lights.fades import Fades
from roomtone_hub.skills.lights.targets import LightTargets, is_settled
from roomtone_hub.skills.shared.places import Place
from roomtone_hub.skills.shared.readers import place_reader
from roomtone_hub.skills.shared.targets import Unclear, placed, split_at, within
from roomtone_hub.skills.shared.yes_or_no import asks_for_a_list, state_asked, verdict, with_verdict
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.understanding.plan import Completeness, Step

COLOURS_APART = 5
MOST_NAMES_SAID = 4
MOST_NAMES_ASKED_FOR = 10  # after "which lights"
POSSIBLE_KELVIN = range(1000, 10_001)
FADING = ("on", "off", "set", "brighter", "dimmer")
SWITCHING = ("lights.on", "lights.off")
USUAL_FADE_S = 5
USUAL_PERCENTS = (50, 100, 20, 10, 30, 25, 75, 40, 60, 70, 80, 90)

States = dict[Light, LightState]


class Lights(Skill):
    id = "lights"
    delayable = runs_alongside = True
    action_kinds = dict.fromkeys(["lights.off"], ActionKind.SHUT)

    def __init__(self, language: Language, house: House, tasks: Tasks) -> None:
        super().__init__(language)
        self._house = house
        self._targets = LightTargets(house, language, self.wording)
        self._fades = Fades(house, tasks)
        self._colours = {name: Colour(*one) for name, one in self.wording.data["colours"].items()}

    def readers(self) -> Mapping[str, Reader]:
        return {
            "room": self._targets.yielding_to_names(place_reader(self.language, self._house)),
            "light": self._targets.read_name,
            "not_only_lights": lambda _, at: [Found(at, True)],  # takes no words
        }

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        if "any_colour" in dict(step.slots):
            step = self._with_another_colour(step, room)
        said = dict(step.slots)
        if said.keys() & {"percent", "colour", "white"} and step.intent != "lights.query":
            step = replace(step, intent="lights.set")
        if "agreed" in said and step.intent == "lights.query":
            step = replace(step, intent=f"lights.{said['state']}")
        if step.intent == "lights.set":
            step = _with_shade(step)
        if "percent" in said or "by" in said or _sets_no_shade(step):
            percent = _percent(said.get("percent", said.get("by")))
            step = replace(step, percent=percent, missing="percent" if percent is None else None)
        if step.about == "colour" and "percent" not in said and _sets_no_shade(step):
            step = replace(step, missing="colour")
        if "fade" in said:
            step = replace(step, seconds=round(said.get("fade_s", USUAL_FADE_S)) or None)
        if "white" in said and not step.kelvin and not step.colour:
            step = replace(step, missing="kelvin")
        try:
            lights = self._targets.resolve(step.slots, room)
        except Unclear:
            return replace(step, missing="targets"), Completeness.COULD_GO_ON
        if "toggle" in said and step.intent != "lights.set":
            is_lit = any(self._house.state(light).on for light in lights)
            step = replace(step, intent="lights.off" if is_lit else "lights.on")
        chosen = set(lights)
        lights = [light for light in self._house.lights if light in chosen]
        step = replace(
            step,
            targets=tuple(light.name for light in lights),
            ids=tuple(light.id for light in lights),
        )
        return step, Completeness.CLOSED if is_settled(step.slots) else Completeness.COULD_GO_ON

    def combine(self, earlier: Step, more: Slots, room: str) -> Slots:
        if unclear := self._unclear(earlier, room):
            is_of_lights = dict(earlier.slots + more).keys() & {"noun", "lamp", "light"}
            if unclear.question == "unknown" and not is_of_lights and earlier.intent in SWITCHING:
                # After "turn off the oven", a room says where it is, and does not mean its lights.
                return (*earlier.slots, Slot("no_device", unclear.name))
            return unclear.answered(earlier.slots, more)
        return earlier.slots + more

    def targets_in_brief(self, step: Step) -> str:
        if len(step.targets) <= 2:
            return ""
        rooms = {device.room for device in self._house.find(step.ids)}
        key = "room_lights" if len(rooms) == 1 else "so_many_lights"
        return self.wording.phrase(key, count=len(step.targets), rooms=min(rooms, default=""))

    def foresee(self, step: Step, room: str) -> Outcome:
        if step.missing and not self._house.lights:
            return Outcome(self.wording.say("none_at_all"), failed=True)
        if name := dict(step.slots).get("no_device"):
            return Outcome(self.wording.say("no_device", name=name))
        if step.missing:
            return Outcome(self._question(step, room), asks_for=step.missing)
        lights = self._lights(step)
        if not lights:
            return Outcome(self.wording.say("gone"), failed=True)
        if step.intent == "lights.query":
            return self._reply_to_question(step, lights)
        start = {light: self._house.state(light) for light in self._lights(step)}
        changes = self._changes(step, start)
        if not changes:
            return Outcome(self._say(f"no_{ability_needed(step)}", step, lights), failed=True)
        verb = step.intent.removeprefix("lights.")
        if verb in ("brighter", "dimmer", "warmer", "cooler") and all(
            change.applied_to(start[light]) == start[light] for light, change in changes.items()
        ):
            verb = f"cannot_be_{verb}" if any(start[one].on for one in lights) else "state_off"
        colour = step.colour and self.wording.translated(step.colour)
        if shade := colour or (step.kelvin and self._white(step.kelvin)):
            verb = "shade" if step.percent is None else "shade_and_level"
        verb = f"fading_{verb}" if step.seconds and verb in FADING else verb
        time = self.language.duration(step.seconds) if step.seconds else ""
        text = self._say(verb, step, list(changes), percent=step.percent, shade=shade, time=time)
        if plugs := self._plugs_left_on(step, room):
            text += " " + self.wording.say("plugs_on", lights=self._named(plugs), count=len(plugs))
        return Outcome(text, amendable=True)

    def _plugs_left_on(self, step: Step, room: str) -> list[Light]:
        """They are no part of "everything", and whoever leaves the house must know that."""
        if step.intent != "lights.off" or "not_only_lights" not in dict(step.slots):
            return []
        wanted, *_ = split_at(step.slots, "except")
        # A step that was stored for later no longer has its places.
        wanted = tuple(slot for slot in wanted if slot != ("room", True))
        there = placed(wanted, room, self._house.devices)
        return [one for one in there if one.kind is Kind.SWITCH and self._house.state(one).on]

    async def carry_out(self, step: Step, room: str) -> Outcome:
        outcome = self.foresee(step, room)
        if not outcome.amendable:
            return outcome
        start = {light: self._house.state(light) for light in self._lights(step)}
        asked = self._changes(step, start)
        moves = {one: (start[one], change.applied_to(start[one])) for one, change in asked.items()}
        self._fades.stop(asked)
        if step.intent == "lights.flash":
            results = await self._fades.flash(asked)
        elif step.seconds:
            results = await self._fades.start(asked, step.seconds)
        else:
            results = await self._house.change(asked)
        undo = partial(self._fades.take_back, moves)
        if dead := [light for light, result in results.items() if result is ChangeResult.FAILED]:
            key = "some_failed" if len(dead) < len(results) else "failed"
            return Outcome(self.wording.say(key, lights=self._named(dead)), failed=True, undo=undo)
        return replace(outcome, undo=undo, undo_only=undo)

    def is_set_up(self) -> bool:
        return bool(self._house.lights)

    def common_replies(self) -> Iterator[str]:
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
        yield from (self.language.wording.say(key) for key in ("yes", "no"))
        yield from each(rooms, "state_on", "state_off")
        yield from each(singles, "on", "off")
        yield from each(rooms, "dimmer", "brighter")

    def _changes(self, step: Step, start: States) -> dict[Light, Change]:
        """Lights that cannot do what was asked are left as they are."""
        needed = ability_needed(step)
        return {
            light: change_for(step, light, start[light], self._colours)
            for light in self._lights(step)
            if needed is None or needed in light.abilities
        }

    def _white(self, kelvin: int) -> str:
        whites: dict[str, int] = self.wording.data["whites"]
        return min(whites, key=lambda name: abs(whites[name] - kelvin))

    def _lights(self, step: Step) -> list[Light]:
        return self._house.find(step.ids)

    def _unclear(self, step: Step, room: str) -> Unclear | None:
        try:
            self._targets.resolve(step.slots, room)
        except Unclear as unclear:
            return unclear
        return None

    def _with_another_colour(self, step: Step, room: str) -> Step:
        """Far enough round the wheel to look different, and in time it visits them all."""
        names = list(self._colours)
        lights = [] if self._unclear(step, room) else self._targets.resolve(step.slots, room)
        now = self._house.state(lights[0]).colour if lights else None
        at = names.index(nearest_colour(now, self._colours)) + COLOURS_APART if now else 0
        chosen = Slot("colour", names[at % len(names)])
        slots = (chosen, *(slot for slot in step.slots if slot.name != "any_colour"))
        return replace(step, slots=slots)

    def _question(self, step: Step, room: str) -> str:
        if unclear := self._unclear(step, room):
            return self.wording.say(unclear.question, name=unclear.name)
        if step.missing == "colour":
            return self.wording.say("which_colour")
        if step.missing == "kelvin":
            return self.wording.say("bad_kelvin")
        was_given = dict(step.slots).keys() & {"percent", "by"}
        return self.wording.say("bad_percent" if was_given else "which_percent")

    def _reply_to_question(self, step: Step, lights: Sequence[Light]) -> Outcome:
        said, answer = dict(step.slots), self._answer(step, lights)
        if "declined" in said:
            return Outcome(self.wording.say("left_alone"))
        report = self._report(step, lights, answer)
        if "unsure" not in said:
            return Outcome(with_verdict(self.language, answer, report))
        if answer is not False:
            return Outcome(report)
        count = sum(self._house.state(one).on != (said["state"] == "on") for one in lights)
        state = self.wording.translated(said["state"])
        if count == len(lights):  # the report may have called one light "the hall lights"
            offer = self._say("offer", step, lights, state=state)
        else:
            offer = self.wording.say("offer", state=state, count=count)
        return Outcome(f"{report} {offer}", asks_for="agreement")

    def _report(self, step: Step, lights: Sequence[Light], answer: bool | None) -> str:
        lost = [light for light in lights if not self._house.state(light).reachable]
        known = [light for light in lights if light not in lost]
        sentences = [self._states(step, known, answer)] if known else []
        sentences += [self._say("out_of_reach", step, lost)] if lost else []
        return " ".join(sentences)

    def _answer(self, step: Step, lights: Sequence[Light]) -> bool | None:
        asked, colour = state_asked(step.slots), dict(step.slots).get("colour")
        if step.about in ("count", "brightness") or not (asked or colour):
            return None

        def fits(state: LightState) -> bool:
            if colour:
                return state.on and self._shade(state) == colour
            return state.on == (asked == "on")

        states = map(self._house.state, lights)
        return verdict(step.slots, [fits(one) if one.reachable else None for one in states])

    def _shade(self, state: LightState) -> str:
        if state.colour:
            return nearest_colour(state.colour, self._colours)
        return self._white(state.kelvin or 4000)

    def _states(self, step: Step, lights: Sequence[Light], answer: bool | None) -> str:
        states = {light: self._house.state(light) for light in lights}
        lit = [light for light in lights if states[light].on]
        if not lit:
            return self._say("state_off", step, lights)
        if step.about == "colour":
            shades = dict.fromkeys(self.wording.translated(self._shade(states[one])) for one in lit)
            return self._say("shades", step, lit, shades=self.language.listed(list(shades)))
        if step.about == "brightness":
            low, *_, high = sorted([states[light].percent for light in lit] * 2)
            return self._say("level" if low == high else "levels", step, lit, low=low, high=high)
        if len(lit) == len(lights) and step.about != "count":
            return self._say("state_on", step, lights)
        state = dict(step.slots).get("state", "on")
        if answer is False:  # the exceptions
            state = "off" if state == "on" else "on"
        these = [light for light in lights if states[light].on == (state == "on")]
        most = MOST_NAMES_ASKED_FOR if asks_for_a_list(step.slots) else MOST_NAMES_SAID
        named = self._counted(these) if step.about == "count" else self._named(these, most)
        return self.wording.say(f"state_{state}", lights=named, count=len(these))

    def _say(self, key: str, step: Step, lights: Sequence[Light], /, **values: object) -> str:
        by_name = bool(dict(step.slots).keys() & {"light", "lamp", "sort"})
        if not by_name and (place := self._wide_place(step, lights)):
            named = self.wording.phrase("place_lights", place=place)
            return self.wording.say(key, lights=named, count=2, **values)
        return self.wording.say(key, **self._subject(lights, by_name), **values)

    def _wide_place(self, step: Step, lights: Sequence[Light]) -> str | None:
        """The floor or the zone that was said, if these are just its lights."""
        places = [slot.value for slot in step.slots if isinstance(slot.value, Place)]
        if len(places) != 1 or places[0].name in self._house.rooms:
            return None
        return places[0].name if set(within(places[0], self._house.lights)) == set(lights) else None

    def _subject(self, lights: Sequence[Light], by_name: bool) -> dict[str, object]:
        """What to call the lights, and the count that a verb must agree with."""
        rooms = dict.fromkeys(light.room for light in lights)
        fills_rooms = len(lights) == sum(light.room in rooms for light in self._house.lights)
        if not by_name and fills_rooms and ("" not in rooms or len(rooms) > 1):
            if len(rooms) > 1 and len(lights) == len(self._house.lights):
                return {"lights": self.wording.phrase("all_lights"), "count": 2}
            if len(rooms) == 1 and self.wording.patterns["someones"].match(room := min(rooms)):
                return {"lights": self.wording.phrase("own_lights", room=room), "count": 2}
            if len(rooms) <= MOST_NAMES_SAID and "" not in rooms:
                listed = self.language.listed(list(rooms))
                return {"lights": self.wording.phrase("room_lights", rooms=listed), "count": 2}
        is_plural = len(lights) > 1 or self.wording.patterns["plural"].search(lights[0].name)
        return {"lights": self._named(lights), "count": 1 + bool(is_plural)}

    def _named(self, lights: Sequence[Light], most: int = MOST_NAMES_SAID) -> str:
        names = {self.wording.phrase("one_light", name=light.name): None for light in lights}
        if len(names) < len(lights) or len(names) > most:
            return self._counted(lights)
        return self.language.listed(list(names))

    def _counted(self, lights: Sequence[Light]) -> str:
        return self.wording.phrase("some_lights", count=len(lights))


def _percent(said: str | Fraction | None) -> int | None:
    if said is None:
        return None
    percent = Fraction(said)
    return int(percent) if percent.denominator == 1 and percent <= 100 else None


def _with_shade(step: Step) -> Step:
    """The colour or the white that was said last."""
    for name, value in reversed(step.slots):
        if name == "colour":
            return replace(step, colour=value)
        if name == "white":
            kelvin = round(Fraction(value))
            return replace(step, kelvin=kelvin if kelvin in POSSIBLE_KELVIN else None)
    return step


def _sets_no_shade(step: Step) -> bool:
    return step.intent == "lights.set" and not dict(step.slots).keys() & {"colour", "white"}
