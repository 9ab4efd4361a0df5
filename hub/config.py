"""The settings (docs/configuration.md). This imports only what the base install has."""

import base64
import contextlib
import difflib
import ipaddress
import os
import zoneinfo
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

import platformdirs
import tzlocal
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    PrivateAttr,
    SecretStr,
    ValidationInfo,
    field_validator,
)

from hub.daily_hours import DailyHours
from hub.devices import Kind
from protocols.wire import broker, link

MAX_NAME_LENGTH = 60
ESPHOME = "esphome"
ESPHOME_PORT = 6053
ESPHOME_KEY_BYTES = 32
_MODEL_FILE_SUFFIXES = (".onnx", ".tflite", ".json")


@dataclass(frozen=True)
class Address:
    """Where a peer listens. The scheme is "tcp" for Wyoming."""

    host: str
    port: int
    scheme: str = "tcp"

    def __str__(self) -> str:
        return f"{self.scheme}://{bracketed(self.host)}:{self.port}"

    @classmethod
    def parse(cls, written: object, esphome_too: bool = False) -> Self:
        if isinstance(written, cls):
            return written
        text = str(written).strip()
        try:
            uri = urlsplit(text if "://" in text else f"tcp://{text}")
            is_esphome = esphome_too and uri.scheme == ESPHOME and "@" not in uri.netloc
            port = ESPHOME_PORT if is_esphome and uri.port is None else uri.port
            known = uri.scheme == "tcp" or is_esphome
            if known and uri.hostname and port and uri.path in ("", "/") and not uri.query:
                return cls(_host(uri.hostname), port, uri.scheme)
        except ValueError:
            pass
        like = '"tcp://192.168.1.20:10700"' + esphome_too * ' or "esphome://192.168.1.21"'
        raise ValueError(f'"{text}" is not an address; write it like {like}')


def bracketed(host: str) -> str:
    """Return a host as it is written before a port."""
    return f"[{host}]" if ":" in host else host


