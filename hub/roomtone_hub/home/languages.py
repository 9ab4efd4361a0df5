"""Which language someone is spoken to in, and which one a text is to be spoken in."""

from collections.abc import Callable
from typing import Any

from roomtone_hub.config import Config
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.speakers import Moved, Speakers
from roomtone_hub.support.words import name_key

LanguageOf = Callable[[Asker], str]


def language_of(config: Config, asker: Asker) -> str:
    """The code of their own, or else of their room's, or else of the house's."""
    person, room = name_key(asker.person or ""), name_key(asker.room or "")
    own = (one.language for one in config.person if name_key(one.name) == person)
    rooms = (one.language for one in config.room if name_key(one.name) == room)
    return next(filter(None, (*own, *rooms)), config.language)


class InLanguage(str):
    """Text for that language's voice. Any other text is spoken in its room's."""

    code: str

    @classmethod
    def of(cls, text: str, code: str) -> "InLanguage":
        marked = cls(text)
        marked.code = code
        return marked


class SpeakersIn:
    """The speakers, for the skills of one language. What they say is in its voice in any room."""

    def __init__(self, speakers: Speakers, code: str) -> None:
        self._speakers, self._code = speakers, code

    async def announce(self, room: str, text: str, **options: bool) -> bool:
        return await self._speakers.announce(room, self._ours(text), **options)

    async def ring(
        self, room: str, text: str, alarm: str | None = None, moved: Moved | None = None
    ) -> None:
        there = (lambda to: self._ours(moved(to))) if moved else None
        await self._speakers.ring(room, self._ours(text), alarm, there)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._speakers, name)

    def _ours(self, text: str) -> str:
        return InLanguage.of(text, self._code)
