"""The rooms of the house, its lights, and the state that each light was last known to be in.

`rooms` and `lights` are replaced, never changed in place, so any thread may read them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol


def room_name(name: str) -> str:
    """The one spelling under which a room is known."""
    return " ".join(name.lower().split())


@dataclass(frozen=True)
class Light:
    name: str
    room: str

    @property
    def id(self) -> str:
        """Two rooms may each have a light of the same name."""
        return f"{self.room}/{self.name}"


@dataclass(frozen=True)
class LightState:
    on: bool = False
    percent: int = 100  # kept while off, as the level to come back at


class LightConnector(Protocol):
    async def apply(self, light: Light, state: LightState) -> None:
        """Return once the light is in that state. Raise if it cannot be."""


class _Placed(Protocol):
    @property
    def room(self) -> str: ...


class _Named(_Placed, Protocol):
    @property
    def name(self) -> str: ...


class _Config(Protocol):
    @property
    def satellite(self) -> Sequence[_Placed]: ...

    @property
    def virtual_light(self) -> Sequence[_Named]: ...


class House:
    """With no connector the lights are virtual: their state here is all there is to them."""

    def __init__(
        self,
        rooms: Iterable[str] = (),
        lights: Iterable[Light] = (),
        connector: LightConnector | None = None,
    ) -> None:
        self.lights = tuple(dict.fromkeys(Light(one.name, room_name(one.room)) for one in lights))
        lit_rooms = (light.room for light in self.lights)
        self.rooms = tuple(dict.fromkeys([*map(room_name, rooms), *lit_rooms]))
        self._connector = connector
        self._states = dict.fromkeys(self.lights, LightState())

    @classmethod
    def from_config(cls, config: _Config) -> "House":
        lights = [Light(light.name, light.room) for light in config.virtual_light]
        return cls([satellite.room for satellite in config.satellite], lights)

    def add_room(self, name: str) -> None:
        if room_name(name) not in self.rooms:
            self.rooms = (*self.rooms, room_name(name))

    def names(self) -> list[str]:
        """What people call the rooms and devices, rooms first."""
        return list(dict.fromkeys([*self.rooms, *(light.name for light in self.lights)]))

    def state(self, light: Light) -> LightState:
        return self._states[light]

    def state_of(self, name: str, room: str | None = None) -> LightState:
        """The state of the light of that name. Give the room if several share the name."""
        for light in self.lights:
            if light.name.lower() == name.lower() and light.room == room_name(room or light.room):
                return self._states[light]
        raise KeyError(name)

    async def switch(self, light: Light, state: LightState) -> None:
        if self._connector:
            await self._connector.apply(light, state)
        self._states[light] = state
