"""The one mapping from Home Assistant's intents to our steps, for every language.

It only fills in slots. The skills interpret them, as they do those of their own sentences.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from roomtone_hub.actions.skill import skill_id
from roomtone_hub.app.intents.house import Home, TodoList, domain_of, is_of_class
from roomtone_hub.app.intents.sentences import Recognised
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.language.free_text import written_words
from roomtone_hub.language.numbers import UNIT_SECONDS
from roomtone_hub.language.patterns import MatchAttempt, Reader, Slot
from roomtone_hub.music.names import music_words
from roomtone_hub.skills.status.targets import SENSORS
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.device_steps import (
    BadCommand,
    command_step,
    query_step,
    relative_step,
)
from roomtone_hub.understanding.plan import STOP, Step

WHITE_KELVIN = 4000
# What "on" and "off" are for a domain, where they are not just that.
_SWITCHING = {
    "lock": ("lock", "unlock"),
    "cover": ("open", "close"),
    "valve": ("open", "close"),
    "scene": ("activate", "off"),
}
_OUR_STATES = {"not_home": "away", "opening": "open", "closing": "closed"}
_QUANTIFIERS = ("any", "all", "which", "how_many")  # as in the names of the responses


class Misfit(Exception):
    """This reading of the words is none: the thing named is not of the sentence's domain."""


class Refused(Exception):
    """The words are understood, and the house cannot do it. The argument is the error's name."""


@dataclass(frozen=True)
class Command:
    """A recognised sentence, and the house in which it was said."""

    said: Recognised
    here: str
    home: Home

    @property
    def values(self) -> Mapping[str, Any]:
        return self.said.values

    def rooms(self) -> tuple[str, ...]:
        """Those that were named."""
        if isinstance(area := self.values.get("area"), str):  # from a list of usual rooms
            if (room := self.home.house.room_called(area)) not in self.home.house.rooms:
                raise Refused("no_area")
            return (room,)
        places = (*self.values.get("area", ()), *self.values.get("floor", ()))
        return tuple(room for place in places for room in place.rooms)

    def named(self) -> list[Any]:
        domains = self.said.block.domains
        things = [one for one in self.values["name"] if not domains or domain_of(one) in domains]
        if not things:
            raise Misfit
        return things

    def devices(self, domain: str = "", or_the_only: bool = False) -> list[Device]:
        """`or_the_only`: a house's one thermostat or vacuum is meant from any room."""
        values, rooms = self.values, self.rooms()
        if "name" in values:
            found = [one for one in self.named() if not isinstance(one, TodoList)]
        else:
            found = self._all_of(values.get("domain", domain))
        nearby = [one for one in found if one.room == self.here]
        if rooms:
            found = [one for one in found if one.room in rooms]
        elif "name" in values or (
            self.said.block.is_here and not (or_the_only and len(found) == 1)
        ):
            found = nearby or found if "name" in values else nearby
        if not found:
            what = "entity" if "name" in values else "domain"
            where = "_in_floor" if "floor" in values else "_in_area" if "area" in values else ""
            raise Refused(f"no_{what}{where}")
        if "name" in values and len({one.room for one in found}) > 1:
            raise Refused("duplicate_entities")
        return found

    def the_one(self, domain: str) -> list[Device]:
        if len(found := self.devices(domain, or_the_only=True)) > 1 and not self.rooms():
            found = [one for one in found if one.room == self.here]
            if not found:
                raise Refused("duplicate_targets")
        return found

    def seconds(self, prefix: str = "") -> int | None:
        said = {size: self.values.get(f"{prefix}{unit}s", 0) for unit, size in UNIT_SECONDS.items()}
        return round(sum(size * float(count) for size, count in said.items())) or None

    def step(self, intent: str, about: str | None = None, /, **slots: object) -> Step:
        said = tuple(Slot(name, one) for name, one in slots.items() if one not in (None, ()))
        return self.interpreted(Step(intent, about=about, slots=said))

    def interpreted(self, draft: Step) -> Step:
        return self.home.skills[skill_id(draft)].interpret(draft, self.here)[0]

    def step_in_rooms(self, intent: str, about: str | None = None, /, **slots: object) -> Step:
        rooms = tuple(Slot("room", (room,)) for room in self.rooms())
        said = tuple(Slot(name, one) for name, one in slots.items() if one is not None)
        return self.interpreted(Step(intent, about=about, slots=rooms + said))

    def _all_of(self, domain: str) -> list[Device]:
        found = [one for one in self.home.house.devices if domain_of(one) == domain]
        if classes := self.values.get("device_class"):
            written = self.said.written.get("device_class", "")
            return [one for one in found if is_of_class(one, classes, written)]
        return found


