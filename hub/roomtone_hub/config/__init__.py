"""The settings (docs/reference/config.md). This imports only what the base install has."""

import base64
import contextlib
import zoneinfo
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import tzlocal
from pydantic import (
    AfterValidator,
    Field,
    PlainValidator,
    PrivateAttr,
    SecretStr,
    ValidationInfo,
    field_validator,
)

from roomtone_hub.config.approvals import ApprovalSettings
from roomtone_hub.config.assistant import AssistantSettings
from roomtone_hub.config.calendar import CalendarSettings, entity_of
from roomtone_hub.config.fields import (
    ESPHOME,
    Address,
    Folder,
    Host,
    Hours,
    Name,
    NameOrPath,
    Network,
    Port,
    Room,
    Section,
    Sentences,
    Uri,
    did_you_mean,
)
from roomtone_hub.config.https import Https
from roomtone_hub.config.language import DEFAULT_LANGUAGE, LanguageCode, Person
from roomtone_hub.config.mail import Contact, MailboxSettings
from roomtone_hub.config.mcp import SEPARATOR, ServerName, ServerSettings, listed_tool
from roomtone_hub.config.memory import MemorySettings
from roomtone_hub.config.music import MusicSettings
from roomtone_hub.config.research import Research
from roomtone_hub.config.skills import (
    NewsSettings,
    PluginSettings,
    SearchSettings,
    StocksSettings,
    WeatherSettings,
)
from roomtone_hub.support.device_kinds import Kind
from roomtone_hub.support.paths import default_data_dir
from roomtone_hub.support.words import name_key
from roomtone_protocols.wire import broker, link

ESPHOME_KEY_BYTES = 32


def _esphome_key(key: SecretStr, info: ValidationInfo) -> SecretStr:
    if (uri := info.data.get("uri")) and uri.scheme != ESPHOME:
        raise ValueError('is only for a uri that starts with "esphome://"; remove it')
    written = key.get_secret_value().strip()
    with contextlib.suppress(ValueError):
        if len(base64.b64decode(written, validate=True)) == ESPHOME_KEY_BYTES:
            return SecretStr(written)
    raise ValueError('is not an ESPHome encryption key, which is 44 characters and ends in "="')


def machine_timezone() -> str:
    try:
        return tzlocal.get_localzone_name() or "UTC"
    except (LookupError, ValueError):
        return ""  # refused below, with the cure


def _refuse_repeats(descriptions: Iterable[str]) -> None:
    seen = set()
    for description in descriptions:
        if description.lower() in seen:
            raise ValueError(f"{description} is listed twice; remove or change one")
        seen.add(description.lower())


class HttpSettings(Section):
    host: Host = "127.0.0.1"
    port: Port = 8720
    names: list[Host] = []  # by which browsers reach the hub, besides the machine's own


class LinkSettings(Section):
    host: Host = "0.0.0.0"
    port: Port = link.DEFAULT_PORT


class SatelliteSettings(Section):
    room: Room
    uri: Annotated[Address, PlainValidator(lambda uri: Address.parse(uri, esphome_too=True))]
    key: Annotated[SecretStr, AfterValidator(_esphome_key)] | None = None


class Esphome(Section):
    host: Host = "0.0.0.0"
    port: Port = 8722
    reached_at: Host | None = None


class RoomSettings(Section):
    name: Room
    floor: Name | None = None
    aliases: tuple[Name, ...] = ()
    language: LanguageCode | None = None
    drop_in: Annotated[bool, Field(strict=True)] = False


class VirtualLight(Section):
    name: Name
    room: Room
    aliases: tuple[Name, ...] = ()


class DeviceSettings(Section):
    name: Name
    room: Room | None = None
    aliases: tuple[Name, ...] = ()
    may_open: Annotated[bool, Field(strict=True)] = False
    confirm: bool = False
    door: bool = False

    def is_for(self, name: str, room: str) -> bool:
        is_there = self.room is None or name_key(self.room) == name_key(room)
        return is_there and name_key(self.name) == name_key(name)


class VirtualDevice(DeviceSettings):
    room: Room
    kind: Kind
    lights: dict[Name, Annotated[int, Field(strict=True, ge=0, le=100)]] = {}  # a scene's levels
    options: tuple[Name, ...] = ()  # a select's, or a media player's sources


