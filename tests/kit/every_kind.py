"""A house with a device of every kind, and one of a kind that a plug-in might bring."""

import json

from roomtone import Command, Device, DeviceKind, State
from roomtone_hub.home.devices import Kind
from tests.kit.quiet_hub import EMPTY_HOUSE

FEEDER = DeviceKind(
    "feeder",
    commands={"dispense": Command(), "portion": Command(takes="number", range=(5, 100, 5))},
    readings=("stock",),
    on_off=(),
)
ROOMS = ("attic", "bedroom", "garden", "kitchen", "landing", "office")
_EXTRA = {Kind.SELECT: 'options = ["Soft", "Firm"]'}


def name_of(kind):
    return f"Spare {kind.value.replace('_', ' ').title()}"


def every_kind(house=EMPTY_HOUSE):
    """The porch has only a lock. No room has more than fits on its card."""
    others = [kind for kind in Kind if kind is not Kind.LOCK]
    rooms = {Kind.LOCK: "porch"} | {kind: ROOMS[at % len(ROOMS)] for at, kind in enumerate(others)}
    return house + "".join(
        f"\n[[virtual_device]]\nname = {json.dumps(name_of(kind))}\nroom = '{room}'\n"
        f"kind = '{kind.value}'\n{_EXTRA.get(kind, '')}\n"
        + "may_open = true\n"
        * (kind in (Kind.LOCK, Kind.DOOR, Kind.ALARM))
        for kind, room in rooms.items()
    )


def add_feeder(house):
    feeder = Device("Cat Feeder", "pantry", FEEDER, source="pets", address="1", unit="g")
    house.take_devices("pets", [feeder])
    house.report(feeder, State(values={"portion": 20, "stock": 500}))