def step_for(command: Command) -> Step:
    """Raises `Misfit` or `Refused`."""
    try:
        return INTENTS[command.said.block.intent](command)
    except BadCommand:
        raise Refused("feature_not_supported") from None


def _lights(command: Command, intent: str, about: str | None = None, **slots: object) -> Step:
    lights = command.devices("light")
    if "name" in command.values:
        return command.step(intent, about, **{"light": tuple(lights), "all": True} | slots)
    if not command.rooms() and not command.said.block.is_here:
        return command.step(intent, about, noun=True, everywhere=True, **slots)
    rooms = tuple(dict.fromkeys(light.room for light in lights))
    return command.step(intent, about, noun=True, room=rooms, **slots)


def _switch(on: bool, command: Command) -> Step:
    devices = command.devices()
    domain = domain_of(devices[0])
    if domain == "light":
        return _lights(command, "lights.on" if on else "lights.off")
    verb = _SWITCHING.get(domain, ("on", "off"))[not on]
    return command_step(verb, [one for one in devices if domain_of(one) == domain])


def _set_light(command: Command) -> Step:
    values = command.values
    colour, kelvin = values.get("color"), values.get("temperature")
    if colour == "white":
        colour, kelvin = None, WHITE_KELVIN
    if colour and colour not in command.home.skills["lights"].wording.data["colours"]:
        raise Refused("feature_not_supported")
    return _lights(
        command, "lights.set", percent=values.get("brightness"), colour=colour, white=kelvin
    )


def _get_state(command: Command) -> Step:
    devices, state = command.devices(), command.values.get("state")
    asks = next((one for one in _QUANTIFIERS if one in command.said.block.response), None)
    quantifier = {"all": asks.replace("how_many", "which")} if asks else {}
    if devices[0].kind is Kind.LIGHT:
        about = "count" if asks == "how_many" else None
        return _lights(command, "lights.query", about, state=state, **quantifier)
    if devices[0].kind in SENSORS:
        return command.step("status.query", device=tuple(devices), state=state, **quantifier)
    if devices[0].kind is Kind.CONTACT and state:
        state = "open" if state == "on" else "closed"
    value = _OUR_STATES.get(state, state) if state else None
    return query_step(devices, value=value, quantifier=quantifier.get("all"))


def _get_temperature(command: Command) -> Step:
    try:
        return query_step(command.the_one("climate"), "measured")
    except Refused:
        if "name" in command.values:
            raise
        return command.step_in_rooms("sensor.query", "temperature")


def _device(verb: str, domain: str, slot: str, command: Command) -> Step:
    return command_step(verb, command.devices(domain), command.values.get(slot))


def _appliance(verb: str, domain: str, slot: str, command: Command) -> Step:
    return command_step(verb, command.the_one(domain), command.values.get(slot))


def _clean(command: Command) -> Step:
    """The area is the one to clean, and not where the vacuum stands."""
    values = {key: one for key, one in command.values.items() if key != "area"}
    block = replace(command.said.block, is_here=False)
    anywhere = replace(command, said=command.said._replace(values=values, block=block))
    room, *_ = (*command.rooms(), command.here)
    return command_step("clean", anywhere.the_one("vacuum"), room)


def _players(command: Command, needs_music: bool) -> Sequence[Device]:
    """None, if the words are for the hub's own music and speakers."""
    if "name" in command.values:
        return command.devices()
    rooms = command.rooms() or (command.here,)
    playing = () if command.home.music.is_dry else command.home.music.playing()
    if not needs_music or any(set(one.rooms) & set(rooms) for one in playing):
        return ()
    there = [one for one in command.home.house.devices if one.kind is Kind.MEDIA_PLAYER]
    there = [one for one in there if one.room in rooms]
    return [one for one in there if command.home.house.state(one).on] or there


def _transport(verb: str, intent: str, command: Command) -> Step:
    if players := _players(command, needs_music=intent.startswith("music")):
        return command_step(verb, players)
    return command.step_in_rooms(intent)


def _set_volume(command: Command) -> Step:
    level = command.values["volume_level"]
    if players := _players(command, needs_music=False):
        return command_step("volume", players, level)
    return command.step_in_rooms("volume.set", target=level, percent=True)


def _change_volume(command: Command) -> Step:
    change = command.values["volume_step"]
    up, by = (change == "up", None) if isinstance(change, str) else (change > 0, abs(change))
    if players := _players(command, needs_music=False):
        return relative_step("volume", players, up, by)
    return command.step_in_rooms("volume.up" if up else "volume.down", amount=by, percent=True)


def _play(command: Command) -> Step:
    music, title = command.home.skills["music"], str(command.values["search_query"])
    is_a_remark = music_words(music.language).patterns["remark"].search(title)
    if is_a_remark or (music.wording.is_own and not _takes(music.readers()["title"], title)):
        raise Misfit  # the skill knows that chess is no music
    if _players(command, needs_music=False):
        raise Refused("feature_not_supported")
    return command.step_in_rooms("music.play", words=title)


