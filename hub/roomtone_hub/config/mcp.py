"""The settings under [mcp]: other people's servers, and which of their tools may be used."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, JsonValue, SecretStr, model_validator

from roomtone_hub.config.assistant import Key, Seconds, ServerAddress
from roomtone_hub.config.fields import Folder, Name, Section, did_you_mean

HOUSEHOLD = "household"  # among a tool's people: all but children, guests and other programs
SEPARATOR = "/"  # in a tool's id. No other skill's has one, so none can take another's place.


def _server_name(written: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", written):
        raise ValueError("a server's name has up to 40 small letters, digits, _ and -")
    return written


ServerName = Annotated[str, AfterValidator(_server_name)]
Line = Annotated[str, Field(min_length=1, max_length=300)]


class ToolSettings(Section):
    description: Line | None = None
    examples: Annotated[list[Line], Field(max_length=50)] = []
    people: list[Name] = []  # besides the owner
    safe: Annotated[bool, Field(strict=True)] = False
    arguments: dict[str, JsonValue] = {}  # which nobody who asks can change
    reply: Line | None = None
    timeout_seconds: Seconds = 60


class ServerSettings(Section):
    command: Annotated[list[Annotated[str, Field(pattern=r"^[^\x00]*$")]], Field(min_length=1)] = []
    folder: Folder = Field(Path(), validate_default=True)
    env: dict[str, SecretStr] = {}
    url: ServerAddress | None = None
    key: Key | None = None
    tools: Annotated[dict[Line, ToolSettings], Field(max_length=50)] = {}

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("needs just one of command and url")
        if self.key and self.command:
            raise ValueError("key goes with a url; give a command its secrets in env")
        if self.env and self.url:
            raise ValueError("env goes with a command; give a url its token as key")
        return self


def tools_in(servers: Mapping[str, ServerSettings]) -> Iterator[tuple[str, ToolSettings]]:
    """Each with the id of its skill."""
    for server, settings in servers.items():
        for name, tool in settings.tools.items():
            yield f"{server}{SEPARATOR}{name}", tool


def listed_tool(id: str, servers: Mapping[str, ServerSettings]) -> ToolSettings:
    if tool := (tools := dict(tools_in(servers))).get(id):
        return tool
    raise ValueError(f'"{id}" is not among the tools under [mcp]{did_you_mean(id, tools)}')
