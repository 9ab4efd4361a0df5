"""Home Assistant's own tests of its sentences, scored strictly: intent, targets and values.

DIR is one language's folder under tests/ in github.com/OHF-Voice/intents. The house is each
file's fixtures. Those name only what a sentence names, so every area also gets a light, a fan, a
thermostat and so on, and there is an area that is never named: a wrong target then shows.
"""

import asyncio
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory
from time import process_time
from typing import Annotated, Any

import hassil
import typer
import yaml
from home_assistant_intents import get_intents

from benchmarks.report import report
from roomtone_hub.app.responder import build_responder, dry_services
from roomtone_hub.config import Config
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.home.layout import Floor, Room
from roomtone_hub.language.language import load_language
from roomtone_hub.support.words import name_key
from roomtone_hub.turn.responder import Responder
from roomtone_hub.understanding.device_steps import argument_of
from roomtone_hub.understanding.plan import Step
from roomtone_models.embeddings import embedder_if_possible

NOW = datetime.fromisoformat("2027-03-10T15:00:00+00:00")
HERE, ELSEWHERE = "qaz", "qix"
DOORS = ("door", "garage", "gate", "window")
COVERS = ("awning", "blind", "curtain", "shade", "shutter", *DOORS)
FURNITURE = ("light", "fan", "switch", "lock", "climate", "person")
KINDS = {"input_boolean": "switch", "lawn_mower": "mower", "input_button": "button"}

# The intents that may stand for each, the domain that it is about, and the slot with its value.
DEVICE_INTENTS = {
    "HassTurnOn": ("lights.on scene.activate device.on .open .lock .start .press", "", ""),
    "HassTurnOff": ("lights.off device.off .close .unlock", "", ""),
    "HassLightSet": ("lights.set", "light", "brightness"),
    "HassGetState": ("lights.query device.query status.query", "", ""),
    "HassClimateGetTemperature": ("device.query sensor.query", "climate", ""),
    "HassClimateSetTemperature": ("device.set", "climate", "temperature"),
    "HassClimateSetFanMode": ("device.fan_mode", "climate", "fan_mode"),
    "HassSetPosition": ("device.set", "cover", "position"),
    "HassFanSetSpeed": ("device.speed", "fan", "percentage"),
    "HassVacuumStart": ("device.start", "vacuum", ""),
    "HassVacuumReturnToBase": ("device.dock", "vacuum", ""),
    "HassLawnMowerStartMowing": ("device.start", "lawn_mower", ""),
    "HassLawnMowerDock": ("device.dock", "lawn_mower", ""),
}
# For the hub's own speakers, and for a player that is named.
MEDIA_INTENTS = {
    "HassMediaPause": ("music.pause", "device.pause"),
    "HassMediaUnpause": ("music.resume", "device.play"),
    "HassMediaNext": ("music.next", "device.next"),
    "HassMediaPrevious": ("music.previous", "device.previous"),
    "HassMediaPlayerMute": ("volume.mute", "device.mute"),
    "HassMediaPlayerUnmute": ("volume.unmute", "device.unmute"),
    "HassSetVolume": ("volume.set", "device.volume"),
    "HassSetVolumeRelative": ("volume.{way}", "device.{way}"),
}
TIMER_INTENTS = {
    "HassStartTimer": "timer.set",
    "HassCancelTimer": "timer.cancel",
    "HassCancelAllTimers": "timer.cancel",
    "HassPauseTimer": "timer.pause",
    "HassUnpauseTimer": "timer.resume",
    "HassIncreaseTimer": "timer.add",
    "HassDecreaseTimer": "timer.subtract",
    "HassTimerStatus": "timer.query",
}
KIND_SLOTS = ("domain", "device_class")
SAME_STATES = {"on": "open", "off": "closed", "not_home": "away", "zu Hause": "home"}

app = typer.Typer(add_completion=False)


