"""Home Assistant's entities in our terms, and our changes in its terms."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from roomtone_hub.connectors.home_assistant.domains import DOMAINS, Domain
from roomtone_hub.connectors.home_assistant.states import Attributes, Entity, domain_of
from roomtone_hub.home.connections import HOME_ASSISTANT
from roomtone_hub.home.devices import Ability, Change, Colour, Device, Kind, State
from roomtone_hub.home.kinds import KINDS, Range, Value

DISABLED = "Home Assistant gives no state (enable the entity, or stop exposing it)"

_HARMLESS_COVERS = ("awning", "blind", "curtain", "damper", "shade", "shutter")
_COLOUR_MODES = {"hs", "xy", "rgb", "rgbw", "rgbww"}
_CAN_SET_POSITION = 4  # a bit of a cover's supported_features
# Nothing but its name says that a button is wired to a door.
_OF_A_DOOR = re.compile(
    r"\b(door|gate|garage|(un)?lock|unlatch|buzz|disarm|open)|(tür|tor)\b|öffn", re.IGNORECASE
)
_QUANTITIES = {
    "temperature": "temperature",
    "humidity": "humidity",
    "pressure": "pressure",
    "atmospheric_pressure": "pressure",
}
_PRESENCE = ("motion", "occupancy", "presence")
_OPENINGS = ("door", "garage_door", "opening", "window")
_TWO_TARGETS = ("heat_to", "cool_to")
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
    kind = domain.kind if (domain := DOMAINS.get(domain_of(entity.id))) else None
    if kind is Kind.COVER and entity.attributes.device_class not in _HARMLESS_COVERS:
        return Kind.DOOR
    if domain_of(entity.id) == "binary_sensor" and entity.attributes.device_class in _OPENINGS:
        return Kind.CONTACT
    return None if entity.attributes.mode == "password" else kind


def why_unused(entity: Entity, is_a_device: bool) -> str | None:
    if entity.faults:
        return f"the {' and '.join(sorted(entity.faults))} is malformed"
    if is_a_device:
        return None
    if domain_of(entity.id) == "light":
        return "the lights in the group are used one by one"
    if entity.attributes.mode == "password":
        return "a password is never read out"
    return "Roomtone has no devices of the kind"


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
    kind = kind_of(entity)
    return bool(kind and KINDS[kind].is_a_way_in) or entity.may_hide_a_door


def is_an_opaque_button(entity: Entity) -> bool:
    """A template's actions cannot be read through the API."""
    name = entity.attributes.friendly_name or entity.id
    is_suspect = entity.entry.platform == "template" or bool(_OF_A_DOOR.search(name))
    return kind_of(entity) is Kind.BUTTON and is_suspect


def device_of(entity: Entity, kind: Kind, room: str, unit: str) -> Device:
    attributes, usual = entity.attributes, Device("", "")
    domain = DOMAINS[domain_of(entity.id)]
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
        fahrenheit=kind in (Kind.CLIMATE, Kind.WATER_HEATER) and unit == "°F",
        device_class=attributes.device_class or "",
        unit=attributes.unit_of_measurement or "",
        commands=_commands(entity, domain),
        options=dict(_options(entity, domain)),
        ranges=dict(_ranges(entity, domain)),
    )


def state_of(entity: Entity, before: State) -> State:
    """A light that is off tells no level, so it keeps the one from before."""
    attributes, word, domain = entity.attributes, entity.state, DOMAINS[domain_of(entity.id)]
    percent = attributes.current_position
    if brightness := attributes.brightness:
        percent = max(brightness / 2.55, 1)
    kelvin, colour = attributes.color_temp_kelvin, attributes.hs_color
    return State(
        on=word in domain.on if domain.on else word not in domain.off,
        percent=before.percent if percent is None else min(round(percent), 100),
        colour=Colour(*colour) if colour and not kelvin else None,
        kelvin=round(kelvin) if kelvin else None,
        degrees=attributes.temperature,
        moving=word in domain.moving,
        reachable=word != "unavailable",
        certain=word not in ("unknown", "jammed"),
        measured=attributes.current_temperature,
        values=dict(_values(entity, domain)),
    )


