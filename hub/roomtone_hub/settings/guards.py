"""What a change would let people do that they could not before. That needs the PIN."""

import asyncio
import math
from collections.abc import Iterator

from roomtone_hub.actions.pin import Pin
from roomtone_hub.config import Config
from roomtone_hub.home.guards import GUARD_KEYS, unused
from roomtone_hub.home.house import House
from roomtone_hub.settings.refusals import NeedsPin, WrongPin
from roomtone_hub.support.words import name_key


def lifted_guards(before: Config, after: Config) -> Iterator[str]:
    """Call it on a thread. Each is worded to follow "This"."""
    held, allowed = _held(after), _allowed(before)
    yield from (why for key, why in _held(before).items() if key not in held)
    yield from (why for key, why in _allowed(after).items() if key not in allowed)
    owners = _owners(after)
    for account, (name, person) in _owners(before).items():
        if person and owners.get(account, (name, person))[1] != person:
            yield f"opens {name} to someone other than {person}"
    # A device may also be guarded by an earlier name, as a member, or in place of a lost one.
    earlier = {one.id: one for one in House.from_config(before).devices}
    devices = House.from_config(after).devices
    # Either key overrides those, so one that waits for a device could lift them when it comes.
    for one in unused(devices, [one for one in after.device if one not in before.device]):
        if one.model_fields_set & GUARD_KEYS and not one.door:
            yield f"may lift a guard from {one.name}"
    for device in devices:
        if (was := earlier.get(device.id)) and (
            was.is_a_way_in > device.is_a_way_in
            or bool(was.may_be_door) > bool(device.may_be_door or device.is_a_way_in)
            or was.confirm > device.confirm
            or was.may_open < device.may_open
        ):
            yield f"lifts a guard from {device.name}"


def _held(config: Config) -> dict[object, str]:
    held: dict[object, str] = {
        (key, name_key(one.name), one.room): f"lifts a guard from {one.name}"
        for one in config.device
        for key in ("door", "confirm")
        if getattr(one, key)
    }
    children = (one.name for one in config.person if one.child)
    return held | {name_key(name): f"gives {name} an adult's rights" for name in children}


def _allowed(config: Config) -> dict[object, str]:
    allowed: dict[object, str] = {
        (name_key(one.name), one.room): f"lets {one.name} be opened"
        for one in config.device
        if one.may_open
    }
    for room in (one.name for one in config.room if one.drop_in):
        allowed[room] = f"lets calls open in the {room} with nobody answering"
    for contact in config.contact:
        allowed[contact.address] = f"lets mail be sent to {contact.address}"
    if config.https:
        allowed[None] = "serves the page to the home network"
    return allowed


def _owners(config: Config) -> dict[object, tuple[str, str | None]]:
    """The name and the person of each calendar and mailbox, by where it is."""
    owners: dict[object, tuple[str, str | None]] = {
        (one.url, one.caldav and one.name, one.entity): (one.name, one.person)
        for one in config.calendar
    }
    return owners | {(one.address, one.folder): (one.name, one.person) for one in config.mailbox}


async def require_pin(pin: Pin, offered: str, reason: str) -> None:
    """A wrong one counts as it does at a door. A house with no PIN has none to give."""
    if not (stored := await asyncio.to_thread(pin.file.read)):
        return
    if stored.is_exposed:
        raise WrongPin("The PIN may have been guessed. Set a new one with `roomtone pin`.")
    if not offered:
        raise NeedsPin(f"This {reason}, so it needs the present PIN.")
    if await pin.accepts(offered):
        return
    if wait_s := await pin.wait_s():
        raise WrongPin(f"Too many wrong PINs. Try again in {math.ceil(wait_s / 60)} min.")
    raise WrongPin("That is not the PIN. If it is lost, set a new one with `roomtone pin`.")