def did_you_mean(written: str, choices: Iterable[str]) -> str:
    """Return a hint to append to a message, or nothing if no choice is close."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(written.lower(), by_lower_case, n=1)
    return f'; did you mean "{by_lower_case[close[0]]}"?' if close else ""


def tidy_name(written: str) -> str:
    name = " ".join(written.split())
    printable = name.replace("\u200c", "").replace("\u200d", "").isprintable()  # emoji have joiners
    if not 0 < len(name) <= MAX_NAME_LENGTH or not printable:
        raise ValueError(f"a name must be 1 to {MAX_NAME_LENGTH} printable characters")
    return name


def room_name(written: str) -> str:
    return tidy_name(written).lower()


def _host(written: str) -> str:
    try:
        return str(ipaddress.ip_address(written))
    except ValueError:
        labels = written.removesuffix(".").replace("-", "a").replace("_", "a").split(".")
        if (
            all(label.isalnum() and len(label) < 64 for label in labels)
            and not labels[-1].isdigit()
        ):
            return written
    raise ValueError(f'"{written}" is not a host name or an IP address, such as "127.0.0.1"')


def _network(written: object) -> ipaddress.IPv4Network | ipaddress.IPv6Network:
    try:
        return ipaddress.ip_network(str(written).strip(), strict=False)
    except ValueError:
        raise ValueError(
            f'"{written}" is not an IP address or a network, such as "192.168.1.0/24"'
        ) from None


def _esphome_key(key: SecretStr, info: ValidationInfo) -> SecretStr:
    if (uri := info.data.get("uri")) and uri.scheme != ESPHOME:
        raise ValueError('is only for a uri that starts with "esphome://"; remove it')
    written = key.get_secret_value().strip()
    with contextlib.suppress(ValueError):
        if len(base64.b64decode(written, validate=True)) == ESPHOME_KEY_BYTES:
            return SecretStr(written)
    raise ValueError('is not an ESPHome encryption key, which is 44 characters and ends in "="')


def _not_empty(written: object) -> object:
    if not str(written).strip():
        raise ValueError("is empty; fill it in or remove it")
    return written


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context or Path.cwd()
    try:
        return (folder / path.expanduser()).resolve()
    except RuntimeError as error:  # such as the home of an unknown user
        raise ValueError(str(error)) from None


def _name_or_path(value: str, info: ValidationInfo) -> str:
    # A slash alone does not make a path: "openai/whisper-base.en" is a name.
    path = _beside_the_file(Path(value), info)
    written_as_path = value.startswith((".", "~", "/")) or value.endswith(_MODEL_FILE_SUFFIXES)
    return str(path) if written_as_path or (info.context and os.access(path, os.F_OK)) else value


def _machine_timezone() -> str:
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


Name = Annotated[str, AfterValidator(tidy_name)]
Room = Annotated[str, AfterValidator(room_name)]
Host = Annotated[str, AfterValidator(_host)]
Port = Annotated[int, Field(strict=True, ge=0, le=65535)]  # 0 is any free port
Uri = Annotated[Address, PlainValidator(Address.parse)]
Network = Annotated[ipaddress.IPv4Network | ipaddress.IPv6Network, PlainValidator(_network)]
Folder = Annotated[Path, BeforeValidator(_not_empty), AfterValidator(_beside_the_file)]
NameOrPath = Annotated[str, BeforeValidator(_not_empty), AfterValidator(_name_or_path)]
Hours = Annotated[DailyHours, PlainValidator(DailyHours.parse)]
Sentences = Annotated[
    list[Annotated[str, BeforeValidator(_not_empty)]],
    BeforeValidator(lambda written: [written] if isinstance(written, str) else written),
    Field(min_length=1, max_length=50),
]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, hide_input_in_errors=True
    )


class Http(Section):
    host: Host = "127.0.0.1"
    port: Port = 8720


class Link(Section):
    host: Host = "0.0.0.0"
    port: Port = link.DEFAULT_PORT


class StockSatellite(Section):
    room: Room
    uri: Annotated[Address, PlainValidator(lambda uri: Address.parse(uri, esphome_too=True))]
    key: Annotated[SecretStr, AfterValidator(_esphome_key)] | None = None


class Esphome(Section):
    host: Host = "0.0.0.0"
    port: Port = 8722
    reached_at: Host | None = None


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
        return name.casefold() == self.name.casefold() and self.room in (None, room)


class VirtualDevice(DeviceSettings):
    room: Room
    kind: Kind
    lights: dict[Name, Annotated[int, Field(strict=True, ge=0, le=100)]] = {}  # a scene's levels


class SpeechToText(Section):
    model: NameOrPath = "base.en"
    servers: list[Uri] = []


class Speech(Section):
    engine: Literal["piper", "supertonic"] = "piper"
    voice: NameOrPath | None = None
    servers: list[Uri] = []


class WakeWord(Section):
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
    say: bool | None = None


class WyomingService(Section):
    host: Host = "0.0.0.0"
    port: Port = 10300
    allow: Annotated[list[Network], Field(min_length=1)]


class QuietHours(Section):
    between: Hours
    rooms: list[Room] = []  # all, if none are listed
    volume: Annotated[int, Field(strict=True, ge=10, le=100)] = 50  # percent of the usual


class Routine(Section):
    say: Sentences = []
    do: Sentences
    reply: str | None = None
    room: Room | None = None
    when: Literal["someone arrives", "everyone leaves", "something is near"] | None = None
    between: Hours | None = None
    within_cm: Annotated[int, Field(strict=True, ge=1, le=150)] = 50
    after_seconds: Annotated[int, Field(strict=True, ge=0, le=86_400)] = 0


class Config(Section):
    """Validate it with the config file's folder as the context, for relative paths."""

    data_dir: Folder = Field(default_factory=lambda: platformdirs.user_data_path("roomtone"))
    timezone: str = Field(default_factory=_machine_timezone, validate_default=True)
    discovery: bool = True
    units: Literal["metric", "imperial"] = "metric"
    keep_transcripts_days: Annotated[int, Field(strict=True, ge=0, le=36_500)] = 30
    http: Http = Http()
    link: Link = Link()
    satellite: list[StockSatellite] = []
    esphome: Esphome = Esphome()
    virtual_light: list[VirtualLight] = []
    virtual_device: list[VirtualDevice] = []
    device: list[DeviceSettings] = []
    speech_to_text: SpeechToText = SpeechToText()
    speech: Speech = Speech()
    wake_word: WakeWord = WakeWord()
    quiet_hours: QuietHours | None = None
    routine: Annotated[list[Routine], Field(max_length=200)] = []
    wyoming_service: WyomingService | None = None
    broker: Broker | None = None
    mqtt: Mqtt | None = None

    _file: Path | None = PrivateAttr(None)  # for mistakes that show only once the house is known

    @property
    def zone(self) -> zoneinfo.ZoneInfo:
        return zoneinfo.ZoneInfo(self.timezone)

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
    def _distinct_satellites(cls, satellites: list[StockSatellite]) -> list[StockSatellite]:
        _refuse_repeats(str(satellite.uri) for satellite in satellites)
        return satellites

    @field_validator("virtual_light", "virtual_device")
    @classmethod
    def _distinct_lights(cls, lights: list[VirtualLight]) -> list[VirtualLight]:
        _refuse_repeats(f'"{light.name}" in the {light.room}' for light in lights)
        return lights


def load_config(path: Path | None) -> Config:
    """Read a config file; with None, the user's own if there is one. Raises `ConfigError`."""
    from hub.config_file import read_config  # it is built on this module

    return read_config(path)
