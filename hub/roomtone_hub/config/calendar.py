"""The calendars, each from one of three kinds of source."""

from pathlib import Path
from typing import Annotated, Self
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, Field, SecretStr, ValidationInfo, model_validator

from roomtone_hub.config.fields import Name, Section, WebAddress, is_web_address


def _ics_address(secret: SecretStr, info: ValidationInfo) -> SecretStr:
    """A web address, or else an absolute path. It is never repeated, as it opens the calendar."""
    written = secret.get_secret_value().strip()
    scheme, has_scheme, rest = written.partition("://")
    if scheme.lower() in ("webcal", "webcals"):
        written = f"https://{rest}"
    elif scheme.lower() == "file":
        written, has_scheme = unquote(urlsplit(written).path), ""
    if is_web_address(written):
        return SecretStr(written)
    if has_scheme or not written:
        raise ValueError("is not an https or webcal address, or the path of a file")
    folder: Path = info.context or Path.cwd()
    return SecretStr(str(folder / Path(written).expanduser()))


def entity_of(domain: str) -> AfterValidator:
    def check(written: str) -> str:
        first, _, name = written.partition(".")
        if first != domain or not (name.isascii() and name.replace("_", "").isalnum()):
            raise ValueError(f'"{written}" is not such an entity; write it like "{domain}.family"')
        return written

    return AfterValidator(check)


class CalendarSettings(Section):
    name: Name
    person: Name | None = None  # without one, it is the household's
    url: Annotated[SecretStr, AfterValidator(_ics_address)] | None = None
    caldav: WebAddress | None = None
    username: Annotated[str, Field(min_length=1)] | None = None
    entity: Annotated[str, entity_of("calendar")] | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(one is not None for one in (self.url, self.caldav, self.entity)) != 1:
            raise ValueError("needs just one of url (an ICS file), caldav and entity")
        if bool(self.caldav) != bool(self.username):
            raise ValueError("needs caldav and username together")
        return self