@dataclass
class Case:
    intent: str
    combination: str  # the name of its file, such as "name_area"
    fixtures: Mapping[str, Any]
    slots: Mapping[str, Any]  # where one is a list, any of its values will do

    def options(self, slot: str) -> list[Any]:
        value = self.slots.get(slot)
        return value if isinstance(value, list) else [value]

    def has(self, slot: str, value: object) -> bool:
        if isinstance(value, str):
            return name_key(value) in [name_key(str(one)) for one in self.options(slot)]
        return value in self.options(slot)

    def seconds(self, prefix: str = "") -> int | None:
        units = {"hours": 3600, "minutes": 60, "seconds": 1}
        return sum(size * self.slots.get(prefix + unit, 0) for unit, size in units.items()) or None

    @property
    def is_lacking(self) -> bool:
        """Chat about Home Assistant itself, and music by name on another make's player."""
        is_cast = self.intent == "HassMediaSearchAndPlay" and "name" in self.slots
        return is_cast or self.intent == "HassRespond"

    def rooms(self) -> list[Room]:
        floors = [one["name"] for one in self.fixtures.get("floors", ())]
        areas = {one["name"]: one.get("floor") for one in self.fixtures.get("areas", ())}
        areas |= {f"qu{'aeiouy'[at]}z": floor for at, floor in enumerate(floors)}
        areas |= {HERE: None, ELSEWHERE: None}
        return [Room(name.lower(), floor and Floor(floor)) for name, floor in areas.items()]

    def rooms_meant(self) -> list[str]:
        return [
            room.name
            for room in self.rooms()
            if self.has("area", room.name) or (room.floor and self.has("floor", room.floor.name))
        ]

    def devices(self) -> Iterator[tuple[str, Device]]:
        """Each with its domain."""
        usual = next(iter(self.rooms_meant()), ELSEWHERE)
        for one in self.fixtures.get("entities", ()):
            if one["domain"] not in ("todo", "weather"):
                asked = self.options("device_class")[0] if one["domain"] == "cover" else None
                its_class = one.get("attributes", {}).get("device_class") or asked or ""
                yield _device(one["name"], one.get("area", usual).lower(), one["domain"], its_class)
        if "name" in self.slots:
            return
        for at, room in enumerate(one.name for one in self.rooms()):
            yield from (_device(f"zz{at} zz{n}", room, one) for n, one in enumerate(FURNITURE))
            for n, one in enumerate(COVERS):
                yield _device(f"zy{at} zy{n}", room, "cover", one)
        for domain in {"vacuum", "lawn_mower"} - {
            one["domain"] for one in self.fixtures.get("entities", ())
        }:
            yield _device(f"zx{len(domain)}", usual, domain)

    def is_met_by(self, step: Step) -> bool:
        slots, said = self.slots, dict(step.slots)
        if "conversation_command" in slots:
            due = step.at and datetime.fromisoformat(step.at).replace(tzinfo=NOW.tzinfo)
            return bool(due and (due - NOW).total_seconds() == self.seconds())
        if step.at:
            return False
        if self.intent in DEVICE_INTENTS:
            return self._device_is_met_by(step)
        if self.intent in MEDIA_INTENTS:
            return self._media_is_met_by(step)
        if self.intent in TIMER_INTENTS:
            rooms = list(said.get("room", ()))
            if step.name and self.has(
                "area", step.name
            ):  # "the kitchen timer" is one called so or set there
                rooms, step = [step.name], Step(step.intent, seconds=step.seconds)
            return (
                (step.intent, step.seconds) == (TIMER_INTENTS[self.intent], self.seconds())
                and (rooms, said.get("length")) == (self.rooms_meant(), self.seconds("start_"))
                and self.has("name", step.name)
                and (self.intent != "HassCancelAllTimers" or "all" in said)
            )
        if "Item" in self.intent:
            intent = "list.add" if "Add" in self.intent else "list.remove"
            names = [name_key(one) for one in self.options("name") if one] or ["shopping"]
            is_that_list = {name_key(f"{step.name}{end}") for end in ("", " list")} & set(names)
            return step.intent == intent and bool(is_that_list) and self.has("item", said["item"])
        return {
            "HassGetCurrentTime": (step.intent, step.about or "time") == ("clock.query", "time"),
            "HassGetCurrentDate": (step.intent, step.about) == ("clock.query", "date"),
            "HassGetWeather": step.intent == "weather.query"
            and self.has("name", said.get("place")),
            "HassBroadcast": step.intent == "announce" and self.has("message", said.get("message")),
            "HassNevermind": step.intent == "stop",
            "HassVacuumCleanArea": step.intent == "device.clean"
            and [step.value] == (self.rooms_meant() or [HERE]),
            "HassMediaSearchAndPlay": step.intent == "music.play"
            and any(
                name_key(one) in name_key(step.name or "")
                for one in self.options("search_query")
                if one
            )
            and list(step.targets or [HERE]) == (self.rooms_meant() or [HERE]),
        }[self.intent]

    def _device_is_met_by(self, step: Step) -> bool:
        intents, domain, slot = DEVICE_INTENTS[self.intent]
        if not step.intent.endswith(tuple(intents.split())):
            return False
        if self.intent == "HassClimateGetTemperature" and not step.ids:  # a room's own sensors
            rooms = sorted((step.name or HERE).split(", "))
            return "name" not in self.slots and rooms == sorted(self.rooms_meant() or [HERE])
        if self.intent == "HassLightSet":
            shades = [(self.slots.get("color"), self.slots.get("temperature"))]
            shades += [(None, 4000)] * (self.slots.get("color") == "white")
            if (step.colour, step.kelvin) not in shades:
                return False
        if state := self.slots.get("state"):
            asked = dict(step.slots).get("state") or ""
            if step.intent == "status.query":  # it lists the classes of sensor after the state
                asked = asked.partition(" ")[0]
            usual = {"opening": "open", "closing": "closed"} | SAME_STATES
            if not self.has("state", asked) and asked != usual.get(str(state)):
                return False
        return self.has(slot, argument_of(step)) and set(step.ids) == self._ids(domain)

    def _ids(self, domain: str) -> set[str]:
        if "name" in self.slots:
            return {one.id for _, one in self.devices() if self.has("name", one.name)}
        is_house_wide = (
            self.intent == "HassGetState"
            or "all" in self.combination
            or domain in ("vacuum", "lawn_mower")
        )
        rooms = self.rooms_meant() or ([] if is_house_wide else [HERE])
        classes = {one for one in self.options("device_class") if one}
        return {
            device.id
            for its, device in self.devices()
            if (self.has("domain", its) if "domain" in self.slots else its == domain)
            and (not classes or device.device_class in classes)
            and (not rooms or device.room in rooms)
        }

    def _media_is_met_by(self, step: Step) -> bool:
        if step.intent == "stop":  # a bare "stop" is also for the music of its room
            is_bare = self.intent == "HassMediaPause" and not self.slots
            return is_bare and "halt" in dict(step.slots)
        change = self.slots.get("volume_step")
        way = change if isinstance(change, str) else "up" if (change or 0) > 0 else "down"
        amount = abs(change) if isinstance(change, int) else self.slots.get("volume_level")
        intent = MEDIA_INTENTS[self.intent][bool(step.ids)].format(way=way)
        if (step.intent, step.percent) != (intent, amount):
            return False
        if "name" in self.slots:
            return set(step.ids) == self._ids("")
        rooms = {one.room for _, one in self.devices() if one.id in step.ids}
        return (rooms or set((step.name or HERE).split(", "))) == set(self.rooms_meant() or [HERE])