class SpeechToText(Section):
    model: NameOrPath = "base.en"
    device: Literal["cpu", "cuda"] = "cpu"
    keep_recordings: Annotated[int, Field(strict=True, ge=0, le=100)] = 0  # of the latest turns
    servers: list[Uri] = []


class SpeechSettings(Section):
    engine: Literal["piper", "supertonic"] = "piper"
    voice: NameOrPath | None = None
    voices: dict[LanguageCode, NameOrPath] = {}
    servers: list[Uri] = []


class WakeWordSettings(Section):
    model: NameOrPath = "hey_jarvis"


class Broker(Section):
    host: Host = "0.0.0.0"
    port: Annotated[Port, Field(ge=1)] = broker.DEFAULT_PORT


class Mqtt(Section):
    host: Host | None = None  # without one, Roomtone's own broker
    port: Port | None = None
    tls: bool = True
    ca_file: Folder | None = None
    username: str | None = None
    password: SecretStr | None = None
    transcripts: bool = False
    devices: bool = False
    say: bool | None = None


class WyomingService(Section):
    host: Host = "0.0.0.0"
    port: Port = 10300
    allow: Annotated[list[Network], Field(min_length=1)]


class QuietHours(Section):
    between: Hours
    rooms: list[Room] = []  # all, if none are listed
    volume: Annotated[int, Field(strict=True, ge=10, le=100)] = 50  # percent of the usual


class HomeAssistantSettings(Section):
    fallback: Annotated[bool, Field(strict=True)] = False  # to its own agent
    lists: dict[Name, Annotated[str, entity_of("todo")]] = {}  # each of ours, and its twin

    @field_validator("lists")
    @classmethod
    def _distinct_twins(cls, lists: dict[str, str]) -> dict[str, str]:
        _refuse_repeats(lists.values())
        return lists


class Routine(Section):
    say: Sentences = []
    do: Sentences
    reply: str | None = None
    room: Room | None = None
    when: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    between: Hours | None = None
    within_cm: Annotated[int, Field(strict=True, ge=1, le=150)] = 50
    after_seconds: Annotated[int, Field(strict=True, ge=0, le=86_400)] = 0


def _topic(written: str) -> str:
    if not written or len(written) > 200 or not written.isprintable() or {"+", "#"} & set(written):
        raise ValueError('is not a topic to publish to; write it like "kitchen/coffee"')
    return written


class CustomIntent(Section):
    """What a sentence under `custom_sentences` leads to."""

    do: Sentences = []
    skill: str | None = None
    topic: Annotated[str, AfterValidator(_topic)] | None = None
    reply: str | None = None


