"""The kinds of value that settings have, and `Section`, which every group of them extends."""

import difflib
import ipaddress
import os
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationInfo,
    WithJsonSchema,
)

from roomtone_hub.support.daily_hours import DailyHours
from roomtone_hub.support.paths import in_full

MAX_NAME_LENGTH = 60
ESPHOME = "esphome"
ESPHOME_PORT = 6053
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
    name = unicodedata.normalize("NFC", " ".join(written.split()))  # a Mac may split é in two
    printable = name.replace("\u200c", "").replace("\u200d", "").isprintable()  # emoji have joiners
    if not 0 < len(name) <= MAX_NAME_LENGTH or not printable:
        raise ValueError(f"a name must be 1 to {MAX_NAME_LENGTH} printable characters")
    return name


def room_name(written: str) -> str:
    return tidy_name(written).lower()


def is_web_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        is_http = url.scheme in ("http", "https")
        return is_http and bool(url.hostname) and url.port != 0 and text.isprintable()
    except ValueError:
        return False


def _web_address(written: str) -> str:
    if not is_web_address(written):  # it is not repeated, as it may hold a key
        raise ValueError('is not a web address; write it like "http://192.168.1.20:8080/path"')
    return written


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


def _not_empty(written: object) -> object:
    if not str(written).strip():
        raise ValueError("is empty; fill it in or remove it")
    return written


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context or Path.cwd()
    try:
        return in_full(path, folder)
    except RuntimeError as error:  # such as the home of an unknown user
        raise ValueError(str(error)) from None


def _name_or_path(value: str, info: ValidationInfo) -> str:
    # A slash alone does not make a path: "openai/whisper-base.en" is a name.
    path = _beside_the_file(Path(value), info)
    written_as_path = value.startswith((".", "~", "/")) or value.endswith(_MODEL_FILE_SUFFIXES)
    return str(path) if written_as_path or (info.context and os.access(path, os.F_OK)) else value


_NAME_SCHEMA = WithJsonSchema({"type": "string", "minLength": 1, "maxLength": MAX_NAME_LENGTH})
Name = Annotated[str, AfterValidator(tidy_name), _NAME_SCHEMA]
Room = Annotated[str, AfterValidator(room_name), _NAME_SCHEMA]
Host = Annotated[str, AfterValidator(_host)]
Port = Annotated[int, Field(strict=True, ge=0, le=65535)]  # 0 is any free port
WebAddress = Annotated[str, AfterValidator(_web_address)]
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