def _device(name: str, room: str, domain: str, device_class: str = "") -> tuple[str, Device]:
    kind = Kind(KINDS.get(domain, domain))
    if device_class in DOORS:
        kind = Kind.DOOR if domain == "cover" else Kind.CONTACT
    return domain, Device(name, room, kind, device_class=device_class, degrees_range=(0, 100))


def _cases(data: Path) -> Iterator[tuple[Case, str]]:
    grammar = hassil.Intents.from_dict(get_intents(data.name) or {})
    for path in sorted(data.glob("*/*.yaml")):
        file = yaml.safe_load(path.read_bytes())
        for test in file["tests"]:
            case = Case(path.parent.name, path.stem, file, test.get("slots", {}))
            yield from ((_with_kind(case, one, grammar), one) for one in test["sentences"])


def _with_kind(case: Case, sentence: str, grammar: hassil.Intents) -> Case:
    """A test may leave out the domain, or give the classes of all its sentences. hassil knows."""
    is_open = "domain" not in case.slots or len(case.options("device_class")) > 1
    if "name" in case.slots or not is_open or not re.search("domain|class", case.combination):
        return case
    lists: dict[str, hassil.SlotList] = {
        name: hassil.TextSlotList.from_strings(one["name"] for one in case.fixtures.get(key, ()))
        for name, key in {"area": "areas", "floor": "floors", "name": "none"}.items()
    }
    own = replace(grammar, intents={case.intent: grammar.intents[case.intent]})
    found = hassil.recognize_best(sentence, own, lists, intent_context={"area": HERE})
    kind = {key: one.value for key, one in (found.entities if found else {}).items()}
    return replace(case, slots={**case.slots, **{k: kind[k] for k in KIND_SLOTS if k in kind}})


