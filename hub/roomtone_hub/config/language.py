"""Which language is spoken."""

from typing import Annotated

from pydantic import AfterValidator

from roomtone_hub.config.fields import Name, Room, Section

DEFAULT_LANGUAGE = "en"


def _known(written: str) -> str:
    if written == DEFAULT_LANGUAGE:
        return written
    try:
        from home_assistant_intents import get_languages
    except ImportError:  # a client, which only reads the hub's address from the file
        return written
    codes = {code.lower(): code for code in get_languages()}
    tag = written.lower().replace("_", "-")
    if code := codes.get(tag) or codes.get(tag.partition("-")[0]):  # "de-DE" is "de"
        return code
    near = [code for code in codes.values() if code[:2] == written[:2].lower()]
    cure = f"; did you mean {' or '.join(near)}?" if near else "; see docs/reference/languages.md"
    raise ValueError(f"is not the code of a language that Roomtone has{cure}")


LanguageCode = Annotated[str, AfterValidator(_known)]


class Person(Section):
    name: Name
    language: LanguageCode | None = None
    room: Room | None = None
    groups: tuple[Name, ...] = ()
    child: bool = False