def service_for(device: Device, change: Change) -> tuple[str, dict[str, object]]:
    """By the entity's own domain, as a `door` setting may have changed its kind."""
    services = DOMAINS[domain_of(device.address)].services
    command, value = change.command, change.value
    is_part_way = change.on and change.percent not in (None, 100)
    if not command and "set" in services and (is_part_way or change.degrees is not None):
        command, value = "set", change.percent if is_part_way else change.degrees
    elif not command:
        verbs = ("on", "open", "unlock", "activate") if change.on else ("off", "close", "lock")
        command = next(verb for verb in verbs if verb in services)
    service = services[command]
    data: dict[str, object] = dict(service.data)
    if service.field:
        data[service.field] = value if service.scale == 1 else float(value or 0) / service.scale
    if device.kind is Kind.LIGHT and change.on:
        settings = {
            "brightness_pct": change.percent,
            "hs_color": change.colour,
            "color_temp_kelvin": change.kelvin,
        }
        data = {key: one for key, one in settings.items() if one is not None}
    return service.name.format(value=value), data


def both_targets(state: State, change: Change) -> dict[str, object]:
    """A thermostat with two takes them only together, and in order, so one may push the other."""
    if change.command not in _TWO_TARGETS:
        return {}
    low, high = (state.values.get(name, change.value) for name in _TWO_TARGETS)
    new = float(change.value or 0)
    if change.command == "heat_to":
        return {"target_temp_high": max(new, float(high or 0))}
    return {"target_temp_low": min(new, float(low or 0))}


def areas_cleaned_by(entity: Entity) -> list[str]:
    """The ids of those that its owner has matched with the vacuum's own map."""
    match entity.entry.options:
        case {"vacuum": {"area_mapping": dict(mapping)}}:
            return [area for area, segments in mapping.items() if segments]
    return []


def readings_of(entity: Entity, unit: str) -> Iterator[tuple[str, float]]:
    attributes, domain = entity.attributes, domain_of(entity.id)
    sort = attributes.device_class or ""
    if domain == "binary_sensor" and sort in _PRESENCE and entity.state in ("on", "off"):
        yield "presence", int(entity.state == "on")
    with suppress(KeyError, ValueError):  # no number, or none that we keep
        if domain == "sensor" and not _measures_a_thing(entity):
            convert = _TO_OUR_UNITS[attributes.unit_of_measurement or ""]
            yield _QUANTITIES[sort], round(convert(float(entity.state)), 2)
        elif domain == "climate" and attributes.current_temperature is not None:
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


def _commands(entity: Entity, domain: Domain) -> tuple[str, ...] | None:
    if (features := entity.attributes.supported_features) is None:
        return None
    return tuple(
        name for name, one in domain.services.items() if features & one.feature == one.feature
    )


def _options(entity: Entity, domain: Domain) -> Iterator[tuple[str, tuple[str, ...]]]:
    features = entity.attributes.supported_features
    for name, service in domain.services.items():
        bits = service.options_by_feature.items()
        options = [one for one, bit in bits if features is None or features & bit]
        if isinstance(listed := entity.details.get(service.options), list):
            # "Off" is a mode to Home Assistant, and a command of its own to us.
            options = [one for one in listed if one != "off" or domain.word_is != name]
        if options:
            yield name, tuple(options)


def _ranges(entity: Entity, domain: Domain) -> Iterator[tuple[str, Range]]:
    for name, service in domain.services.items():
        if service.range:
            given = zip(map(entity.details.get, service.range), Range(0, 100), strict=True)
            low, high, step = (one if isinstance(one, float) else usual for one, usual in given)
            yield name, Range(low, high, step if step > 0 else 1)


def _values(entity: Entity, domain: Domain) -> Iterator[tuple[str, Value]]:
    if domain.word_is and entity.state not in ("unknown", "unavailable"):
        word: Value = domain.words.get(entity.state, entity.state)
        with suppress(ValueError):
            if domain.kind in (Kind.NUMBER, Kind.SENSOR) and math.isfinite(float(word)):
                word = float(word)
        yield domain.word_is, word
    for name, attribute in domain.states.items():
        value = entity.details.get(attribute)
        if isinstance(value, float):
            value *= domain.services[name].scale if name in domain.services else 1
            yield name, value if name in _TWO_TARGETS else round(value)
        elif isinstance(value, bool | str):
            yield name, value