def _move_in(case: Case, house: House) -> None:
    """One house serves every case, as a responder is slow to build."""
    if house.rooms != tuple(room.name for room in case.rooms()):
        house.take_devices("", [])
        house.rooms = ()
        house.take_rooms("", [])
    house.take_rooms("", case.rooms())
    house.take_devices("", [device for _, device in case.devices()])


def _verdict(case: Case, steps: Sequence[Step], responder: Responder) -> str:
    if case.is_lacking:
        return "lacking"
    if not steps or any(step.missing for step in steps):
        return "refused"
    is_right = len(steps) == 1 and case.is_met_by(steps[0])
    if "conversation_command" in case.slots:
        plans = (responder.plan(one, HERE) for one in case.options("conversation_command"))
        at_once = [(one.intent, one.ids) for plan in plans for one in plan.steps]
        is_right &= (steps[0].intent, steps[0].ids) in at_once
    return "right" if is_right else "wrong"


@app.command(help=__doc__)
def intents(
    data: Annotated[Path, typer.Option(help="The folder of one language, such as tests/fr.")],
    misses: Annotated[bool, typer.Option(help="Print each sentence that is not right.")] = False,
) -> None:
    house = House()
    with TemporaryDirectory() as folder:
        config = Config(data_dir=Path(folder), timezone="UTC", language=data.name)
        language = load_language(config.language)
        services = asyncio.run(dry_services(config, language, house, lambda: NOW))
        responder = build_responder(services, embedder_if_possible())
    total = Counter[str]()
    times_ms = []
    for case, sentence in _cases(data):
        _move_in(case, house)
        lists = (one for one in case.fixtures.get("entities", ()) if one["domain"] == "todo")
        services.lists.lists = {one["name"].lower(): () for one in lists}
        started = process_time()
        steps = responder.plan(sentence, HERE).steps
        times_ms.append(1000 * (process_time() - started))
        total[verdict := _verdict(case, steps, responder)] += 1
        if misses and verdict in ("refused", "wrong"):
            print(verdict, case.intent, repr(sentence), case.slots, [s.as_json() for s in steps])
    scored = total.total() - total["lacking"]
    figures = {
        "sentences": scored,
        "right": round(total["right"] / scored, 3),
        **{key: total[key] for key in ("wrong", "refused", "lacking")},
        "plan_cpu_ms.p95": round(quantiles(times_ms, n=20)[-1], 1),
    }
    targets = {"right": ">= 0.98" if language.is_complete else ">= 0.95", "wrong": "0"}
    report(f"Home Assistant's tests in {language.code}", figures, targets)
