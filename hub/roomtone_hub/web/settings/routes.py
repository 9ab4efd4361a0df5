"""Routes to see and change the settings (docs/reference/api.md). No answer holds a secret."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, JsonValue, SecretStr

from roomtone_hub.actions.pin import LONGEST, PIN_FILE, check_form, store_pin
from roomtone_hub.config.fields import Name, Section
from roomtone_hub.config.language import LanguageCode
from roomtone_hub.home.house import House
from roomtone_hub.settings.aliases import adding_alias
from roomtone_hub.settings.change import UNCHECKED, Change, Edit
from roomtone_hub.settings.checks import checked
from roomtone_hub.settings.edits import ADDRESSES, check_allowed, summary_of
from roomtone_hub.settings.overview import overview
from roomtone_hub.settings.refusals import Outdated, Refused
from roomtone_hub.settings.samples import VoiceSamples
from roomtone_hub.settings.settings import Settings
from roomtone_hub.skills.routines.skill import Routines
from roomtone_hub.web.openapi import refusals

REFUSALS = refusals(
    {
        409: "It was changed meanwhile, or this hub was not started by `roomtone serve`.",
        428: "It needs the present PIN, as `pin`.",
    }
)


class Authorised(Section):
    pin: Annotated[SecretStr, Field(max_length=LONGEST)] = SecretStr("")


class OneEdit(Section):
    key: str
    value: JsonValue = Field(description="For a list, an entry's keys. null removes.")
    was: JsonValue = Field(None, description="As it was shown. For a list, it picks the entry.")

    def edit(self) -> Edit:
        return Edit(self.key, self.value, self.was if "was" in self.model_fields_set else UNCHECKED)


class Edits(Authorised):
    edits: Annotated[list[OneEdit], Field(max_length=50)]
    password: SecretStr = Field(SecretStr(""), description="Of the account that is added.")


class Alias(Authorised):
    alias: Name
    room: str = ""
    device: Name | None = Field(None, description="Without one, the alias is the room's.")


class NewPin(Authorised):
    new: SecretStr | None = Field(description="null removes the PIN.")


class Undo(Authorised):
    id: str


class Sample(Section):
    language: LanguageCode
    voice: str | None = None


class SettingsChanged(BaseModel):
    id: str | None = Field(description="To take it back with.")
    summary: str
    notes: list[str]


@dataclass
class SettingsView:
    if_any: Settings | None
    house: House
    routines: Sequence[Routines]
    samples: VoiceSamples
    hide_pin: Callable[[str], str]

    @property
    def settings(self) -> Settings:
        if not self.if_any:
            raise Outdated("Only a hub that `roomtone serve` started has settings to change.")
        return self.if_any

    async def apply(self, change: Change, pin: SecretStr | None = None) -> SettingsChanged:
        id_ = await self.settings.apply(change, pin.get_secret_value().strip() if pin else "")
        return SettingsChanged(id=id_, summary=change.summary, notes=list(change.notes))

    async def edit(self, change: Change, pin: SecretStr, password: str = "") -> SettingsChanged:
        for edit in change.edits:
            check_allowed(edit)
        words = "\n".join(_words(change.edits))
        if await asyncio.to_thread(self.hide_pin, words) != words:
            raise Refused("That has the door PIN, which is never kept or spoken. Leave it out.")
        change = replace(change, summary=change.summary or summary_of(change.edits))
        before, after = await self.settings.preview(change)
        return await self.apply(await checked(change, before, after, self.routines, password), pin)


def _words(edits: Sequence[Edit]) -> Iterator[str]:
    for edit in edits:
        entry = edit.value if isinstance(edit.value, dict) else {edit.key: edit.value}
        for value in (one for key, one in entry.items() if key not in ADDRESSES):
            yield from (
                one
                for one in (value if isinstance(value, list) else [value])
                if isinstance(one, str)
            )


def settings_routes(view: SettingsView) -> APIRouter:
    routes = APIRouter(prefix="/settings", responses=REFUSALS)

    @routes.get("")
    async def settings() -> dict[str, Any]:
        """Give the settings that can be changed here, what is connected, and the latest changes."""
        return await asyncio.to_thread(overview, view.settings, view.house)

    @routes.patch("")
    async def change_settings(wanted: Edits) -> SettingsChanged:
        """Edit the config file, and answer once the hub runs with it. It is all or nothing."""
        change = Change("", [one.edit() for one in wanted.edits])
        return await view.edit(change, wanted.pin, wanted.password.get_secret_value())

    @routes.post("/aliases")
    async def add_alias(wanted: Alias) -> SettingsChanged:
        """Give a room or a device one more name."""
        given = view.settings.text, view.house, wanted.alias, wanted.room, wanted.device
        return await view.edit(await asyncio.to_thread(adding_alias, *given), wanted.pin)

    @routes.put("/pin")
    async def set_pin(wanted: NewPin) -> SettingsChanged:
        """Set, change or remove the PIN that opens doors."""
        file = view.settings.config.data_dir / PIN_FILE
        write: Callable[[], None] = partial(file.unlink, missing_ok=True)
        if wanted.new is not None:
            try:
                digits = check_form(wanted.new.get_secret_value().strip())
            except ValueError as error:
                raise Refused(str(error)) from None
            write = partial(store_pin, file.parent, digits)
        summary = "Removed the PIN" if wanted.new is None else "Set the PIN"
        change = Change(summary, (), [file], write, pin_reason="changes the PIN", rebuilds=False)
        return await view.apply(change, wanted.pin)

    @routes.post("/undo")
    async def undo_change(wanted: Undo) -> SettingsChanged:
        """Take back one of the latest changes."""
        summary = await view.settings.undo(wanted.id, wanted.pin.get_secret_value().strip())
        return SettingsChanged(id=None, summary=summary, notes=[])

    @routes.post(
        "/sample", response_class=Response, responses={200: {"content": {"audio/wav": {}}}}
    )
    async def voice_sample(wanted: Sample) -> Response:
        """Give a few words in a voice. One that is new is fetched first."""
        return Response(
            await view.samples.wav(wanted.language, wanted.voice), media_type="audio/wav"
        )

    return routes
