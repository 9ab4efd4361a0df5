"""One more name for a room or a device, in whichever entry of the config is its own."""

from roomtone_hub.home.house import House
from roomtone_hub.settings.change import Change, Edit
from roomtone_hub.settings.edits import shown
from roomtone_hub.settings.refusals import Refused
from roomtone_hub.support.words import name_key


def adding_alias(text: str, house: House, alias: str, room: str, device: str | None) -> Change:
    room = house.room_called(room)
    if device:
        named = [one for one in house.devices if name_key(one.name) == name_key(device)]
        if not (found := [one for one in named if room in ("", one.room)]):
            raise Refused(f'There is no device "{device}"{f" in the {room}" * bool(room)}.')
        key, identity = "device", {"name": found[0].name} | ({"room": room} if room else {})
    elif room in house.rooms:
        key, identity = "room", {"name": room}
    else:
        raise Refused(f'There is no room "{room}". The rooms are {", ".join(house.rooms)}.')
    summary = f"{identity['name']} is also “{alias}”"
    for entry in shown(text)[key]:
        if all(
            name_key(entry.get(one, "")) == name_key(identity.get(one, ""))
            for one in ("name", "room")
        ):
            aliases = entry.get("aliases", [])
            is_new = name_key(alias) not in map(name_key, aliases)
            return Change(summary, [Edit(key, {"aliases": aliases + [alias] * is_new}, entry)])
    return Change(summary, [Edit(key, identity | {"aliases": [alias]})])
