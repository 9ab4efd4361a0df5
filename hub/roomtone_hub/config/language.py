"""Which language is spoken."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, model_validator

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

# Rows of the table of permissions. The first three hold "stop" and a call for help, and stay.
Right = Literal[
    "announce",
    "calendar",
    "schedule",
    "mail",
    "remember",
    "replace",
    "cancel",
    "erase_own",
    "erase",
    "risky",
    "open",
    "proposed",
]


class Person(Section):
    name: Name
    language: LanguageCode | None = None
    room: Room | None = None
    groups: tuple[Name, ...] = ()
    child: bool = False
    may: tuple[Right, ...] = ()
    may_not: tuple[Right, ...] = ()

    @model_validator(mode="after")
    def _rights_are_clear(self) -> Self:
        if (self.may or self.may_not) and not self.child:
            raise ValueError("has `may` or `may_not`, which are for a child; add `child = true`")
        if both := sorted({*self.may} & {*self.may_not}):
            raise ValueError(f'has "{both[0]}" in both `may` and `may_not`; remove one')
        return self
