"""Keeps a malformed resource from aiohue, which would give up on the whole bridge."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any

from aiohue import HueBridgeV2
from aiohue.v2.controllers.events import EventType
from aiohue.v2.models.zigbee_connectivity import ConnectivityServiceStatus
from pydantic import AliasPath, BaseModel, Field

from roomtone_hub.connectors.fields import Text

log = logging.getLogger(__name__)

Json = dict[str, Any]
Fraction = Annotated[float, Field(ge=0, le=1)]
Degrees = Annotated[float, Field(ge=-100, le=100)]
Level = Annotated[int, Field(ge=0, le=100_000)]
Mirek = Annotated[int, Field(ge=0, le=10**6)]


def _at(*path: str) -> Any:
    return Field(None, validation_alias=AliasPath(*path))


class _Link(BaseModel):
    rid: Text


class _Action(BaseModel):
    target: _Link


class _Resource(BaseModel):
    """The values that we use and aiohue takes on trust. An update has only some of them."""

    name: Text = _at("metadata", "name")
    brightness: Annotated[float, Field(ge=0, le=101)] = _at("dimming", "brightness")
    x: Fraction = _at("color", "xy", "x")
    y: Fraction = _at("color", "xy", "y")
    mirek: Mirek | None = _at("color_temperature", "mirek")
    coolest: Mirek = _at("color_temperature", "mirek_schema", "mirek_minimum")
    warmest: Mirek = _at("color_temperature", "mirek_schema", "mirek_maximum")
    degrees: Degrees | None = _at("temperature", "temperature")
    reported_degrees: Degrees = _at("temperature", "temperature_report", "temperature")
    level: Level | None = _at("light", "light_level")
    reported_level: Level = _at("light", "light_level_report", "light_level")
    battery: Annotated[int, Field(ge=0, le=100)] | None = _at("power_state", "battery_level")
    actions: list[_Action] = []
    children: list[_Link] = []
    services: list[_Link] = []


class CheckedBridge(HueBridgeV2):  # type: ignore[misc]
    def __init__(self, address: str, key: str) -> None:
        super().__init__(address, key)
        self.malformed: dict[str, str] = {}  # the type of each, by its id; "" if it has none
        self.on_malformed: Callable[[], None] = lambda: None
        self._used = {
            "bridge": self.config.bridges,
            "device": self.devices,
            "light": self.lights,
            "room": self.groups.room,
            "zone": self.groups.zone,
            "grouped_light": self.groups.grouped_light,
            "scene": self.scenes.scene,
            "smart_scene": self.scenes.smart_scene,
            "zigbee_connectivity": self.sensors.zigbee_connectivity,
            "motion": self.sensors.motion,
            "contact": self.sensors.contact,
            "temperature": self.sensors.temperature,
            "light_level": self.sensors.light_level,
            "device_power": self.sensors.device_power,
            "geofence_client": self.sensors.geofence_client,  # aiohue's keep-alive looks for it
        }
        for controller in self._used.values():
            controller.allow_parser_error = False  # it would skip the resource without telling us
            controller._handle_event = partial(self._take, controller._handle_event)

    async def fetch_full_state(self) -> None:
        resources = list(filter(self._is_labelled, await self.request("get", "clip/v2/resource")))
        for controller in self._used.values():
            await controller.initialize(resources)

    def reaches(self, fitting: str) -> bool:
        radio = fitting in self.devices and self.devices.get_zigbee_connectivity(fitting)
        return not radio or radio.status is ConnectivityServiceStatus.CONNECTED

    def _is_labelled(self, resource: object) -> bool:
        match resource:
            case {"id": str(key), "type": str()} if key and key.isprintable():
                return True
        self._note("", "resource", "with no id or type")
        return False

    async def _take(
        self, handle: Callable[..., Awaitable[None]], event: EventType, data: Any, **how: bool
    ) -> None:
        if data is None or not self._is_labelled(data):
            return
        key, kind = data["id"], data["type"]
        is_partial = event is EventType.RESOURCE_UPDATED
        if is_partial and key in self.malformed and key not in self._used[kind]:
            return
        try:
            _Resource.model_validate(data)
            if event is EventType.RESOURCE_ADDED and kind == "scene" and "actions" not in data:
                raise KeyError("actions")
            await handle(event, data, **how)
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
            self._note(key, kind, self._named(data))
        else:
            self.malformed.pop(key, None)

    def _named(self, data: Json) -> str:
        owner = self.lights.get_device(data["id"])
        match data:
            case {"metadata": {"name": str(name)}}:
                return f"{name[:80]!r} ({data['id']})"
        return f"{owner.metadata.name!r} ({data['id']})" if owner else str(data["id"])

    def _note(self, key: str, kind: str, name: str) -> None:
        if key not in self.malformed:
            log.warning(
                "The Hue %s %s is malformed, so it is not used. Check it in the Hue app.",
                kind,
                name,
            )
            self.malformed[key] = kind
            self.on_malformed()