class Config(Section):
    """Validate it with the config file's folder as the context, for relative paths."""

    data_dir: Folder = Field(default_factory=default_data_dir)
    timezone: str = Field(default_factory=machine_timezone, validate_default=True)
    language: LanguageCode = DEFAULT_LANGUAGE
    discovery: bool = True
    units: Literal["metric", "imperial"] = "metric"
    keep_transcripts_days: Annotated[int, Field(strict=True, ge=0, le=36_500)] = 30
    http: HttpSettings = HttpSettings()
    https: Https | None = None
    link: LinkSettings = LinkSettings()
    satellite: list[SatelliteSettings] = []
    esphome: Esphome = Esphome()
    room: list[RoomSettings] = []
    person: list[Person] = []
    virtual_light: list[VirtualLight] = []
    virtual_device: list[VirtualDevice] = []
    device: list[DeviceSettings] = []
    speech_to_text: SpeechToText = SpeechToText()
    speech: SpeechSettings = SpeechSettings()
    wake_word: WakeWordSettings = WakeWordSettings()
    music: MusicSettings = MusicSettings()
    assistant: AssistantSettings = AssistantSettings()
    home_assistant: HomeAssistantSettings = HomeAssistantSettings()
    memory: MemorySettings = MemorySettings()
    quiet_hours: QuietHours | None = None
    routine: Annotated[list[Routine], Field(max_length=200)] = []
    mcp: Annotated[dict[ServerName, ServerSettings], Field(max_length=20)] = {}
    custom_sentences: Folder | None = None
    custom_intents: dict[str, CustomIntent] = {}
    approvals: ApprovalSettings = ApprovalSettings()
    wyoming_service: WyomingService | None = None
    broker: Broker | None = None
    mqtt: Mqtt | None = None
    calendar: Annotated[list[CalendarSettings], Field(max_length=20)] = []
    mailbox: Annotated[list[MailboxSettings], Field(max_length=20)] = []
    contact: Annotated[list[Contact], Field(max_length=500)] = []
    weather: WeatherSettings | None = None
    news: NewsSettings | None = None
    stocks: StocksSettings | None = None
    search: SearchSettings | None = None
    research: Research = Research()
    plugins: PluginSettings = PluginSettings()

    _file: Path | None = PrivateAttr(None)  # for mistakes that show only once the house is known

    @property
    def zone(self) -> zoneinfo.ZoneInfo:
        return zoneinfo.ZoneInfo(self.timezone)

    @property
    def languages(self) -> list[str]:
        """The codes of all that are used, the house's first."""
        own = [one.language for one in self.room] + [one.language for one in self.person]
        return list(dict.fromkeys([self.language, *filter(None, own)]))

    @field_validator("person")
    @classmethod
    def _distinct_people(cls, people: list[Person]) -> list[Person]:
        _refuse_repeats(f'"{person.name}"' for person in people)
        return people

    @field_validator("calendar", "mailbox")
    @classmethod
    def _distinct_names(
        cls, listed: list[CalendarSettings | MailboxSettings]
    ) -> list[CalendarSettings | MailboxSettings]:
        _refuse_repeats(f'"{one.name}"' for one in listed)
        return listed

    @field_validator("contact")
    @classmethod
    def _distinct_contacts(cls, contacts: list[Contact]) -> list[Contact]:
        _refuse_repeats(
            f'"{name}" of {one.person or "the household"}'
            for one in contacts
            for name in (one.name, *one.aliases)
        )
        return contacts

    @field_validator("custom_intents")
    @classmethod
    def _known_tools(
        cls, intents: dict[str, CustomIntent], info: ValidationInfo
    ) -> dict[str, CustomIntent]:
        for one in intents.values():
            if one.skill and SEPARATOR in one.skill and "mcp" in info.data:
                listed_tool(one.skill, info.data["mcp"])
        return intents

    @field_validator("research")
    @classmethod
    def _safe_tools(cls, research: Research, info: ValidationInfo) -> Research:
        for id in (id for role in research.roles for id in role.skills):
            if "mcp" in info.data and not listed_tool(id, info.data["mcp"]).safe:
                raise ValueError(f'nobody is there to approve "{id}"; a job needs `safe` tools')
        return research

    @field_validator("timezone")
    @classmethod
    def _known_timezone(cls, name: str) -> str:
        if not name:
            raise ValueError('cannot tell this machine\'s time zone; set it, like "Europe/London"')
        try:
            zoneinfo.ZoneInfo(name)
        except (LookupError, ValueError, OSError):
            hint = did_you_mean(name, sorted(zoneinfo.available_timezones()))
            hint = hint or '; write it like "Europe/London"'
            raise ValueError(f'"{name}" is not a time zone{hint}') from None
        return name

    @field_validator("satellite")
    @classmethod
    def _distinct_satellites(cls, satellites: list[SatelliteSettings]) -> list[SatelliteSettings]:
        _refuse_repeats(str(satellite.uri) for satellite in satellites)
        return satellites

    @field_validator("room")
    @classmethod
    def _distinct_rooms(cls, rooms: list[RoomSettings]) -> list[RoomSettings]:
        _refuse_repeats(f'"{name}"' for room in rooms for name in (room.name, *room.aliases))
        return rooms

    @field_validator("virtual_light", "virtual_device")
    @classmethod
    def _distinct_lights(cls, lights: list[VirtualLight]) -> list[VirtualLight]:
        _refuse_repeats(f'"{light.name}" in the {light.room}' for light in lights)
        return lights


def load_config(path: Path | None) -> Config:
    """Read a config file; with None, the user's own if there is one. Raises `ConfigError`."""
    from roomtone_hub.config.file import read_config  # it is built on this module

    return read_config(path)
