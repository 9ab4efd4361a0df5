"""The settings under [memory] (docs/reference/memory.md)."""

from typing import Annotated

from pydantic import AfterValidator, Field

from roomtone_hub.config.assistant import Key, ServerAddress, api_root
from roomtone_hub.config.fields import Room, Section, room_name

Person = Annotated[str, AfterValidator(room_name)]


class Embeddings(Section):
    url: Annotated[
        ServerAddress, AfterValidator(lambda url: api_root(url.removesuffix("/embeddings")))
    ]
    name: Annotated[str, Field(min_length=1)]
    key: Key | None = None


class MemorySettings(Section):
    people: list[Person] = []
    private_rooms: dict[Room, Person] = {}
    learn: bool = True  # pick facts out of conversation
    embeddings: Embeddings | None = None
