"""The music that an alarm may wake with. What is chosen is text, to be stored with the alarm."""

from collections.abc import Callable, Mapping
from typing import Protocol

from roomtone_hub.language.patterns import Reader


class AlarmMusic(Protocol):
    def readers(self) -> Mapping[str, Reader]:
        """`{tune}` takes any name, `{known_tune}` one that it has, and `{any_tune}` "radio"."""

    def choose(self, words: str, room: str, person: str | None) -> str:
        """Raises `Trouble`, if it is known already that it will not play."""

    def named(self, music: str) -> str: ...

    async def sounds(
        self, music: str, room: str, for_s: float, is_hushed: Callable[[], bool]
    ) -> bool:
        """True once somebody has stopped it, or it has sounded for so long."""

    async def stop_in(self, room: str) -> None:
        """If what plays there began as an alarm."""
