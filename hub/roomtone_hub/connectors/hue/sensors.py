"""A Hue bridge's sensors. They are named as Home Assistant names them, so none is listed twice."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from aiohue.v2.models.contact import ContactState

from roomtone_hub.connectors.hue.resources import CheckedBridge
from roomtone_hub.home.connections import HUE
from roomtone_hub.home.devices import Device, Kind, State


class _Sort(NamedTuple):
    kind: Kind
    device_class: str
    unit: str
    read: Callable[[Any], float | bool | None]


def _degrees(sensor: Any) -> float | None:
    return None if sensor.temperature.temperature_valid is False else sensor.temperature.value


def _lux(sensor: Any) -> float | None:
    """The bridge gives 10,000 times its logarithm, plus one."""
    level = None if sensor.light.light_level_valid is False else sensor.light.value
    return None if level is None else round(10 ** ((level - 1) / 10_000))


def _is_open(sensor: Any) -> bool | None:
    report = sensor.contact_report
    return report.state is not ContactState.CONTACT if report else None


_SORTS = {  # by the type of resource
    "motion": _Sort(Kind.BINARY_SENSOR, "motion", "", lambda one: one.motion and one.motion.value),
    "contact": _Sort(Kind.CONTACT, "opening", "", _is_open),
    "temperature": _Sort(Kind.SENSOR, "temperature", "°C", _degrees),
    "light_level": _Sort(Kind.SENSOR, "illuminance", "lx", _lux),
    "device_power": _Sort(Kind.SENSOR, "battery", "%", lambda one: one.power_state.battery_level),
}


def sensor_states(
    bridge: CheckedBridge, rooms: Mapping[str, str]
) -> Iterator[tuple[Device, State]]:
    """`rooms` is by the id of the fitting. One that cannot be read is listed as out of reach."""
    for owner in bridge.devices:
        for service in owner.services:
            if not (sort := _SORTS.get(service.rtype.value)):
                continue
            ending = "" if sort.kind is Kind.CONTACT else f" {sort.device_class.title()}"
            device = Device(
                owner.metadata.name + ending,
                rooms.get(owner.id, ""),
                sort.kind,
                source=HUE,
                address=service.rid,
                device_class=sort.device_class,
                unit=sort.unit,
            )
            sensor = getattr(bridge.sensors, service.rtype.value).get(service.rid)
            if not sensor or sensor.id in bridge.malformed or not bridge.reaches(owner.id):
                yield device, State(reachable=False)
            elif not getattr(sensor, "enabled", True) or (value := sort.read(sensor)) is None:
                yield device, State(certain=False)
            elif sort.kind is Kind.SENSOR:
                yield device, State(values={"value": value})
            else:
                yield device, State(bool(value))


def room_readings(states: Mapping[Device, State]) -> Iterator[tuple[Device, str, float]]:
    """Those that say something of a room, each with its quantity."""
    for device, state in states.items():
        if device.room and state.reachable and state.certain:
            if device.device_class == "motion":
                yield device, "presence", int(state.on)
            elif device.device_class == "temperature":
                yield device, "temperature", state.read("value")
