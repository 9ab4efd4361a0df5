"""Each room as it is now, its sensors' past, and its controls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, HTTPException, Response
from pydantic import Field
from pydantic_core import to_json

from roomtone_hub.config.fields import Room, Section
from roomtone_hub.home.asker import DASHBOARD, Asker
from roomtone_hub.home.devices import Ability, Device, Kind, State
from roomtone_hub.home.history import DAY_S
from roomtone_hub.home.house import House
from roomtone_hub.home.kinds import Value
from roomtone_hub.home.readings import Readings
from roomtone_hub.satellites.switchboard import Switchboard
from roomtone_hub.skills.lights.changes import step_to_switch
from roomtone_hub.skills.shared.units import UNITS
from roomtone_hub.store.traces import Trace, Traces
from roomtone_hub.turn.responder import Responder
from roomtone_hub.understanding.device_steps import BadCommand, command_step
from roomtone_hub.understanding.plan import Completeness, Plan, Step
from roomtone_hub.web.dashboard.device_cards import Card, card_of, prominence
from roomtone_hub.web.dashboard.music import MusicViews, music_routes
from roomtone_hub.web.satellites import SatelliteInfo

Plotted = Literal["temperature", "humidity"]
Percent = Annotated[int, Field(strict=True, ge=1, le=100)]

PLOTTED: tuple[Plotted, ...] = ("temperature", "humidity")
CARDS_KEPT = 8192
DEGREES = {"metric": "°C", "imperial": "°F"}


class Period(NamedTuple):
    length_s: int
    step_s: int


PERIODS = {
    "day": Period(DAY_S, 900),
    "week": Period(7 * DAY_S, 3600),
    "month": Period(30 * DAY_S, 4 * 3600),
    "year": Period(365 * DAY_S, DAY_S),
}


class LightChange(Section):
    id: str
    on: Annotated[bool, Field(strict=True)] = True
    percent: Percent | None = None


class DeviceCommand(Section):
    id: str
    command: str
    value: Value | None = None


class VolumeChange(Section):
    room: Room
    percent: Percent | None = None
    muted: Annotated[bool, Field(strict=True)] = False


@dataclass
class RoomViews:
    house: House
    switchboard: Switchboard
    readings: Readings
    queues: MusicViews
    units: Literal["metric", "imperial"]
    # An open tab has every device looked at four times a second, and few of them have changed.
    _card_of: Callable[[Device, State], Card] = field(
        default_factory=lambda: lru_cache(CARDS_KEPT)(card_of), init=False
    )

    def devices(self) -> dict[str, list[Card]]:
        """All but the lights, by room. Every room is there, so that one can be seen to empty."""
        cards: dict[str, list[Card]] = {room: [] for room in (*self.house.rooms, "")}
        for one in self.house.devices:
            if one.kind is not Kind.LIGHT:
                cards.setdefault(one.room, []).append(self._card_of(one, self.house.state(one)))
        return {room: sorted(some, key=prominence) for room, some in cards.items()}

    def now(self, satellites: Sequence[SatelliteInfo]) -> list[dict[str, object]]:
        sensed = {each: self.readings.by_room(each) for each in (*PLOTTED, "presence")}
        lights: dict[str, list[dict[str, object]]] = {}
        for light in self.house.lights:
            lights.setdefault(light.room, []).append(self._light(light))
        playing = {
            name: {"title": one.title or one.album, "artist": one.artist, "paused": one.paused}
            for one in self.queues.music.playing()
            for name in one.rooms
        }
        names = {*self.house.rooms, *lights, *playing, *(one.room for one in satellites)}
        names.update(*sensed.values(), (one.room for one in self.house.devices))

        def room(name: str) -> dict[str, object]:
            volume, presence = self.switchboard.volume(name), sensed["presence"].get(name)
            climate = {
                quantity: {
                    "value": self._in_house_units(quantity, reading.value),
                    "unit": self.unit(quantity),
                    "stale": reading.stale,
                }
                for quantity in PLOTTED
                if (reading := sensed[quantity].get(name))
            }
            return {
                "name": name,
                "state": self._state(name, [one for one in satellites if one.room == name]),
                "climate": climate,
                "occupied": bool(presence.value) if presence and not presence.stale else None,
                "lights": lights.get(name, []),
                "playing": playing.get(name),
                "volume": volume and {"percent": volume.percent, "muted": volume.muted},
            }

        # Devices that are in no room come last, under an empty name.
        return [room(name) for name in sorted(names, key=lambda name: (not name, name))]

    def _state(self, room: str, satellites: Sequence[SatelliteInfo]) -> str | None:
        if not satellites:
            return None
        if not (online := [one for one in satellites if one.online]):
            return "offline"
        activity = self.switchboard.activity(room)
        return "muted" if activity == "idle" and all(one.muted for one in online) else activity

    def _light(self, light: Device) -> dict[str, object]:
        state = self.house.state(light)
        return {
            "id": light.id,
            "name": light.name,
            "on": state.on,
            "percent": state.percent if Ability.LEVEL in light.abilities else None,
            "reachable": state.reachable,
        }

    def unit(self, quantity: Plotted) -> str:
        return DEGREES[self.units] if quantity == "temperature" else "%"

    def _in_house_units(self, quantity: Plotted, metric: float) -> float:
        unit = UNITS[self.units][quantity]
        return round(metric * unit.scale + unit.offset, unit.decimals)


def room_routes(
    views: RoomViews, responder: Responder, traces: Traces, now: Callable[[], datetime]
) -> APIRouter:
    routes, switchboard = APIRouter(), views.switchboard

    async def take(step: Step, asker: Asker) -> Trace:
        """By the path of a spoken command, so that approval and the trace are the same."""
        room = asker.room or ""
        plan = Plan(
            "", room, (step,), Completeness.CLOSED, DASHBOARD, "a control on the page was used"
        )
        trace = Trace(now(), room, DASHBOARD)
        try:
            await responder.carry_out(plan.asked_by(asker), trace)
        finally:
            traces.add_soon(trace)
        return trace

    @routes.get("/plots/{quantity}")
    async def plot(
        quantity: Plotted,
        period: Literal["day", "week", "month", "year"] = "day",
        room: Room | None = None,
    ) -> Response:
        """Give each room's lowest, highest and mean over a period, in the house's units."""
        length_s, step_s = PERIODS[period]
        until = int(now().timestamp())
        starts = range((until - length_s) // step_s * step_s, until + 1, step_s)
        unit = UNITS[views.units][quantity]
        rooms = {
            name: [
                (start, *(round(each * unit.scale + unit.offset, 2) for each in summary[:3]))
                for start, summary in sorted(series.items())
            ]
            for name, series in (await views.readings.series(quantity, starts, room)).items()
        }
        axes = {"since": starts.start, "until": until, "step_s": step_s}
        body = axes | {"unit": views.unit(quantity), "rooms": rooms}
        return Response(to_json(body), media_type="application/json")

    @routes.post("/lights")
    async def change_light(change: LightChange) -> dict[str, object]:
        """Switch or dim a light. It may wait for approval."""
        light = next((one for one in views.house.lights if one.id == change.id), None)
        if not light:
            raise HTTPException(404, "That light is no longer in the house.")
        step = step_to_switch(light, change.on, change.percent)
        # Each light is a place of its own, so a press never answers or withdraws another question.
        return vars(await take(step, Asker(light.room or None, DASHBOARD, light.id)))

    @routes.post("/device-commands")
    async def command_device(order: DeviceCommand) -> dict[str, object]:
        """Give a device one of the commands that `/devices` lists. It may wait for approval."""
        if not (found := views.house.find([order.id])):
            raise HTTPException(404, "That device is no longer in the house.")
        device = found[0]
        try:
            step = command_step(order.command, found, order.value)
        except BadCommand as why:
            raise HTTPException(422, f"{device.name}: {why}.") from None
        if device.kind is Kind.LIGHT:
            step = step_to_switch(device, order.command == "on", None)
        return vars(await take(step, Asker(device.room or None, DASHBOARD, device.id)))

    @routes.post("/volume", status_code=204)
    async def change_volume(change: VolumeChange) -> None:
        """Set a room's volume, or mute it."""
        if not switchboard.volume(change.room):
            raise HTTPException(409, f"The {change.room} has no speaker connected.")
        await switchboard.set_volume(change.room, change.percent, change.muted)

    routes.include_router(music_routes(views.queues, take))
    return routes