def _takes(reader: Reader, text: str) -> bool:
    words = written_words(text)
    return any(found.end == len(words) for found in reader(MatchAttempt(words), 0))


def _timer(intent: str, command: Command, **more: object) -> Step:
    name, timers = command.values.get("name"), command.home.skills["timer"]
    if name and timers.wording.is_own and not _takes(timers.readers()["name"], name):
        raise Misfit  # "wie sieht es mit dem Timer aus" names no timer
    return command.step(
        intent,
        seconds=command.seconds(),
        length=command.seconds("start_"),
        name=name and name.lower(),
        room=command.rooms(),
        **more,
    )


def _list(intent: str, command: Command) -> Step:
    lists, item = command.home.skills["list"], str(command.values["item"])
    small = lists.language.never_names - {*lists.wording.data["items"]["articles"].split()}
    if lists.wording.is_own and small.intersection(split_words(item)[:1]):
        raise Misfit  # with the verb last, the item would take in the "shall I" of a question
    default = lists.wording.data["names"]["default"]
    name = command.named()[0].name if "name" in command.values else default
    return command.step(intent, item=item, name=name)


def _broadcast(command: Command) -> Step:
    announce, message = command.home.skills["announce"], str(command.values["message"])
    if announce.wording.is_own and not _takes(announce.readers()["message"], message):
        raise Misfit  # "sag allen nicht, dass ..." is to be kept from them
    return command.step("announce", message=message)


def _weather(command: Command) -> Step:
    place = command.said.written.get("name")
    if place and not isinstance(command.values["name"], str):
        raise Misfit
    return command.step("weather.query", place=place)


def _each(
    mapped: Callable[..., Step], arguments: Mapping[str, Iterable[object]]
) -> dict[str, Callable[[Command], Step]]:
    return {intent: partial(mapped, *some) for intent, some in arguments.items()}


INTENTS: dict[str, Callable[[Command], Step]] = {
    **_each(_switch, {"HassTurnOn": [True], "HassTurnOff": [False]}),
    "HassLightSet": _set_light,
    "HassGetState": _get_state,
    "HassClimateGetTemperature": _get_temperature,
    **_each(
        _device,
        {
            "HassSetPosition": ["set", "cover", "position"],
            "HassFanSetSpeed": ["speed", "fan", "percentage"],
        },
    ),
    **_each(
        _appliance,
        {
            "HassClimateSetTemperature": ["set", "climate", "temperature"],
            "HassClimateSetFanMode": ["fan_mode", "climate", "fan_mode"],
            "HassVacuumStart": ["start", "vacuum", ""],
            "HassVacuumReturnToBase": ["dock", "vacuum", ""],
            "HassLawnMowerStartMowing": ["start", "lawn_mower", ""],
            "HassLawnMowerDock": ["dock", "lawn_mower", ""],
        },
    ),
    "HassVacuumCleanArea": _clean,
    **_each(
        _transport,
        {
            "HassMediaPause": ["pause", "music.pause"],
            "HassMediaUnpause": ["play", "music.resume"],
            "HassMediaNext": ["next", "music.next"],
            "HassMediaPrevious": ["previous", "music.previous"],
            "HassMediaPlayerMute": ["mute", "volume.mute"],
            "HassMediaPlayerUnmute": ["unmute", "volume.unmute"],
        },
    ),
    "HassSetVolume": _set_volume,
    "HassSetVolumeRelative": _change_volume,
    "HassMediaSearchAndPlay": _play,
    **_each(
        _timer,
        {
            "HassStartTimer": ["timer.set"],
            "HassCancelTimer": ["timer.cancel"],
            "HassPauseTimer": ["timer.pause"],
            "HassUnpauseTimer": ["timer.resume"],
            "HassIncreaseTimer": ["timer.add"],
            "HassDecreaseTimer": ["timer.subtract"],
            "HassTimerStatus": ["timer.query"],
        },
    ),
    "HassCancelAllTimers": partial(_timer, "timer.cancel", all=True),
    **_each(
        _list,
        {
            "HassListAddItem": ["list.add"],
            "HassShoppingListAddItem": ["list.add"],
            "HassListRemoveItem": ["list.remove"],
            "HassListCompleteItem": ["list.remove"],
            "HassShoppingListCompleteItem": ["list.remove"],
        },
    ),
    "HassGetCurrentTime": lambda command: command.step("clock.query", "time"),
    "HassGetCurrentDate": lambda command: command.step("clock.query", "date"),
    "HassGetWeather": _weather,
    "HassBroadcast": _broadcast,
    "HassNevermind": lambda command: command.step(STOP),
}
