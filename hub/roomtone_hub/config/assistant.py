"""The settings under [assistant] (docs/reference/assistant.md)."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, model_validator

from roomtone_hub.config.fields import Folder, Name, Room, Section, WebAddress, did_you_mean

ROUTER, TALKER, RESEARCHER, VISION = ROLES = ("router", "talker", "researcher", "vision")
OPENCLAW_URL = "http://127.0.0.1:18789/v1"


def _bare(written: str) -> str:
    """Routes are added to it, and it is shown in messages."""
    if "@" in written:
        raise ValueError("must not hold a password; give that as the key")
    if set(written) & set("?# "):
        raise ValueError(
            'must have no space, "?" or "#"; write it like "http://127.0.0.1:11434/v1"'
        )
    return written


def api_root(written: str) -> str:
    """People paste a server's address, its API's, or that of the one route."""
    url = written.rstrip("/").removesuffix("/chat/completions")
    return url if urlsplit(url).path else f"{url}/v1"


def _role(written: str) -> str:
    """Other features have roles of their own, so only a slip of the pen is refused."""
    role = written.lower()
    slips = (known for known in ROLES if abs(len(known) - len(role)) <= 1 and known[0] == role[0])
    if role not in ROLES and (hint := did_you_mean(role, slips)):
        raise ValueError(f'"{written}" is not a role{hint}')
    return role


def _key(key: SecretStr) -> SecretStr:
    written = key.get_secret_value().strip()
    if not (written and written.isascii() and written.isprintable()):
        raise ValueError("is empty, or has characters that no key has; paste it again")
    return SecretStr(written)


ServerAddress = Annotated[WebAddress, AfterValidator(_bare)]
Key = Annotated[SecretStr, AfterValidator(_key)]
Seconds = Annotated[float, Field(gt=0, le=3600)]


class Model(Section):
    url: Annotated[ServerAddress, AfterValidator(api_root)]
    name: Annotated[str, Field(min_length=1)]
    key: Key | None = None
    roles: Annotated[list[Annotated[Name, AfterValidator(_role)]], Field(min_length=1)] = [
        ROUTER,
        TALKER,
        RESEARCHER,
    ]
    timeout_seconds: Seconds = 10  # for its first word, and between words
    keep_warm: bool | None = None  # by default, if it is on the home network


class Agent(Section):
    kind: Literal["openclaw", "openai", "mcp", "adapter"]
    url: ServerAddress | None = None
    key: Key | None = None
    model: str | None = None
    tool: str = "ask"
    argument: str | None = None  # the tool's, for the text; by default its first string
    file: Folder | None = None
    local: list[Name] | None = None  # by default, every house skill
    timeout_seconds: Seconds = 60

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        needs = {"openclaw": ["key"], "openai": ["url", "model"], "mcp": ["url"]}
        for setting in needs.get(self.kind, ["file"]):
            if not getattr(self, setting):
                raise ValueError(f'an agent of the kind "{self.kind}" needs `{setting}`; add it')
        return self


class AssistantSettings(Section):
    model: Annotated[list[Model], Field(max_length=50)] = []
    agent: Agent | None = None
    persona: Name = "plain"
    room_personas: dict[Room, Name] = {}
    session_minutes: Annotated[int, Field(strict=True, ge=1, le=525_600)] = 60
