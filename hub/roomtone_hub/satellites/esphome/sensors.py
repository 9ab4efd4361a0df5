"""A device's entities, as the hub's readings and as its mute switch."""

import math
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import aioesphomeapi as api


class _Scale(NamedTuple):
    quantity: str
    factor: float = 1
    zero: float = 0


_PRESSURES = {"hPa": 1, "mbar": 1, "Pa": 0.01, "kPa": 10, "inHg": 33.8639, "mmHg": 1.33322}
_DISTANCES = {"mm": 0.1, "cm": 1, "m": 100, "in": 2.54, "ft": 30.48}
_SCALES = {  # by device class and unit
    ("temperature", "°C"): _Scale("temperature"),
    ("temperature", "°F"): _Scale("temperature", 5 / 9, 32),
    ("temperature", "K"): _Scale("temperature", 1, 273.15),
    ("humidity", "%"): _Scale("humidity"),
    **{("distance", unit): _Scale("distance", factor) for unit, factor in _DISTANCES.items()},
    **{
        (device_class, unit): _Scale("pressure", factor)
        for device_class in ("pressure", "atmospheric_pressure")
        for unit, factor in _PRESSURES.items()
    },
}
_PRESENCE_CLASSES = ("occupancy", "presence", "motion")
# An entity's name is in whatever language its maker chose, which need not be the house's.
_NOT_THE_ROOM = re.compile(
    r"\b(intern(al|e|a|o)?|chip|cpu|mcu|core|die temp(erature)?|dew ?point|heat index)\b"
    r"|taupunkt|dauwpunt|rosée|rocío|rugiada|chiptemp"
)
_MUTE = re.compile(r"(mic(rophone)? )?muted?( mic(rophone)?| switch)?")

_Id = tuple[int, int]


class EsphomeSensors:
    """Presence is any of its sensors. Of several for another quantity, the first one counts."""

    def __init__(self, entities: Iterable[api.EntityInfo]) -> None:
        self._scales: dict[_Id, _Scale] = {}
        self._values: dict[_Id, float] = {}
        # A radar gives its moving and its still target's distance, and then the one to go by.
        for entity in sorted(entities, key=lambda entity: "detection" not in _name(entity)):
            scale = _scale(entity)
            taken = {each.quantity for each in self._scales.values()} - {"presence", "muted"}
            if scale and scale.quantity not in taken:
                self._scales[entity.device_id, entity.key] = scale

    @property
    def muted(self) -> bool:
        return bool(self._value("muted"))

    def update(self, state: api.EntityState, report: Callable[[str, float], None]) -> None:
        entity = (state.device_id, state.key)
        scale = self._scales.get(entity)
        if scale and isinstance(state, api.SensorState | api.BinarySensorState | api.SwitchState):
            if getattr(state, "missing_state", False) or not math.isfinite(state.state):
                self._values.pop(entity, None)
            else:
                self._values[entity] = round((state.state - scale.zero) * scale.factor, 2)
                self._report(scale.quantity, report)

    def repeat(self, report: Callable[[str, float], None]) -> None:
        for quantity in {scale.quantity for scale in self._scales.values()}:
            self._report(quantity, report)

    def _report(self, quantity: str, report: Callable[[str, float], None]) -> None:
        if quantity != "muted" and (value := self._value(quantity)) is not None:
            report(quantity, value)

    def _value(self, quantity: str) -> float | None:
        values = self._values.items()
        return max((v for id_, v in values if self._scales[id_].quantity == quantity), default=None)


def _name(entity: api.EntityInfo) -> str:
    return (entity.name or entity.object_id).lower().replace("_", " ")


def _scale(entity: api.EntityInfo) -> _Scale | None:
    name = _name(entity)
    if isinstance(entity, api.SwitchInfo | api.BinarySensorInfo) and _MUTE.fullmatch(name):
        return _Scale("muted")
    if entity.entity_category == api.EntityCategory.DIAGNOSTIC:
        return None
    if isinstance(entity, api.BinarySensorInfo) and entity.device_class in _PRESENCE_CLASSES:
        return _Scale("presence")
    if not isinstance(entity, api.SensorInfo):
        return None
    scale = _SCALES.get((entity.device_class, entity.unit_of_measurement))
    if scale and scale.quantity == "temperature" and _NOT_THE_ROOM.search(name):
        return None
    if scale and scale.quantity == "distance" and "proximity" in name:
        return scale._replace(quantity="proximity")
    return scale
