"""Which devices the `door` and `confirm` settings hold back (docs/reference/config.md).

A guard that fits no device fails closed: it holds back all that it may have been meant for.
"""

from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz import fuzz

from roomtone_hub.config import DeviceSettings
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.kinds import kind_of
from roomtone_hub.support.words import name_key, split_words

GUARD_KEYS = frozenset({"door", "confirm"})
MAY_BE_DOORS = (Kind.SWITCH, Kind.COVER, Kind.LIGHT)  # many relays and plugs pass for lights
ALIKE_PERCENT = 75


def with_settings(
    devices: Sequence[Device], settings: Sequence[DeviceSettings], lost: Sequence[DeviceSettings]
) -> list[Device]:
    """`lost` are the guards that fit no device."""
    settled = [_with_settings(one, settings, lost) for one in devices]
    has_a_door = any(one.is_a_way_in and not one.is_opaque for one in settled)
    return _guarded_as_their_members(
        [
            replace(one, moves_a_door=True) if one.is_opaque and has_a_door else one
            for one in settled
        ]
    )


def unused(devices: Sequence[Device], settings: Sequence[DeviceSettings]) -> list[DeviceSettings]:
    """Those that fit no device, not even by a name that it had earlier."""
    names = [name for one in devices for name in ((one.name, one.room), *one.guarded_as)]
    return [one for one in settings if not any(one.is_for(*name) for name in names)]


def guards_of(name: str, room: str, settings: Sequence[DeviceSettings]) -> list[DeviceSettings]:
    """Only what holds a device back, and nothing that allows more."""
    return [
        DeviceSettings(name=one.name, door=one.door, confirm=one.confirm)
        for one in settings
        if (one.door or one.confirm) and one.is_for(name, room)
    ]


def _with_settings(
    device: Device, settings: Sequence[DeviceSettings], lost: Sequence[DeviceSettings]
) -> Device:
    own = [one for one in settings if one.is_for(device.name, device.room)]
    if not any(one.model_fields_set & GUARD_KEYS for one in own):
        own += [one for name in device.guarded_as for one in guards_of(*name, settings)]
        for guard in (one for one in lost if _may_be_meant(device, one)):
            device = replace(device, confirm=device.confirm or guard.confirm)
            if guard.door and _may_move_one(device):
                device = replace(device, may_be_door=guard.name)
    for one in own:
        if device.is_opaque and "door" in one.model_fields_set:  # the owner knows what it does
            device = replace(device, is_opaque=False, moves_a_door=one.door)
        device = replace(
            device,
            kind=Kind.DOOR if one.door and device.kind in MAY_BE_DOORS else device.kind,
            moves_a_door=device.moves_a_door
            or (one.door and _may_move_one(device) and device.kind not in MAY_BE_DOORS),
            aliases=(*device.aliases, *one.aliases),
            may_open=device.may_open or one.may_open,
            confirm=device.confirm or one.confirm,
        )
    return device


def _may_move_one(device: Device) -> bool:
    kind = kind_of(device)
    return bool(kind.commands) and not kind.is_a_way_in


def _may_be_meant(device: Device, guard: DeviceSettings) -> bool:
    """A relay may have any name. The house's lamps need not all stay dark for that."""
    if device.kind in (Kind.SWITCH, Kind.COVER, Kind.BUTTON, Kind.SCRIPT):
        return True
    names = (device.name, device.room, *device.aliases)
    return (guard.room is not None and name_key(guard.room) == name_key(device.room)) or any(
        fuzz.ratio(ours, theirs) >= ALIKE_PERCENT
        for ours in _parts(guard.name)
        for name in names
        for theirs in _parts(name)
    )


def _parts(name: str) -> list[str]:
    return [name_key(name), *split_words(name)]


def _guarded_as_their_members(devices: Sequence[Device]) -> list[Device]:
    """A scene or a group is no way round the settings of a device that it holds."""
    by_address = {(one.source, one.address or one.name): one for one in devices}

    def guarded(group: Device) -> Device:
        keys = ((group.source, one) for one in (*group.members, *dict(group.levels)))
        held = [by_address[key] for key in keys if key in by_address]
        return replace(
            group,
            moves_a_door=group.moves_a_door or any(one.is_a_way_in for one in held),
            confirm=any(one.confirm for one in (group, *held)),
            may_be_door=max(one.may_be_door for one in (group, *held)),
        )

    return [guarded(one) if one.members or one.levels else one for one in devices]
