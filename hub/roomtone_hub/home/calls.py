"""What a skill may ask of calls between rooms."""

from collections.abc import Awaitable
from enum import StrEnum
from typing import Protocol


class Hindrance(StrEnum):
    """Why a room cannot be in a call, if it is not silenced."""

    BUSY = "busy"
    MICROPHONE_OFF = "microphone_off"
    SPEECH_ONLY = "speech_only"


class Ending(StrEnum):
    HUNG_UP = "hung_up"
    UNANSWERED = "unanswered"
    DECLINED = "declined"
    LOST = "lost"
    SILENCE = "silence"


class Calls(Protocol):
    def hindrance(self, room: str) -> Hindrance | None: ...

    def is_in_call(self, room: str) -> bool:
        """Also while it rings."""

    def is_ringing(self, room: str) -> bool: ...

    def place(self, caller: str, called: str, drop_in: bool) -> Awaitable[Ending]:
        """It begins at once, and must then be awaited. Neither room may have a `Hindrance`."""

    def answer(self, room: str) -> None: ...

    def hang_up(self, room: str) -> None: ...


class NoCalls:
    """Every room is free, and stays so."""

    def hindrance(self, room: str) -> None:
        return None

    def is_in_call(self, room: str) -> bool:
        return False

    is_ringing = is_in_call
