"""Personas: the tone of the talker, and the voice of a room. None reaches the router or a skill."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError

from roomtone_hub.config import Config
from roomtone_hub.config.assistant import ROUTER, TALKER
from roomtone_hub.config.fields import Name, NameOrPath, Section, did_you_mean
from roomtone_hub.config.file import cure_in
from roomtone_hub.home.asker import Asker
from roomtone_hub.llm.connection import models_of
from roomtone_hub.store.database import Database
from roomtone_hub.support.toml_file import ConfigError, read_toml

SHIPPED = Path(__file__).with_name("shipped_personas")
FOLDER = "personas"  # in the data folder


class Persona(Section):
    greeting: Annotated[str, Field(max_length=300)] = ""
    manner: Annotated[str, Field(max_length=1500)] = ""
    adapts: bool = False  # to how each person has asked to be answered
    voice: NameOrPath | None = None
    vocabulary: Annotated[list[Name], Field(max_length=50)] = []
    language: Name | None = None  # of its greeting and vocabulary, if they do not suit every room

    def speaks(self, code: str) -> bool:
        return self.language in (None, code, code.partition("-")[0])


class Personas:
    """Making one reads the files, and raises `ConfigError`."""

    def __init__(self, config: Config) -> None:
        self._settings, folder = config.assistant, config.data_dir / FOLDER
        files = [*_files_in(SHIPPED), *_files_in(folder)]
        self.by_name = {_spoken(file.stem): _read(file) for file in files}
        self._chosen: dict[str, str] = {}  # by place
        self._database: Database | None = None
        for name in (self._settings.persona, *self._settings.room_personas.values()):
            if _spoken(name) not in self.by_name:
                raise ConfigError(
                    f'[assistant]: there is no persona "{name}"'
                    f"{did_you_mean(name, self.by_name) or '.'} There are"
                    f" {', '.join(self.by_name)}; put your own in {folder}."
                )

    async def load(self, database: Database) -> None:
        self._database = database
        rows = await database.execute("SELECT place, name FROM personas")
        self._chosen = {row["place"]: row["name"] for row in rows if row["name"] in self.by_name}

    def name_for(self, asker: Asker) -> str:
        usual = self._settings.room_personas.get(asker.room or "", self._settings.persona)
        return self._chosen.get(asker.place) or _spoken(usual)

    def of(self, asker: Asker) -> Persona:
        return self.by_name[self.name_for(asker)]

    def adapts(self, asker: Asker) -> bool:
        return self.of(asker).adapts

    async def choose(self, asker: Asker, name: str | None) -> None:
        """With no name, the place goes back to the one in the settings."""
        assert self._database
        if name:
            await self._database.execute("REPLACE INTO personas VALUES (?, ?)", [asker.place, name])
            self._chosen[asker.place] = name
        else:
            await self._database.execute("DELETE FROM personas WHERE place = ?", [asker.place])
            self._chosen.pop(asker.place, None)


def personas_of(config: Config) -> Personas | None:
    """There are none unless the hub has a brain of its own."""
    talks = any({TALKER, ROUTER} & set(model.roles) for model in models_of(config))
    return Personas(config) if talks and not config.assistant.agent else None


def _files_in(folder: Path) -> Iterator[Path]:
    """Editors and macOS leave hidden files beside the real ones."""
    files = sorted(folder.glob("[!.]*"))
    return (file for file in files if file.suffix.lower() == ".toml")


def _spoken(name: str) -> str:
    return " ".join(name.lower().replace("_", " ").replace("-", " ").split())


def _read(file: Path) -> Persona:
    try:
        return Persona.model_validate(read_toml(file), context=file.parent)
    except ValidationError as error:
        lines = (f"{file}: {one['loc'][0]}: {cure_in(Persona, one)}" for one in error.errors())
        raise ConfigError("\n".join(lines)) from None
