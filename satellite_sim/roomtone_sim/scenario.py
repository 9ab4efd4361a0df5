"""Scenario files (docs/reference/scenarios.md): what they may hold, and what is wrong with one."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails

from roomtone_hub.config import Config
from roomtone_hub.config import file as config_file
from roomtone_hub.config.fields import Name, Room, Section, did_you_mean
from roomtone_hub.home.devices import Kind
from roomtone_hub.home.house import House
from roomtone_hub.support.toml_file import read_toml
from roomtone_models.audio import to_float
from roomtone_models.audio_file import AudioFileError, read_audio
from roomtone_sim.air import Acoustics
from roomtone_sim.home import stand_ins
from roomtone_sim.house import WALL_DB, SimulationError
from roomtone_sim.people import Clip
from roomtone_sim.room import TALKER_DB

MAX_ROOMS = 16
MAX_STEPS = 500
MAX_TEXT_LENGTH = 400
LONGEST_CLIP_S = 30


def read_clip(path: Path) -> Clip:
    try:
        wave = to_float(read_audio(path, LONGEST_CLIP_S).samples)
    except AudioFileError as error:
        raise SimulationError(str(error)) from None
    if not wave.any():
        raise SimulationError(f"{path} is silent. Check the microphone, and record it again.")
    return Clip.of(wave)


def speakable(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH or not any(map(str.isalnum, text)):
        raise ValueError(f"must be some words, up to {MAX_TEXT_LENGTH} characters")
    return " ".join(text.split())


def _playable(path: Path, info: ValidationInfo) -> Path:
    file = Path(info.context or ".") / path
    try:
        read_clip(file)
    except SimulationError as error:
        raise ValueError(str(error)) from None
    return file


def _between(low: float, high: float) -> AfterValidator:
    def check(number: float) -> float:
        if not low <= number <= high:
            raise ValueError(f"must be from {low:g} to {high:g}")
        return number

    return AfterValidator(check)


Number = Annotated[float, Field(strict=True)]
Level = Annotated[Number, _between(-100, 0)]
Delay = Annotated[Number, _between(0, 5000)]
Words = Annotated[str, AfterValidator(speakable)]
Text = Annotated[str, Field(min_length=1)]


class RoomPlan(Section):
    name: Room
    next_to: list[Room] = []
    wall_db: Annotated[Number, _between(0, 80)] = WALL_DB
    reverb_s: Annotated[Number, _between(0, 2)] = Acoustics.reverb_s
    noise_db: Level = Acoustics.floor_db
    microphone_gain_db: Annotated[Number, _between(-40, 40)] = 0
    drift_ppm: Annotated[Number, _between(-1000, 1000)] = 0
    tv: Words | None = None
    tv_db: Level = TALKER_DB - 10
    wifi_delay_ms: Delay = 0
    wifi_jitter_ms: Delay = 0
    wifi_loss: Annotated[Number, _between(0, 1)] = 0


class Step(Section):
    room: Room
    say: Words | None = None
    play: Annotated[Path, AfterValidator(_playable)] | None = None
    level_db: Level = TALKER_DB
    press_button: bool = False
    wait_s: Annotated[Number, _between(0, 3600)] = 0
    talk_over: Words | None = None
    expect_intents: list[Text] | None = None
    expect_reply: Text | None = None
    expect_sound: bool | None = None
    expect_on: list[Name] = []
    expect_off: list[Name] = []

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if self.say and self.play:
            raise ValueError("has both say and play; make them two steps")
        if not (self.say or self.play or self.press_button or self.wait_s):
            raise ValueError("does nothing; add say, play, press_button or wait_s")
        return self


class Scenario(Section):
    room: Annotated[list[RoomPlan], Field(max_length=MAX_ROOMS)] = []
    step: Annotated[list[Step], Field(min_length=1, max_length=MAX_STEPS)]

    def rooms(self) -> list[RoomPlan]:
        """Return the rooms described, and a plain one for each other that is mentioned."""
        described = {plan.name for plan in self.room}
        mentioned = [step.room for step in self.step] + [n for r in self.room for n in r.next_to]
        plain = (RoomPlan(name=name) for name in dict.fromkeys(mentioned) if name not in described)
        return [*self.room, *plain]


_SECTIONS: dict[str, type[Section]] = {"room": RoomPlan, "step": Step}


def load_scenario(file: Path, config: Config) -> Scenario:
    """Raises an error that names the file, the key and the fix."""
    try:
        scenario = Scenario.model_validate(read_toml(file), context=file.parent)
        mistakes = _unknown_names(scenario, config)
    except ValidationError as error:
        mistakes = [(config_file.key_name(each["loc"]), _cure(each)) for each in error.errors()]
    if mistakes:
        raise SimulationError("\n".join(f"{file}: {key}: {cure}" for key, cure in mistakes))
    return scenario


def _cure(mistake: ErrorDetails) -> str:
    kind, location = mistake["type"], mistake["loc"]
    if kind == "extra_forbidden":
        keys = (_SECTIONS[str(location[0])] if location[1:] else Scenario).model_fields
        hint = did_you_mean(str(location[-1]), keys) or f"; the keys here are {', '.join(keys)}"
        return f"unknown key{hint}"
    if kind == "too_long":
        return f"has more than {mistake['ctx']['max_length']} entries; split the file"
    if len(location) == 1 or kind == "model_type":
        return f"write each one under its own [[{location[0]}]] heading"
    if kind == "float_type":
        return "must be a number, without quotes"
    return config_file.cure_for(mistake)


def _unknown_names(scenario: Scenario, config: Config) -> list[tuple[str, str]]:
    """A misspelt room would otherwise be a new one, and could pass for the wrong reason."""
    described = [plan.name for plan in scenario.room]
    house = House.from_config(config)
    house.take_devices("stand-ins", stand_ins(config))
    rooms = {*described, *house.rooms}
    lights = {one.name.lower() for one in house.devices if one.kind is not Kind.SCENE}
    mistakes = []

    def check(where: tuple[str, int, str], names: list[str], known: set[str], cure: str) -> None:
        for name in names:
            if name.lower() not in known:
                hint = did_you_mean(name, sorted(known)) or f"; {cure}"
                mistakes.append((config_file.key_name(where), f'"{name}" is not known{hint}'))

    add_room = "describe it under a [[room]] heading"
    add_light = "add it to the config file as a [[virtual_light]], and pass --config"
    for index, plan in enumerate(scenario.room):
        check(("room", index, "next_to"), plan.next_to, rooms, add_room)
        if plan.name in [*described[:index], *plan.next_to]:
            where = config_file.key_name(("room", index, "name"))
            mistakes.append((where, f'"{plan.name}" is listed twice; remove one'))
    for index, step in enumerate(scenario.step):
        check(("step", index, "room"), [step.room], rooms, add_room)
        check(("step", index, "expect_on"), step.expect_on, lights, add_light)
        check(("step", index, "expect_off"), step.expect_off, lights, add_light)
    if len(scenario.rooms()) > MAX_ROOMS:
        mistakes.append(("room", f"there are more than {MAX_ROOMS}; split the file"))
    return mistakes
