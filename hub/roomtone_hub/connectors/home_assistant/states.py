"""Home Assistant's state objects, checked. One that is malformed becomes an unavailable entity."""

from contextlib import suppress
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from roomtone_hub.connectors.fields import Text
from roomtone_hub.connectors.home_assistant.domains import DOMAINS

Number = Annotated[float, Field(ge=-1e6, le=1e6)]
Amount = Annotated[float, Field(ge=0, le=1e6)]

_MEMBERS = ("entity_id", "group_entities")
_OF_ANY_DOMAIN = ("friendly_name", "assumed_state", *_MEMBERS)
_OF_A_THERMOSTAT = (
    "temperature",
    "current_temperature",
    "min_temp",
    "max_temp",
    "supported_features",
)
# In other domains an integration may use these names for anything.
_OF_DOMAIN = {
    "light": (
        *("supported_color_modes", "brightness", "hs_color", "color_temp_kelvin"),
        *("min_color_temp_kelvin", "max_color_temp_kelvin"),
    ),
    "cover": ("device_class", "supported_features", "current_position"),
    "valve": ("device_class", "supported_features", "current_position"),
    "climate": (*_OF_A_THERMOSTAT, "hvac_modes"),
    **dict.fromkeys(("text", "input_text"), ("mode",)),
    "water_heater": _OF_A_THERMOSTAT,
    **dict.fromkeys(("sensor", "number", "input_number"), ("device_class", "unit_of_measurement")),
    **dict.fromkeys(("binary_sensor", "switch", "button"), ("device_class",)),
    **dict.fromkeys(("media_player", "humidifier"), ("device_class", "supported_features")),
    **dict.fromkeys(
        ("fan", "vacuum", "lawn_mower", "alarm_control_panel"), ("supported_features",)
    ),
}
_DETAIL: TypeAdapter[Any] = TypeAdapter(bool | Number | Text | list[Text])
_GUARDS_GO_BY = {"attributes", "friendly_name", "entry", "area_id", "device_id", *_MEMBERS}


class Attributes(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    friendly_name: Text | None = None
    assumed_state: bool | None = None
    entity_id: Text | list[Text] | None = None
    group_entities: Text | list[Text] | None = None
    device_class: Text | None = None
    supported_features: int | None = None
    supported_color_modes: frozenset[Text] | None = None
    brightness: Amount | None = None
    hs_color: tuple[Amount, Amount] | None = None
    color_temp_kelvin: Amount | None = None
    min_color_temp_kelvin: Amount | None = None
    max_color_temp_kelvin: Amount | None = None
    current_position: Amount | None = None
    temperature: Number | None = None
    current_temperature: Number | None = None
    min_temp: Number | None = None
    max_temp: Number | None = None
    hvac_modes: frozenset[Text] | None = None
    unit_of_measurement: Text | None = None
    mode: Text | None = None


class RegistryEntry(BaseModel):
    """What the entity registry says."""

    id: Text | None = None
    area_id: Text | None = None
    device_id: Text | None = None
    unique_id: object = None
    aliases: list[Text | None] | None = None
    platform: object = None
    options: Any = None


class Entity(BaseModel):
    id: str
    state: Text
    attributes: Attributes
    entry: RegistryEntry
    details: dict[str, Any] = {}  # the attributes that its domain's table names, if well formed
    faults: frozenset[str] = frozenset()  # the fields that could not be read

    @property
    def may_hide_a_door(self) -> bool:
        return not self.faults.isdisjoint(_GUARDS_GO_BY)


def domain_of(entity_id: str) -> str:
    return entity_id.partition(".")[0]


def read_entity(key: str, state_object: object, entry: object = None) -> Entity:
    """A malformed one keeps the fields that can be read, as its guard depends on them."""
    given = state_object if isinstance(state_object, dict) else {}
    details = {}
    if isinstance(attributes := given.get("attributes"), dict):
        for name in domain.attributes if (domain := DOMAINS.get(domain_of(key))) else ():
            with suppress(ValidationError):
                details[name] = _DETAIL.validate_python(attributes.get(name), strict=True)
        names = (*_OF_ANY_DOMAIN, *_OF_DOMAIN.get(domain_of(key), ()))
        attributes = {name: attributes[name] for name in names if name in attributes}
    parts: dict[str, Any] = {"attributes": attributes, "entry": entry or {}}
    try:
        return Entity.model_validate(
            {"id": key, "state": given.get("state"), "details": details, **parts}
        )
    except ValidationError as error:
        faults = frozenset(str(one["loc"][:2][-1]) for one in error.errors())
    for name, part in parts.items():
        parts[name] = {} if name in faults else {one: part[one] for one in part.keys() - faults}
    return Entity(id=key, state="unavailable", faults=faults, **parts)
