"""What a step asks of one light, given what that light can do."""

from collections.abc import Mapping

from roomtone_hub.home.devices import USUAL_KELVIN, Ability, Change, Colour, Device, State
from roomtone_hub.language.patterns import Slot
from roomtone_hub.understanding.plan import Step

DEFAULT_STEP_PERCENT = 25
LOWEST_PERCENT = 1
WARMTH_STEP_MIRED = 60  # equal steps of 1,000,000 / kelvin look equally large
WARMTH_INTENTS = ("lights.warmer", "lights.cooler")

Colours = Mapping[str, Colour]


def ability_needed(step: Step) -> Ability | None:
    if step.colour:
        return Ability.COLOUR
    if step.kelvin or step.intent in WARMTH_INTENTS:
        return Ability.WARMTH
    return Ability.LEVEL if step.percent or step.intent == "lights.dimmer" else None


def change_for(step: Step, light: Device, state: State, colours: Colours) -> Change:
    on = step.intent != "lights.off" and not (step.intent == "lights.set" and step.percent == 0)
    if step.intent == "lights.dimmer":
        on = state.on
    if step.intent == "lights.flash":
        return Change(on=state.on)  # which is how it ends
    if not on:
        return Change(on=False)
    percent = _level(step, state) if Ability.LEVEL in light.abilities else None
    colour = colours[step.colour] if step.colour else None
    return Change(True, percent, colour, _kelvin(step, light, state))


def nearest_colour(colour: Colour, colours: Colours) -> str:
    def distance(name: str) -> float:
        hues = abs(colours[name].hue - colour.hue)
        return min(hues, 360 - hues) + abs(colours[name].saturation - colour.saturation) / 2

    return min(colours, key=distance)


def _level(step: Step, state: State) -> int | None:
    by = DEFAULT_STEP_PERCENT if step.percent is None else step.percent
    if share := dict(step.slots).get("share"):  # "by half" is of the level that it has
        by = max(round(state.percent * int(share) / 100), 1)
    match step.intent:
        case "lights.set":
            return step.percent
        case "lights.brighter" if state.on:
            return min(state.percent + by, 100)
        case "lights.dimmer":
            return max(state.percent - by, LOWEST_PERCENT)
    return None


def _kelvin(step: Step, light: Device, state: State) -> int | None:
    kelvin = step.kelvin
    if step.intent in WARMTH_INTENTS:
        by = WARMTH_STEP_MIRED if step.intent == "lights.warmer" else -WARMTH_STEP_MIRED
        kelvin = round(1e6 / max(1e6 / (state.kelvin or USUAL_KELVIN) + by, 1))
    warmest, coolest = light.kelvin_range
    return kelvin and min(max(kelvin, warmest), coolest)


def step_to_switch(light: Device, on: bool, percent: int | None) -> Step:
    """For a control that is pressed, with no words."""
    percent = percent if on else None
    intent = "lights.set" if percent else "lights.on" if on else "lights.off"
    return Step(
        intent, (light.name,), percent, ids=(light.id,), slots=(Slot("light", (light.name,)),)
    )
