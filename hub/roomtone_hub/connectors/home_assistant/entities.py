"""Home Assistant's entities in our terms, and our changes in its terms."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from roomtone_hub.connectors.home_assistant.states import Attributes, Entity, domain_of
from roomtone_hub.home.connections import HOME_ASSISTANT
from roomtone_hub.home.devices import Ability, Change, Colour, Device, Kind, State

DISABLED = "Home Assistant gives no state (enable the entity, or stop exposing it)"

_KINDS = {
    "light": Kind.LIGHT,
    "switch": Kind.SWITCH,
    "input_boolean": Kind.SWITCH,
    "fan": Kind.SWITCH,
    "cover": Kind.COVER,
    "climate": Kind.CLIMATE,
    "lock": Kind.LOCK,
    "scene": Kind.SCENE,
}
_HARMLESS_COVERS = ("awning", "blind", "curtain", "damper", "shade", "shutter")
_COLOUR_MODES = {"hs", "xy", "rgb", "rgbw", "rgbww"}
_CAN_SET_POSITION = 4  # a bit of a cover's supported_features
_OFF = ("off", "closed", "closing", "locked", "locking")
_MOVING = ("opening", "closing", "locking", "unlocking")
_QUANTITIES = {
    "temperature": "temperature",
    "humidity": "humidity",
    "pressure": "pressure",
    "atmospheric_pressure": "pressure",
}
_PRESENCE = ("motion", "occupancy", "presence")
_OPENINGS = ("door", "garage_door", "opening", "window")
_COOLING_MODES = {"cool", "heat_cool"}
# Home Assistant has no class for what a thermometer measures, so only its name can tell.
_NOT_THE_AIR = re.compile(
    r"\b(fridge|refrigerator|freezer|oven|grill|kettle|water|pool|spa|aquarium|tank|flow|soil"
    r"|cpu|processor|disk|battery|device)\b",
    re.IGNORECASE,
)
_TO_OUR_UNITS: dict[str, Callable[[float], float]] = {
    **dict.fromkeys(("°C", "%", "hPa", "mbar"), float),
    "°F": lambda value: (value - 32) / 1.8,
    "K": lambda value: value - 273.15,
    "Pa": lambda value: value / 100,
    "kPa": lambda value: value * 10,
    "inHg": lambda value: value * 33.8639,
    "mmHg": lambda value: value * 1.33322,
    "psi": lambda value: value * 68.9476,
}


def kind_of(entity: Entity) -> Kind | None:
    """A cover that does not say what it is might be a garage door."""
    kind = _KINDS.get(domain_of(entity.id))
    if kind is Kind.COVER and entity.attributes.device_class not in _HARMLESS_COVERS:
        return Kind.DOOR
    if domain_of(entity.id) == "binary_sensor" and entity.attributes.device_class in _OPENINGS:
        return Kind.CONTACT
    return kind


def why_unused(entity: Entity, is_a_device: bool, room: str) -> str | None:
    domain, attributes = domain_of(entity.id), entity.attributes
    if entity.faults:
        return f"the {' and '.join(sorted(entity.faults))} is malformed"
    if is_a_device:
        return None
    if domain == "light":
        return "the lights in the group are used one by one"
    if domain not in ("sensor", "binary_sensor"):
        return "Roomtone has no devices of the kind"
    if attributes.device_class not in (_QUANTITIES if domain == "sensor" else _PRESENCE):
        return "only temperature, humidity, pressure and presence are read"
    if domain == "sensor" and attributes.unit_of_measurement not in _TO_OUR_UNITS:
        return "the unit is not known"
    if _measures_a_thing(entity):
        return "by its name, it does not measure the room's air"
    return None if room else "a sensor needs an area (set one in Home Assistant)"


def members_of(entity: Entity, look_up: Callable[[str], Entity]) -> dict[str, Entity]:
    """What a group or a scene holds, through any groups inside it."""
    members, holders = dict[str, Entity](), [entity]
    while holders:
        attributes = holders.pop().attributes
        for listed in filter(None, (attributes.entity_id, attributes.group_entities)):
            keys = {listed} if isinstance(listed, str) else set(listed)
            new = {key: look_up(key) for key in keys - members.keys()}
            members |= new
            holders += new.values()
    return members


def may_be_a_way_in(entity: Entity) -> bool:
    return kind_of(entity) in (Kind.LOCK, Kind.DOOR) or entity.may_hide_a_door


def device_of(entity: Entity, kind: Kind, room: str, unit: str) -> Device:
    attributes, usual = entity.attributes, Device("", "")
    warmest, coolest = usual.kelvin_range
    lowest, highest = usual.degrees_range
    return Device(
        attributes.friendly_name or entity.id.partition(".")[2],
        room,
        kind,
        aliases=tuple(filter(None, entity.entry.aliases or ())),
        source=HOME_ASSISTANT,
        address=entity.id,
        abilities=tuple(_abilities(attributes)),
        kelvin_range=(
            round(attributes.min_color_temp_kelvin or warmest),
            round(attributes.max_color_temp_kelvin or coolest),
        ),
        degrees_range=(
            lowest if attributes.min_temp is None else attributes.min_temp,
            highest if attributes.max_temp is None else attributes.max_temp,
        ),
        fahrenheit=kind is Kind.CLIMATE and unit == "°F",
    )


def state_of(entity: Entity, before: State) -> State:
    """A light that is off tells no level, so it keeps the one from before."""
    attributes, word = entity.attributes, entity.state
    percent = attributes.current_position
    if brightness := attributes.brightness:
        percent = max(brightness / 2.55, 1)
    kelvin, colour = attributes.color_temp_kelvin, attributes.hs_color
    return State(
        on=word not in _OFF,
        percent=before.percent if percent is None else min(round(percent), 100),
        colour=Colour(*colour) if colour and not kelvin else None,
        kelvin=round(kelvin) if kelvin else None,
        degrees=attributes.temperature,
        moving=word in _MOVING,
        reachable=word != "unavailable",
        certain=word not in ("unknown", "jammed"),
        measured=attributes.current_temperature,
    )


def service_for(device: Device, change: Change) -> tuple[str, dict[str, object]]:
    if device.kind is Kind.LOCK:
        return "unlock" if change.on else "lock", {}
    if domain_of(device.address) == "cover":
        if change.on and change.percent not in (None, 100):
            return "set_cover_position", {"position": change.percent}
        return "open_cover" if change.on else "close_cover", {}
    if change.degrees is not None:
        return "set_temperature", {"temperature": change.degrees}
    if not change.on:
        return "turn_off", {}
    settings = {
        "brightness_pct": change.percent,
        "hs_color": change.colour,
        "color_temp_kelvin": change.kelvin,
    }
    given = {key: value for key, value in settings.items() if value is not None}
    return "turn_on", dict(given) if device.kind is Kind.LIGHT else {}


def readings_of(entity: Entity, unit: str) -> Iterator[tuple[str, float]]:
    attributes, domain = entity.attributes, domain_of(entity.id)
    sort = attributes.device_class or ""
    if domain == "binary_sensor" and sort in _PRESENCE and entity.state in ("on", "off"):
        yield "presence", int(entity.state == "on")
    with suppress(KeyError, ValueError):  # no number, or none that we keep
        if domain == "sensor" and not _measures_a_thing(entity):
            convert = _TO_OUR_UNITS[attributes.unit_of_measurement or ""]
            yield _QUANTITIES[sort], round(convert(float(entity.state)), 2)
        elif attributes.current_temperature is not None:
            yield "temperature", round(_TO_OUR_UNITS[unit](attributes.current_temperature), 2)


def _measures_a_thing(entity: Entity) -> bool:
    name = entity.attributes.friendly_name or ""
    return domain_of(entity.id) == "sensor" and bool(_NOT_THE_AIR.search(name))


def _abilities(attributes: Attributes) -> Iterator[Ability]:
    modes = attributes.supported_color_modes or frozenset()
    features = attributes.supported_features or 0
    if modes - {"onoff", "unknown"} or features & _CAN_SET_POSITION:
        yield Ability.LEVEL
    if modes & _COLOUR_MODES:
        yield Ability.COLOUR
    if modes & {"color_temp", *_COLOUR_MODES}:  # it mixes a white from colours if it must
        yield Ability.WARMTH
    if _COOLING_MODES & (attributes.hvac_modes or set()):
        yield Ability.COOLING
