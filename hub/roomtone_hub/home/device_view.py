"""A device and how it stands, as other programs are shown it."""

from dataclasses import dataclass

from roomtone_hub.home.devices import Device
from roomtone_hub.home.house import House
from roomtone_hub.home.kinds import Value, commands_of, kind_of


@dataclass(frozen=True)
class DeviceView:
    id: str
    name: str
    room: str
    kind: str
    commands: list[str]
    reachable: bool
    states: dict[str, Value | None]  # None for one that is not known
    unit: str  # of its `value`

    @classmethod
    def of(cls, device: Device, house: House) -> "DeviceView":
        kind, state = kind_of(device), house.state(device)
        is_known = state.reachable and state.certain
        states = {name: state.read(name) if is_known else None for name in kind.states}
        commands = list(commands_of(device))
        where = (device.id, device.name, device.room)
        return cls(*where, kind.name, commands, state.reachable, states, device.unit)
